"""Payment codes, identity and account numbers, and number plates."""

import re

from mavuno.text.redaction import phones
from mavuno.text.redaction.quantities import CURRENCY, YEAR, is_amount, is_figure, unless_figure
from mavuno.text.redaction.rule import Match, Rule, following, preceding

_PAYMENT_WORDS = re.compile(
    r"(?i)m-?pesa|code|trans|\bref|confirm|revers|receipt|muamala|risiti|thibitishwa|sent|tuma"
    r"|paid|pay|lipa|message|sms|txn|reflect|deposit|withdraw"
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
    is_scrambled = re.fullmatch(r"\D{2,3}\d+\D+\d.*", code)
    is_typed = is_named and re.match(r"\D{2,3}\d", code)
    return code if code.isupper() or is_typed or is_scrambled else ""


def _scrambled(match: Match) -> str:
    """A code with no digit is told from a shouted word by its run of consonants."""
    return match["value"] if re.search(r"[^AEIOUY]{5}|^[^AEIOUY]{4}", match["value"]) else ""


_NUMBER_WORD = r"(?:no|nos|num|number|nambari|namba|nr)"
_LINKING = (
    rf"(?:[\s.:;,#=(-]{{0,4}}(?:{_NUMBER_WORD}|is|was|ni|ya|yangu|yake|yako|langu|changu|chake"
    r"|cha taifa|card|benki|bank)(?![a-z])){0,4}[\s.:;,#=(-]{0,4}"
)
# Spaces join groups of digits, but not a year or a round amount that follows the number.
_REFERENCE = (
    r"(?:[a-z]{1,4}[/-]?)?(?:\d{2,6}(?: (?!20\d\d\b|\d{1,3}00\b)\d{2,6}){1,5}(?!\d)"
    r"|\d[\da-z]{0,24}(?:[/-]\d[\da-z]{0,15}){0,4})"
)


def _labelled(kind: str, labels: str, *, only_with_number_word: str) -> Rule:
    """A number after its label. Labels that are also everyday words need "no." or "#" too."""
    label = rf"{labels}|(?:{only_with_number_word})(?= {_NUMBER_WORD}| ?[#:]| [a-z]{{1,4}}\d)"
    return Rule(
        kind,
        rf"(?si)(?-u:\b)(?:{labels}|{only_with_number_word}).{{0,40}}[0-9] ?[0-9] ?[0-9]",
        rf"(?i)(?<![a-z<])(?:{label})(?P<link>{_LINKING})(?P<value>{_REFERENCE})",
        _reference,
    )


def _reference(match: Match) -> str:
    value, is_numbered = match["value"], re.search(rf"(?i){_NUMBER_WORD}|#", match["link"])
    digits = sum(map(str.isdigit, value))
    continues_word = value[0].isalpha() and preceding(match)[-1:].isalpha()
    is_price = re.search(rf"(?i)^(?:{CURRENCY})|\d(?:{CURRENCY}|[mg]bs?)$", value)
    if digits < (4 if is_numbered else 5) or continues_word or is_price or is_amount(match):
        return ""
    is_plain = value.isdigit() and digits >= 7
    return value if is_numbered or is_plain or not is_figure(match) else ""


_PLATE = (
    r"(?i:K[A-H][A-Z]|KM[A-H][A-Z]|KT[A-Z]{2}|GK ?[AB]|U[AB][A-Z]|RA[A-H])[ .-]?\d{3}"
    r"(?:[ -]?[A-Z]|-?[a-z]| [b-hjlnp-tv-z](?![.'’]\w))|(?i:(?:T|MC) ?\d{3} ?)[A-E][A-Z]{2}"
    r"|\d{1,3} ?(?:CD|UN) ?\d{1,3} ?[A-Z]?K"
)
# Old plates, trailers' and lower-case ones look like words beside numbers, so they need a cue.
_VEHICLE = r"plates?|reg|registration|gari|matatu|lorry|lori|pick-?up|trailer|trela|vehicle"
_CUED_PLATE = (
    r"(?!kes|ksh|kwa)(?:k[a-z]{2} ?\d{3}(?: ?[a-z])?|z[a-h] ?\d{4}|t ?\d{3} ?[a-e][a-z]{2})"
)
_AMOUNT_LIKE_PLATE = re.compile(
    r"(?i:kes|(?:kcb|kbc|kdf|kaa|kfc|uba) \d\d0 ?[kmb])|[a-z]{3,4} \d\d0 ?[kmbg]"
    r"|[A-Za-z][a-z]+ \d+ [AI]"
)


def _plate(match: Match) -> str:
    return "" if _AMOUNT_LIKE_PLATE.match(match["value"]) else match["value"]


TRIGGER = (
    r"[0-9](?:[^0-9A-NP-Za-np-z]{0,3}[0-9Oo]){2}|[A-Za-z][0-9]|[０-９𝟎-𝟿٠-٩①-⑨\u20e3]"
    r"|(?i-u:zero|s[iu]furi|confirmed|imethibitishwa|code|transaction|ref)"
)
"""No rule matches a text without this."""

RULES = (
    Rule(
        "pin",
        r"[APap] ?[0-9]{9}",
        r"(?i)(?P<value>(?:(?<![a-z])|(?<=pin))[AP]\d{9}[A-Z]|\b(?-i:[AP] \d{9} [A-Z]))(?![a-z\d])",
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
        r"(?i-u:code|transaction|ref).{1,12}[A-Z]{10}",
        rf"(?i:\b(?:code|transaction(?: id)?|ref){_LINKING})\b(?P<value>[A-Z]{{10}})\b",
        _scrambled,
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
        "|tsc|staff|member|index",
    ),
    _labelled(
        "account",
        r"a/?cc?t?|accnt|acc?ount|akaunti|iban|imei|mtr|smartcard|decoder|iuc",
        only_with_number_word="meter|metre|mita|card|kadi|serial|policy|ticket|case|ref|reference",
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
        r"[A-Za-z][ .-]?[0-9]{3}[ -]?[A-Za-z]|[0-9] ?(?:CD|UN) ?[0-9]",
        rf"(?<![A-Za-z\d])(?P<value>{_PLATE})(?![A-Za-z\d])",
        _plate,
    ),
    Rule(
        "plate",
        rf"(?i-u:{_VEHICLE}).{{1,30}}[0-9]{{3}}",
        rf"(?i)\b(?:{_VEHICLE}){_LINKING}\b(?P<value>{_CUED_PLATE})\b",
    ),
    # A long number that is not round and counts nothing is nearly always somebody's reference.
    Rule(
        "number",
        r"[0-9]{7}",
        r"(?<!\d)(?P<value>\d{9,}|(?<![*A-Za-z_])(?<!\d[.,])\d{7,8}(?![.,]?\d|[*#]))",
        unless_figure,
    ),
)
