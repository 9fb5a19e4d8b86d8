"""Payment codes, identity and account numbers, and number plates."""

import re

from mavuno.text.redaction import phones
from mavuno.text.redaction.quantities import CURRENCY, YEAR, is_amount, is_figure, unless_figure
from mavuno.text.redaction.rule import Match, Rule, following, preceding

_PAYMENT_WORDS = re.compile(
    r"(?i)m-?pesa|code|trans|\bref|confirm|revers|receipt|muamala|risiti|thibitishwa|sent|tuma"
    r"|paid|pay|lipa|message|sms|txn|reflect|deposit|withdraw|rudish|refund|pesa|kumbukumbu"
)
_CONFIRMED = r"\.?\s{0,3}(?i:confirmed|imethibitishwa)"
_WORD_THEN_NUMBER = re.compile(
    r"[AEIOU]?(?:[^AEIOU\d]{1,3}[AEIOU]{1,2}){2,}[^AEIOU\d]{0,2}\d+\D{0,3}"
)
_TEN_WITH_A_DIGIT = "|".join(rf"[A-Za-z]{{{n}}}[0-9][A-Za-z0-9]{{{9 - n}}}" for n in range(2, 10))


def _payment_code(match: Match) -> str:
    code = match["value"]
    if code.isalpha() or re.fullmatch(
        rf"(?i)(?:{CURRENCY})\d{{3,}}\D*|\D+{YEAR}\D?|covid19.*|.*00k", code
    ):
        return ""
    is_named = _PAYMENT_WORDS.search(f"{preceding(match)} {following(match)}")
    if _WORD_THEN_NUMBER.fullmatch(code.upper()):  # SAFARICOM5, Matthew247
        return code if is_named and code.isupper() else ""
    is_scrambled = re.fullmatch(r"(?i)\D{2,3}\d+(?:\D+\d|\D*[^aeiouy\d]{4}).*", code)
    is_typed = is_named and re.match(r"\D{2,3}\d", code)
    return code if code.isupper() or is_typed or is_scrambled else ""


def _scrambled(match: Match) -> str:
    """A code with no digit is told from a shouted word by its run of consonants."""
    is_named = _PAYMENT_WORDS.search(f"{preceding(match)} {following(match)}")
    is_scrambled = re.search(r"[^AEIOUY]{5}|^[^AEIOUY]{4}", match["value"])
    return match["value"] if is_named and is_scrambled and len(set(match["value"])) > 5 else ""


def _mixed(match: Match) -> str:
    """Other providers' references, and codes typed in groups: letters and digits in turns."""
    value = match["value"]
    is_mixed = len(re.findall(r"\d+", value)) > 1 and len(value) >= 8
    return value if is_mixed and re.match(r"\d?[A-Za-z]", value) and not is_amount(match) else ""


_NUMBER_WORD = r"(?:no|nos|num|number|nambari|namba|nr)"
_LINKING = (
    rf"(?:[\s.:;,#=(-]{{0,4}}(?:{_NUMBER_WORD}|is|was|ni|ya|yangu|yake|yako|langu|changu|chake"
    r"|cha taifa|card|benki|bank)(?![a-z])){0,4}[\s.:;,#=(-]{0,4}"
)
# "account for my home fibre is", "ID yangu ilipotea ni"
_ASIDE = r"(?: [a-z]{1,12}){1,4} (?:is|ni)[ :]{1,2}(?=\d{6})"
_CODE_LABEL = (
    r"code|trans(?:action)?(?: id)?|ref(?:erence)?|receipt|t(?:xn ?)?id|muamala|kumbukumbu"
)
# Spaces join groups of digits, but not a year or a round amount that follows the number.
_REFERENCE = (
    r"(?:[a-z]{1,4}[/-]?)?(?:\d{2,6}[*x]{2,10}\d{2,6}|\d{2,6}"
    r"(?: (?!(?:20\d\d|\d{1,3}00)\b(?! \d))\d{2,6}){1,5}(?!\d)"
    r"|\d[\da-z]{0,24}(?:(?:[/-]|#[a-z]{0,3})\d[\da-z]{0,15}){0,4})"
)


def _labelled(kind: str, labels: str, *, only_with_number_word: str) -> Rule:
    """A number after its label. Labels that are also everyday words need "no." or "#" too."""
    label = rf"{labels}|(?:{only_with_number_word})(?= {_NUMBER_WORD}| ?[#:]| [a-z]{{1,4}}\d)"
    return Rule(
        kind,
        rf"(?si)(?-u:\b)(?:{labels}|{only_with_number_word}).{{0,40}}[0-9] ?[0-9] ?[0-9]",
        rf"(?i)(?<![a-z<])(?=[a-z])(?:{label})(?P<link>{_ASIDE}|{_LINKING})(?P<value>{_REFERENCE})",
        _reference,
    )


def _reference(match: Match) -> str:
    value, is_numbered = match["value"], re.search(rf"(?i){_NUMBER_WORD}|#", match["link"])
    digits = sum(map(str.isdigit, value))
    continues_word = value[0].isalpha() and preceding(match)[-1:].isalpha()
    is_price = re.search(rf"(?i)^(?:{CURRENCY})|\d(?:{CURRENCY}|[mg]bs?)$", value)
    if digits < (4 if is_numbered else 5) or continues_word or is_price or is_amount(match):
        return ""
    if match["link"].endswith(" #") and re.fullmatch(rf"\D+{YEAR}", value):  # a hashtag
        return ""
    is_plain = value.isdigit() and digits >= 7
    if re.search(r"(?i)bal|salio|limit|amount|bill|deni", match["link"]):  # "account balance is"
        return ""
    return value if is_numbered or is_plain or not is_figure(match) else ""


_PLATE = (
    r"(?i:K[A-H][A-Z]|K[. ][A-H][. ][A-Z]|KM[A-H][A-Z]|KT[A-Z]{2}|GK ?[A-Z]|U[AB][A-Z]|RA[A-H]|SSD"
    r"|[0-4]\d ?CG)[ .-]{0,2}\d{3}"
    r"(?:[ -]?[A-Z]|-?[a-z]| [b-hjlnp-tv-z](?![.'’]\w))|(?i:(?:T|MC) ?\d{3} ?)[A-E][A-Z]{2}"
    r"|\d{1,3} ?(?:CD|UN) ?\d{1,3} ?[A-Z]?K"
)
# Old plates, trailers' and lower-case ones look like words beside numbers, so they need a cue.
_VEHICLE = r"plates?|reg|registration|gari|matatu|lorry|lori|pick-?up|trailer|trela|vehicle"
_CUED_PLATE = (
    r"(?!kes|ksh|kwa)(?:k[a-z] ?[a-z] ?\d{3}(?: ?[a-z])?|z[a-h] ?\d{4}|t ?\d{3} ?[a-e][a-z]{2})"
)
_AMOUNT_LIKE_PLATE = re.compile(
    r"(?i:kes|(?:kcb|kbc|kdf|kaa|kfc|uba|ssd) \d\d0 ?[kmb])"
    r"|[a-z]{0,3}[aeiou][a-z]{0,2} \d\d0 ?[kmbg]"
    r"|[A-Za-z][a-z]+ \d+ [AI]"
)


def _plate(match: Match) -> str:
    return "" if _AMOUNT_LIKE_PLATE.match(match["value"]) else match["value"]


TRIGGER = (
    r"[0-9](?:[^0-9A-Za-z]{0,3}[0-9]){2}|[A-Za-z][0-9]|[０-９𝟎-𝟿٠-٩①-⑨\u20e3]"
    r"|(?i-u:zero|s[iu]furi|confirmed|imethibitishwa)"
    r"|(?-u:\b)[K-Z][A-L][A-Z]{8}(?-u:\b)|[A-Z]{3} [0-9][A-Z]"
)
"""No rule matches a text without this."""

RULES = (
    Rule(
        "pin",
        r"[APap](?: ?[0-9]){8}",
        r"(?i)(?P<value>(?:(?<![a-z])|(?<=pin))[AP]\d(?: ?\d){7,9}[A-Z]"
        r"|\b(?-i:[AP] \d{9} [A-Z]))(?![a-z\d])",
    ),
    Rule(
        "mpesa",
        r"(?i-u)[a-z0-9]{10}\.?\s*(?:confirmed|imethibitishwa)",
        rf"\b(?P<value>[A-Z\d]{{10,11}}?)(?={_CONFIRMED}"
        r"(?i:[.,\s]{0,3}(?:ksh|tsh|you have|you bought|umepokea|on \d|reversal|fuliza)))",
    ),
    Rule(
        "mpesa",
        rf"(?-u)(?:\b|_)(?:{_TEN_WITH_A_DIGIT})(?:\b|_|[Cc])",
        rf"(?<![A-Za-z\d@])(?:(?<!#)|(?=[A-Z]{{2,3}}\d{{1,6}}[A-Z]))"
        rf"(?P<value>[A-Za-z]{{2}}[A-Za-z\d]{{8}})(?:(?![A-Za-z\d])|(?={_CONFIRMED}))",
        _payment_code,
    ),
    Rule(
        "mpesa",
        r"(?-u:\b)[K-Z][A-L][A-Z]{8}(?-u:\b)",  # a code opens with its year and month
        r"(?<![\w#])(?P<value>[K-Z][A-L][A-Z]{8})\b",
        _scrambled,
    ),
    Rule(
        "mpesa",
        r"[A-Za-z][0-9]{6}\.[0-9]{4}\.",  # Airtel Money and Tigo Pesa
        r"\b(?P<value>[A-Za-z]{2}\d{6}\.\d{4}\.[A-Za-z\d]{5,7})\b",
    ),
    Rule(
        "mpesa",
        rf"(?i-u:{_CODE_LABEL}).{{1,24}}[0-9][A-Za-z]",
        rf"(?i:\b(?:{_CODE_LABEL}){_LINKING})\b"
        r"(?P<value>[A-Z\d]{3,4} [A-Z\d]{3,4} [A-Z\d]{2,4}|[A-Za-z\d]{8,24})\b",
        _mixed,
    ),
    Rule(
        "account",
        r"(?i-u:\bending) ",
        r"(?i)\b(?:card|account|acc|a/c|number|line) ending(?: in| with)? "
        r"[*x.]{0,12}(?P<value>\d{3,6})\b",
    ),
    Rule(
        "account",
        r"[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}[ -][0-9]{4}",
        rf"(?<!\d)(?!{YEAR}[ -]{YEAR}|\d\d00 \d\d00)"
        r"(?P<value>[1-9]\d{3}(?:[ -]\d{4}){3,4})(?!\d)",
    ),
    phones.PREFIXED,
    _labelled(
        "id",
        r"i[.'’/]?d|kitambulisho|kipande|passport|pasipoti|nida|nhif|nssf|licen[cs]e|leseni",
        only_with_number_word="huduma|maisha|nin|sha|shif|identity|identification|reg|adm|admission"
        "|dl|cert|tsc|staff|member|index",
    ),
    _labelled(
        "account",
        r"a/?cc?t?|accnt|acc?ount|akaunti|iban|imei|mtr|meter|smartcard|decoder|iuc",
        only_with_number_word="metre|mita|card|kadi|serial|policy|ticket|case|ref|reference"
        "|customer|contract|loan|order",
    ),
    Rule(
        "pin",
        r"(?i-u:pin|otp|password|siri)",
        rf"(?i)\b(?:pin|otp|password|namba ya siri){_LINKING}(?P<value>(?!{YEAR}\b)\d{{4,6}})\b",
    ),
    phones.UNPREFIXED,
    phones.SPELT,
    phones.STYLED,
    Rule(
        "plate",
        r"(?i-u:(?:\b|_)(?:k[. ]?[a-hmt][. ]?[a-z]{1,2}|gk ?[a-z]|[ur][ab][a-z]"
        r"|ssd|t|mc|[0-9]{2} ?cg))"
        r"[ .-]{0,2}[0-9]{3}|[0-9] ?(?:CD|UN) ?[0-9]",
        rf"(?<![A-Za-z\d])(?P<value>{_PLATE})(?![A-Za-z\d])",
        _plate,
    ),
    Rule(
        "plate",
        rf"(?i-u:{_VEHICLE}).{{1,30}}[0-9]{{3}}",
        rf"(?i)\b(?:{_VEHICLE}){_LINKING}\b(?P<value>{_CUED_PLATE})\b",
    ),
    Rule("number", r"[0-9]\*{4}", r"(?<![\d*])(?P<value>\d{1,6}\*{4,10}\d{2,6})(?![\d*#])"),
    # A long number that is not round and counts nothing is nearly always somebody's reference.
    Rule(
        "number",
        r"[0-9]{7}",
        r"(?<!\d)(?!(?<=\d[.,])\d+ ?%|(?<=\b0\.))"  # the decimals of a share
        r"(?P<value>\d{9,}|(?<![*A-Za-z_])(?<!\d[.,])\d{7,8}(?![.,]?\d|[*#]))",
        unless_figure,
    ),
)
