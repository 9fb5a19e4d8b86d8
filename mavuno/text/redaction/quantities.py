"""Amounts and dates, which have as many digits as personal numbers do, and stay."""

import re

from mavuno.text.redaction.rule import Match, following, preceding

CURRENCY = r"[ku]?shs?|kes|t\.?shs?|tzs|ugx|usd|shilingi|shillings?|dola|bob"
YEAR = r"(?:19|20)\d\d"

_MONEY_BEFORE = re.compile(rf"(?i)(?:\b(?:{CURRENCY})|[$£€])[.:]? ?$")
_UNIT_AFTER = re.compile(rf"(?i) ?(?:/[=-]|(?:{CURRENCY}|[mg]bs?)\b)")
_COUNTED_BEFORE = re.compile(
    r"(?i)\b(?:bei|price|costs?|worth|balance|salio|amount|kiasi|total|jumla|watu|kura|wananchi"
    r"|wanafunzi|wakazi|tani|lita|hekta|ekari|population|tarehe|saa|pay ?bill|till|business"
    r"|buy goods)(?: (?:ni|ya|is|of|no|number|namba))?[ .:=#-]{0,3}$"
)
_COUNTED_AFTER = re.compile(
    r"(?i) ?(?:%|(?:dollars|kgs?|km|votes|voters|people|kenyans|users|views|likes|followers|cases"
    r"|times|points|litres|tonnes)\b)"
)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"{_DAY}([ ./-]){_DAY}\1(?:{YEAR}|\d\d(?!\1))\b|{YEAR}([./-]){_DAY}\2{_DAY}\b"
    rf"|(?:(?:0[1-9]|[12]\d|3[01])(?:0[1-9]|1[0-2]){YEAR}|{YEAR}(?:0[1-9]|1[0-2])[0-3]\d)$"
    rf"|{YEAR}(?:[/-]?{YEAR}|/\d\d)(?:-{YEAR}/\d+)?$"
    r"|[0-2]\d\.?[0-5][05] ?[-–] ?[0-2]\d\.?[0-5][05]$"
)


def is_date(match: Match) -> bool:
    """Also a span of years or of hours."""
    return _DATE.match(match["value"]) is not None


def is_amount(match: Match) -> bool:
    """A number with its currency or unit."""
    return bool(_MONEY_BEFORE.search(preceding(match)) or _UNIT_AFTER.match(following(match)))


def is_figure(match: Match) -> bool:
    """An amount, a date, a round number, or a count that its neighbours explain."""
    if is_amount(match) or is_date(match) or re.fullmatch(r"[1-9][\d ]*000", match["value"]):
        return True
    is_counted = _COUNTED_BEFORE.search(preceding(match)) or _COUNTED_AFTER.match(following(match))
    return bool(is_counted) and not re.search(r"\d{9}", match["value"])


def unless_figure(match: Match) -> str:
    return "" if is_figure(match) else match["value"]
