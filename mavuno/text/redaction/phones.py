"""Phone numbers, in any grouping, with or without a country code."""

import re

from mavuno.text.redaction.quantities import is_amount, is_date, unless_figure
from mavuno.text.redaction.rule import Match, Rule, following, preceding

_GAP = r"[\s._()/,\u200b\u2010-\u2015-]{0,3}"
_EAST_AFRICA = r"(?:25[0-7]|211|243)"


def _digits(fewest: int, most: int) -> str:
    """So many more digits, ending where a group does. People type the letter O for zero."""
    return rf"(?:{_GAP}[\dOo]){{{fewest - 1},{most - 1}}}?(?:{_GAP}\d|[Oo](?![a-z]))(?!\d)"


_WITH_PREFIX = "|".join(
    [
        rf"(?:\(?\+ ?|\(|00)?{_EAST_AFRICA}(?:{_GAP}0)?{_GAP}[1-9]{_digits(8, 8)}",
        rf"\(?\+ ?[1-9]{_digits(10, 12)}",
        rf"\+[1-9]{_digits(8, 9)}",
        rf"\(?(?:0|(?<![A-Za-z])[Oo]){_GAP}[1-9]{_digits(8, 8)}",
        r"0[1-9]\d{7,9}(?!\d)|0[17]\d\d[ -]\d{3}[ -]?\d{2,4}(?!\d)",  # a digit too few or many
        r"0[2-6]\d[ -]\d{3} ?\d{3}(?!\d)",
        r"(?:\+?254|0)[17]\d{0,3} ?[*xX]{3,6} ?\d{2,4}(?!\d)",
        r"0[17]\d{5,7}[*xX]{1,3}(?![\d*#])",
    ]
)
_OTHER_FIGURES = re.compile(r", |\d\.\d\d?[ /-]+\d+\.\d|^0[.,]\d|(?:[, ]\d{3}){2}[, ]000$")

_DIGIT_WORD = (
    r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine"
    r"|s[iu]furi|moja|mbili|tatu|nne|tano|sita|saba|nane|tisa|\d)"
)
_SPELT_START = (
    r"(?:(?:zero|s[iu]furi)[ ,-]{0,2}(?:seven|saba|one|moja|six|sita|[167])|0 ?(?:seven|saba))"
)
_STYLED_DIGIT = r"(?:[0-9]\ufe0f?\u20e3|[０-９𝟎-𝟿٠-٩⓪①-⑨])"
_ANY_DIGIT = rf"(?:{_STYLED_DIGIT}|[0-9])"


def _phone(match: Match) -> str:
    value = match["value"]
    if following(match).startswith("%") and "." in preceding(match)[-1:] + value[:4]:
        return ""
    if re.fullmatch(r"(?:\+?254[ .-]?|0)[17]\d\d(?:[ .-]?\d){6}", value):
        return value
    continues_figure = re.search(r"\d[.,:/]$", preceding(match)) and re.match(r"\d{1,3}\D", value)
    is_price = value.startswith("2") and is_amount(match)
    is_other = continues_figure or is_price or is_date(match) or _OTHER_FIGURES.search(value)
    return "" if is_other else value


PREFIXED = Rule(
    "phone",
    r"[0-9](?:[^0-9A-NP-Za-np-z]{0,3}[0-9Oo]){6}|[0-9] ?[*xX]{3}",
    rf"(?=[(+02Oo])(?:(?<!\d)|(?=\+))(?P<value>{_WITH_PREFIX})",
    _phone,
)

UNPREFIXED = Rule(
    "phone",
    r"[17](?:[ -]?[0-9]){8}",
    r"(?<!\d)(?<!\d[ .,])(?P<value>(?:7\d|1[01])\d[ -]?\d{3}[ -]?\d{3}"
    r"|7\d\d(?: \d\d){3}|7 ?\d{4} \d{4})(?![.,]?\d)",
    unless_figure,
)

SPELT = Rule(
    "phone",
    rf"(?i-u:{_SPELT_START})",
    rf"(?i)\b(?P<value>{_SPELT_START}(?:[ ,-]{{0,2}}(?:double |triple )?{_DIGIT_WORD}){{5,8}})",
)

STYLED = Rule(
    "phone",
    "[\u20e3０-９𝟎-𝟿٠-٩⓪①-⑨]",
    rf"(?P<value>\+?{_ANY_DIGIT}(?:[ -]?{_ANY_DIGIT}){{8,12}})",
    lambda match: "" if match["value"].isascii() else match["value"],
)
