"""Names that their place in a fixed form gives away, whatever words they are made of."""

import re

from mavuno.text.lexicons import shipped
from mavuno.text.redaction.rule import Match, Rule, preceding

_WORD = r"[^\W\d_]{1,24}+(?:['’-][^\W\d_]{1,24}){0,2}"
_AMOUNT = re.compile(r"(?i)(?:[kt]shs?|kes)\.? ?\d|\d ?(?:[kt]shs?|bob|/=)|<mpesa>")
_TRADE = [
    "limited",
    "bank",
    "supermarket",
    "supermarkets",
    "shop",
    "stores",
    "hotel",
    "prepaid",
    "till",
    "account",
]
_PARTY = (
    r"(?:sent|paid|transferred|cash) to|(?:ime|zime|ume)(?:tumwa|lipwa) kwa|received from"
    r"|[0-9] (?:from|kutoka(?: kwa)?|kwenda(?: kwa)?)"
)
_END_OF_PARTY = r"[ .]{0,3}(?:<phone>|(?:on|tarehe|mnamo) \d|new m-?pesa|for account)"


def _party(match: Match) -> str:
    """The sender or recipient in a payment message, unless it is a business."""
    words = match["value"].lower().replace("-", "").split()
    is_business = not {*_TRADE, "ltd", *shipped("brands")}.isdisjoint(words)
    is_pasted = match["value"].isupper() and len(words) > 1 and _AMOUNT.search(preceding(match))
    return match["value"] if is_pasted and not is_business else ""


TRIGGER = (
    r"(?:to|from|kwa|kutoka|kwenda|> -) +[A-Z]{2}|Hi[A-Z]"
    r"|(?i-u:(?:hi|hello|hey|dear) [a-z]{3,}[0-9_])"
)
"""No rule matches a text without this."""

RULES = (
    Rule(
        "name",
        rf"(?i-u:{_PARTY})\s+[A-Z<]",
        rf"(?ai:{_PARTY})\s{{1,8}}(?:<phone>[ -]{{1,3}})?"
        rf"(?P<value>{_WORD}(?:\.? {{1,3}}{_WORD}){{1,4}}?)(?=(?i:{_END_OF_PARTY}))",
        _party,
    ),
    Rule(
        "name",
        r"(?i-u:\b(?:hi|hello|hey|dear) [a-z]{3,}[0-9_])",  # a user name without its "@"
        r"(?i)\b(?:hi|hello|hey|dear) (?!covid)(?P<value>[a-z]{3,20}[\d_]\w{0,20})[,.!]",
    ),
    Rule("name", r"Hi[A-Z][a-z]", r"\bHi(?P<value>[A-Z][a-z]{2,20}),"),
)
