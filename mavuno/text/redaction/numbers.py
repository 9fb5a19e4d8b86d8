"""Phone numbers, payment codes, identity and account numbers, and number plates."""

import re

from mavuno.text.redaction.rule import Match, Rule, following, preceding

_CURRENCY = r"k?shs?|kes|t\.?shs?|tzs|ugx|ushs?|usd|shilingi|shillings?|dola|bob"
_QUANTITY_BEFORE = re.compile(
    rf"(?i)(?:\b(?:{_CURRENCY}|bei|price|costs?|worth|balance|salio|amount|kiasi|total|jumla|watu"
    r"|kura|wananchi|wanafunzi|wakazi|tani|lita|hekta|ekari|population|paybill|pay bill|till"
    r"|business|buy goods)(?: (?:ni|ya|is|of|no|number|namba))?|[$£€])[ .:=#-]{0,3}$"
)
_QUANTITY_AFTER = re.compile(
    rf"(?i) ?(?:/[=-]|%|(?:{_CURRENCY}|dollars|[kmg]bs?|kgs?|km|votes|people|views|followers"
    r"|times|points|litres|tonnes)\b)"
)
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"{_DAY}([ ./-]){_DAY}\1(?:{_YEAR}|\d\d(?!\1))\b|{_YEAR}([./-]){_DAY}\2{_DAY}\b"
    rf"|(?:[0-3]\d[01]\d{_YEAR}|{_YEAR}[01]\d[0-3]\d|{_YEAR}[/-]?{_YEAR})$"
    r"|[0-2]\d[.]?[0-5][05] ?[-–] ?[0-2]\d[.]?[0-5][05]\b"
)


def _is_quantity(match: Match) -> bool:
    return bool(
        _QUANTITY_BEFORE.search(preceding(match)) or _QUANTITY_AFTER.match(following(match))
    )


def _unless_date(match: Match) -> str:
    return "" if _DATE.match(match["value"]) else match["value"]


def _unless_date_or_quantity(match: Match) -> str:
    return "" if _is_quantity(match) else _unless_date(match)


def _unless_round(match: Match) -> str:
    return "" if match["value"].endswith("000") else _unless_date_or_quantity(match)


_GAP = r"[\s._()/,\u200b\u2010-\u2015-]{0,3}"
_NEXT = rf"(?:{_GAP}[\dOo])"  # people type the letter O for zero
_DIALLING_CODE = r"(?:25[0-7]|211|243)"
_MANY_DIGITS = r"[0-9](?:[^0-9A-NP-Za-np-z]{0,3}[0-9Oo]){6}"


def _digits(fewest: int, most: int) -> str:
    """So many more digits, in any grouping, and as few as end at the end of a group."""
    return rf"{_NEXT}{{{fewest - 1},{most - 1}}}?(?:{_GAP}\d|[Oo](?![a-z]))(?!\d)"


def _phone(match: Match) -> str:
    value = match["value"]
    is_list = re.search(r", |\d\.\d\d?[ /-]+\d+\.\d|^0[.,]\d|(?:,\d{3}){3}", value)
    return "" if is_list else _unless_date(match)


_PHONE = "|".join(
    [
        rf"(?:\(?\+ ?|\(|00)?{_DIALLING_CODE}(?:{_GAP}0)?{_GAP}[1-9]{_digits(8, 8)}",
        rf"\(?\+ ?[1-9]{_digits(10, 12)}",
        rf"\+[1-9]{_digits(8, 9)}",
        rf"(?<!\d[.,:/])\(?(?:0|(?<![A-Za-z])[Oo]){_GAP}[1-9]{_digits(8, 8)}",
        r"0[1-9]\d{7,9}(?!\d)",  # also with a digit too few or too many
        r"0[2-6]\d[ -]\d{3} ?\d{3}(?!\d)",
        r"(?:\+?254|0)[17]\d{0,3} ?[*xX]{3,6} ?\d{2,4}(?!\d)",
    ]
)
_DIGIT_WORD = (
    r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine"
    r"|s[iu]furi|moja|mbili|tatu|nne|tano|sita|saba|nane|tisa|\d)"
)
_SPELT_START = r"(?:zero|s[iu]furi)[ ,-]{1,2}(?:seven|saba|one|moja|six|sita|[167])"
_STYLED_DIGIT = r"(?:[0-9]\ufe0f?\u20e3|[０-９𝟎-𝟿٠-٩⓪①-⑨])"

_PAYMENT_WORDS = re.compile(
    r"(?i)m-?pesa|code|trans|\bref|confirmed|revers|receipt|muamala|risiti|thibitishwa|sent|tuma"
)
_CONFIRMED = r"\.?\s{0,3}(?i:confirmed|imethibitishwa)"
_WORD_THEN_NUMBER = re.compile(r"[AEIOU]?(?:[^AEIOU\d]{1,3}[AEIOU]{1,2}){2,}[^AEIOU\d]{0,2}\d+\D?")


def _payment_code(match: Match) -> str:
    code = match["value"]
    if code.isalpha() or re.fullmatch(rf"(?i)(?:{_CURRENCY})\d+\D*", code):
        return ""
    is_named = _PAYMENT_WORDS.search(f"{preceding(match)} {following(match)}")
    if _WORD_THEN_NUMBER.fullmatch(code.upper()):  # BUDGET2024, Safaricom5
        return code if is_named and code.isupper() and not re.search(_YEAR, code) else ""
    is_scrambled = re.fullmatch(r"\D{2,3}\d+\D+\d.*", code)
    return code if code.isupper() or is_named or is_scrambled else ""


_NUMBER_WORD = r"(?:no|nos|num|number|nambari|namba|nr)"
_LINKING = (
    rf"(?:[\s.:;,#=(-]{{0,4}}(?:{_NUMBER_WORD}|is|was|ni|ya|yangu|yake|yako|langu|changu|chake"
    r"|cha taifa|card|benki|bank)(?![a-z])){0,4}[\s.:;,#=(-]{0,4}"
)
_ID_WORD = (
    r"i[.'’/]?d|kitambulisho|kipande|passport|pasipoti|huduma|maisha|nida|nin|nhif|nssf|sha|shif"
    r"|licen[cs]e|leseni|identity|identification"
)
_ACCOUNT_WORD = (
    r"a/?cc?t?|accnt|acc?ount|akaunti|meter|metre|mita|mtr|card|kadi|iban|imei|serial|policy"
    r"|smartcard|decoder|iuc"
)
# Spaces join only groups of digits, and not a year or a round amount that follows the number.
_REFERENCE = (
    r"[a-z]{0,4}-?(?:\d{2,6}(?: (?!20\d\d\b|\d{1,3}00\b)\d{2,6}){1,5}(?!\d)"
    r"|\d[\da-z]{0,24}(?:[/-]\d[\da-z]{0,15}){0,4})"
)


def _after_cue(words: str) -> str:
    return rf"(?i)(?<![a-z<])(?:{words})(?P<link>{_LINKING})(?P<value>{_REFERENCE})"


def _reference(match: Match) -> str:
    value, is_numbered = match["value"], re.search(rf"(?i){_NUMBER_WORD}|[#:]", match["link"])
    if sum(map(str.isdigit, value)) < (4 if is_numbered else 5):
        return ""
    if re.search(rf"(?i)^(?:{_CURRENCY})|\d(?:{_CURRENCY}|[mg]bs?)$", value):
        return ""
    if is_numbered:
        return value
    return _unless_round(match) if len(value) < 8 or not value.isdigit() else value


_PLATE = (
    r"(?i:K[A-H][A-Z]|KM[A-H][A-Z]|KT[A-Z]{2}|GK ?[AB]|U[AB][A-Z]|RA[A-H])[ -]?\d{3}"
    r"(?:[ -]?[A-Z]|[a-z])|T ?\d{3} ?[A-E][A-Z]{2}|MC ?\d{3} ?[A-E][A-Z]{2}"
)
_AMOUNT_LIKE_PLATE = re.compile(
    r"(?i:kes|(?:kcb|kbc|kdf|kaa|kfc|uba) \d\d0 ?[kmb])|[a-z]{3,4} \d\d0[kmbg]|[A-Za-z][a-z]+ \d+ [AI]"
)


def _plate(match: Match) -> str:
    return "" if _AMOUNT_LIKE_PLATE.match(match["value"]) else match["value"]


TRIGGER = (
    r"[0-9](?:[^0-9A-NP-Za-np-z]{0,3}[0-9Oo]){2}|[A-Za-z][0-9]|[０-９𝟎-𝟿٠-٩①-⑨]"
    r"|(?i-u:zero|s[iu]furi|confirmed|imethibitishwa)"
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
        r"(?-u)(?:\b|_)[A-Za-z]{2}(?:"
        + "|".join(rf"[A-Za-z]{{{n}}}[0-9][A-Za-z0-9]{{{7 - n}}}" for n in range(8))
        + r")(?:\b|_|[Cc])",
        rf"(?<![A-Za-z\d@])(?:(?<!#)|(?=[A-Z]{{2,3}}\d{{1,6}}[A-Z]))"
        rf"(?P<value>[A-Za-z]{{2}}[A-Za-z\d]{{8}})(?:(?![A-Za-z\d])|(?={_CONFIRMED}))",
        _payment_code,
    ),
    Rule(
        "account",
        r"[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}[ -][0-9]{4}",
        rf"(?<!\d)(?!{_YEAR}[ -]{_YEAR}|\d\d?00 )(?P<value>[2-6]\d{{3}}(?:[ -]\d{{4}}){{3}})(?!\d)",
    ),
    Rule(
        "phone",
        rf"{_MANY_DIGITS}|[0-9] ?[*xX]{{3}}",
        rf"(?=[(+02Oo])(?:(?<!\d)|(?=\+))(?P<value>{_PHONE})",
        _phone,
    ),
    Rule("id", rf"(?si)(?:{_ID_WORD}).{{0,40}}[0-9]{{3}}", _after_cue(_ID_WORD), _reference),
    Rule(
        "account",
        rf"(?si)(?:{_ACCOUNT_WORD}).{{0,40}}[0-9]{{3}}",
        _after_cue(_ACCOUNT_WORD),
        _reference,
    ),
    Rule(
        "pin",
        r"(?i-u:pin|otp|password|siri)",
        rf"(?i)\b(?:pin|otp|password|namba ya siri){_LINKING}(?P<value>\d{{4,6}})\b",
    ),
    Rule(
        "phone",
        r"[17][0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{3}",
        r"(?<![\d*])(?<!\d[ .,])(?P<value>(?:7\d|1[01])\d[ -]?\d{3}[ -]?\d{3})(?![.,]?\d)",
        _unless_round,
    ),
    Rule(
        "phone",
        rf"(?i){_SPELT_START}",
        rf"(?i)\b(?P<value>{_SPELT_START}(?:[ ,-]{{0,2}}(?:double |triple )?{_DIGIT_WORD}){{5,8}})",
    ),
    Rule(
        "phone",
        rf"(?:{_STYLED_DIGIT}[ -]?){{9}}",
        rf"(?P<value>\+?{_STYLED_DIGIT}(?:[ -]?{_STYLED_DIGIT}){{8,12}})",
    ),
    Rule(
        "plate",
        r"[A-Za-z][ -]?[0-9]{3}[ -]?[A-Za-z]",
        rf"(?<![A-Za-z\d])(?P<value>{_PLATE})(?![A-Za-z\d])",
        _plate,
    ),
    # A long number that is not round and counts nothing is nearly always somebody's reference.
    Rule(
        "number",
        r"[0-9]{7}",
        r"(?<![\d*])(?<!\d[.,])(?<![A-Za-z_])(?P<value>\d{7,24})(?![.,]?\d|[*#])",
        _unless_round,
    ),
)
