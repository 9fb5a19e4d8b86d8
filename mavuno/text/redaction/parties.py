"""The people in a payment message, pasted or retold, and beside a phone number."""

import re

from mavuno.text.redaction.name_words import (
    WORD,
    WORDS,
    first_word,
    is_full_name,
    is_known_name,
    is_likely_name,
    is_ordinary,
    known_name,
    known_or_full_name,
    leading_name,
)
from mavuno.text.redaction.names import TITLE
from mavuno.text.redaction.rule import Match, Rule, preceding

_AMOUNT = re.compile(r"(?i)(?:[kt]shs?|kes)\.? ?\d|\d ?(?:[kt]shs?|bob|/=)|<mpesa>")
_PHONE_AFTER = re.compile(r"[\s.(-]{0,3}<(?:phone|number)>")
_DATE_AFTER = re.compile(r"(?i)\.?\s{1,3}(?:on|tarehe|mnamo) \d")
_END_OF_PARTY = re.compile(
    r"(?i)\s+(?:on|for|tarehe|mnamo|kwa|new|at|via|in|and|na|but|by|instead)\b.*"
)
_BUSINESS = re.compile(
    r"(?i)\b(?:ltd|limited|plc|bank|sacco|kplc|safaricom|airtel|kcb|equity|m-?shwari|m-?pesa"
    r"|fuliza|supermarkets?|naivas|quickmart|carrefour|zuku|dstv|gotv|nhif|kra|e-?citizen"
    r"|sportpesa|betika|paybill|till)\b"
)


def _party(match: Match) -> str:
    """The sender or recipient in a payment message, which may be retyped in any case."""
    party = _END_OF_PARTY.sub("", match["value"])
    words = re.findall(WORD, party)
    if _BUSINESS.search(party):
        return known_name(match)
    rest = match.string[(end := match.start("value") + len(party)) : end + 20]
    has_amount = _AMOUNT.search(preceding(match))
    beside_phone = _PHONE_AFTER.match(rest) or ("<phone>" in match[0] and rest.startswith("."))
    ends_as_message = beside_phone or (has_amount and _DATE_AFTER.match(rest))
    is_named = ends_as_message or (has_amount and any(map(is_known_name, words)))
    is_styled = party.isupper() or (party.istitle() and is_known_name(words[0]))
    if (ends_as_message and is_styled) or (is_named and not any(map(is_ordinary, words))):
        return party
    if not has_amount:
        return ""
    is_name = is_known_name(words[0]) or (party.isupper() and len(words) > 1)
    return leading_name(match, first_is_name=is_name and not is_ordinary(words[0]))


def _retold_party(match: Match) -> str:
    """After "to" or "kwa", somewhat later than a word about paying."""
    is_receiver = match[0].lower().split()[0].endswith("tumia") and is_likely_name(
        first_word(match)
    )
    name = leading_name(match, first_is_name=is_receiver) or known_or_full_name(match)
    before = match.string[max(0, match.start() - 70) : match.start("value")]
    return name if name and _PAYING.search(before) and not _BUSINESS.search(name) else ""


def _whole_name(match: Match) -> str:
    """A name that runs right up to what marks it."""
    words = match["value"].split()
    if match["value"].islower() or not is_full_name(words):
        return match["value"] if known_name(match) == match["value"] else ""
    return match["value"] if leading_name(match, first_is_name=True) == match["value"] else ""


_PAYMENT = (
    r"(?:sen[td](?:ing)?|paid|received|transferr?(?:ed)?|deposited|credited|revers(?:e|ed|al))"
    r" (?:[a-z]+ ){0,2}(?:[0-9]|money|cash|funds|it |[kt]sh|kes|to <)"
    r"|(?:tum[ai]a?|pokea|lipa) (?:[0-9]|pesa|doo|doh|hela|[kt]sh)"
    r"|(?:pesa|doo|doh|hela) [a-z]*enda"
    r"|(?:me|li)tumia|credited|debited|wrongly|mistakenly|<mpesa>"
)
_PAYING = re.compile(rf"(?i){_PAYMENT}|{_AMOUNT.pattern.removeprefix('(?i)')}")
_TOWARDS = r"to|from|by|kwa|kutoka|kwenda|instead of|badala ya|account|(?:ni)?(?:me|li)tumia"
_SENT_YOU = r" (?:has (?:sent|paid|transferred|completed a)|amekutumia|amenitumia|alinitumia)"
_PAID = r"(?:sent|paid|transferred|cash) to|(?:ime|zime|ume)(?:tumwa|lipwa|tuma|lipa) kwa"
_RECEIVED = r"[0-9](?:/=)? (?:from|kutoka(?: kwa)?|kwenda(?: kwa)?|to)|received from"
_PARTY = rf"(?:{_PAID}|{_RECEIVED})"

TRIGGER = rf"(?i-u:{_PARTY}|{_PAYMENT}|{_SENT_YOU}|(?:ksh|kes)[s. ]*[0-9])|<phone>|[,>] name "
"""No rule matches a text without this."""

RULES = (
    Rule(
        "name",
        rf"(?i-u:{_PARTY})\s+[A-Za-z<]",
        rf"(?ai:{_PARTY})\s{{1,8}}(?:<phone>[ -]{{1,3}})?{WORDS}",
        _party,
    ),
    Rule(
        "name",
        rf"(?i-u:(?:{_PAYMENT}|(?:ksh|kes)[s. ]*[0-9])(?u:.)*\b(?:{_TOWARDS})"
        r"|(?:me|li)tumia) [A-Za-z]",
        rf"\b(?=[A-Za-z])(?ai:(?:{_TOWARDS}) {TITLE}?+){WORDS}",
        _retold_party,
    ),
    Rule("name", "<mpesa>", rf"\b(?=[A-Z]){WORDS}", known_name),
    Rule(
        "name", "<phone>[ (:,-]+[A-Za-z]", rf"<phone>[ (:,-]{{1,3}}(?i:{TITLE})?{WORDS}", known_name
    ),
    Rule(
        "name",
        "[A-Za-z][ (:,-]{1,3}<phone>",
        rf"\b(?=\w[^<\d!?:]{{1,60}}+:? ?<phone>){WORDS}(?=[ (:,-]{{1,3}}<phone>)",
        _whole_name,
    ),
    Rule("name", "[,>] name ", rf"[,>] name {WORDS}", known_or_full_name),
    Rule("name", _SENT_YOU, rf"\b{WORDS}(?={_SENT_YOU})", _whole_name),
)
