"""E-mail addresses, links and handles. Most posts have one, so these rules run in Polars."""

import re
from collections.abc import Iterable

import polars as pl

from mavuno.text.columns import rewrite_matching
from mavuno.text.redaction.rule import Rule

_END = r"(?-u:\b)"  # the Unicode word boundary is many times slower
_MAILBOX = r"[\p{Latin}0-9][\p{Latin}0-9._%+'-]*"
_STYLED = "𝐀-𝟿ａ-ｚＡ-Ｚ"
_PROVIDER = r"(?:g-?mail|yahoo|hotmail|ymail|icloud|protonmail)"
_AT = r"(?: ?[(\[{]at[)\]}] ?)"
_DOT = r"(?:\.| ?[(\[{]dot[)\]}] ?| dot )"
_ENDING = rf"(?:com|org|net|edu|(?:co|or|go|ac|ne|sc){_DOT}(?:ke|tz|ug|rw|za|uk))"
_EMAIL = "(?i)" + "|".join(
    [
        rf"{_MAILBOX}[@＠][a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*\.[a-z]{{2,}}",
        rf"{_MAILBOX}(?:@|{_AT})[a-z0-9-]+{_DOT}{_ENDING}{_END}",
        rf"{_MAILBOX}(?: ?@ ?| at )(?:{_PROVIDER}|outlook)(?:{_DOT}|[ ,]|\. | \. ?){_ENDING}{_END}",
        rf"[a-z]+[0-9._][a-z0-9._]* {_PROVIDER}\.com{_END}",
        rf"{_MAILBOX} at [a-z0-9-]+ dot {_ENDING}{_END}",
        rf"{_MAILBOX}@{_PROVIDER}{_END}",
        rf"[{_STYLED}][{_STYLED}0-9._-]*[@＠][{_STYLED}a-z]+(?:\.[{_STYLED}a-z]+)+",
    ]
)
_MAYBE_EMAIL = r"[^\s][@＠]|(?i-u:mail|yahoo|icloud|outlook|[(\[{]at[)\]}]| dot )"
# Copied from a page, an address often gains a space before its "@".
_SPLIT_EMAIL = Rule(
    "email",
    r" @[A-Za-z0-9-]+\.(?:com|org|(?:co|or|go|ac)\.)",
    r"(?i)(?:\b(?:e?mail|write)(?: to| at| is|:)? |(?<![\w.@])(?=[a-z]{1,30}[._\d]))"
    rf"(?P<value>[\w.+-]{{1,64}}(?<!\.) @[a-z0-9-]{{1,63}}\.{_ENDING})\b",
)

# A link does not end in the punctuation of the sentence around it.
_REST = r"[\p{Latin}0-9!#-;=?@\[\]_~]*[\p{Latin}0-9/=_#-]"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9-]*(?:\.[a-z0-9-]+)*|[A-Z0-9][A-Z0-9-]*(?:\.[A-Z0-9-]+)+)"
_FULL_URL = rf"(?i-u:https?:// ?|ftp://|{_END}www\.){_REST}"
_BARE_ENDING = r"\.(?i-u:com|org|(?-i:net|info|xyz)|(?:co|or|go|ac|ne|sc)\.(?:ke|tz|ug|rw|za|uk))"
# These endings are also words, so they need a path: "sawa.me too" is no link.
_SHORT_ENDING = (
    r"\.(?i-u:co|ly|me|be|gl|gle|io|ee|ke|tz|ug|net|tv|gg|gy|at|to|app|link|info|watch|africa"
    r"|shop|site|online)/"
)
_BARE_URL = rf"{_HOST}(?:{_BARE_ENDING}{_END}(?:[/?]{_REST})?|{_SHORT_ENDING}{_REST})"

_HANDLE = rf"[@＠][\p{{Latin}}{_STYLED}0-9_]+"
# Where the platform is unknown, a capital after a dot starts a sentence, as in "@jane.Asante".
_ANY_HANDLE = r"@\.?\w+(?:(?:\.(?![A-Z][a-z])|-)\w+)*"
_REDDIT_HANDLE = r"(?<![\w/])/?u/[\w-]{3,}"
_ADVERTISED = r"(?i)\b(?:ig|insta|instagram|tiktok|fb|facebook)[a-z :-]{0,12}@"
# Elsewhere than on X, people give their handle without its "@".
_BARE_HANDLE = (
    r"(?i-u)(\b(?:ig|insta|instagram|tiktok|snapchat)(?: ?: ?| ni | is ))([a-z0-9]+[_.]\w)"
)
_OTHER_NETWORK = (
    r"@[\p{Latin}0-9_]*[.·-]+[\p{Latin}0-9_]|u/"
    r"|(?i-u)(?:ig|insta|instagram|tiktok|snapchat)(?: ?:| ni | is )"
)
# "@" also means "at" before a price or a time.
_PRICE_OR_TIME = (
    r"(?:k?shs?|kes|tshs?)?[0-9]{1,6}(?:k|m|[ap]m|h|hrs|bob|k?shs?|kes|each|only)?|kshs?"
)
_INSIDE_WORD = rf"{_END}@([a-z]{{1,3}}){_END}"  # f@ck, w@nt
_KEPT_AT = "\uffff"  # a noncharacter, which stands in for the "@" of a handle that stays


def kept_handles(allowed: Iterable[str]) -> str:
    """A regex for what stays after an "@"."""
    names = [re.escape(name) for handle in allowed if (name := handle.strip().lstrip("@"))]
    return "|".join([_PRICE_OR_TIME, *names])


def redact_online(texts: pl.Series, kept: str, syntax: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The texts without addresses, links and handles, and how many handles each one had."""
    texts = texts.str.replace_all(_FULL_URL, "<url>")
    texts = rewrite_matching(texts, _MAYBE_EMAIL, lambda t: t.str.replace_all(_EMAIL, "<email>"))
    texts = _shorten_handles(_SPLIT_EMAIL.apply(texts), kept, syntax)
    texts = rewrite_matching(
        texts, f"{_BARE_ENDING}|{_SHORT_ENDING}", lambda t: t.str.replace_all(_BARE_URL, "<url>")
    )
    return _redact_handles(texts, kept)


def _shorten_handles(texts: pl.Series, kept: str, syntax: pl.Series) -> pl.Series:
    """Rewrites each handle that is more than an "@" and a word as one that is just that."""
    rows = texts.str.contains(_OTHER_NETWORK).arg_true()
    if rows.is_empty():
        return texts
    named = texts.gather(rows).str.replace_all(_BARE_HANDLE, "${1}@${2}")
    stays = re.compile(rf"(?i)@(?:{kept})")

    def shortened(text: str, own: str | None) -> str:
        def handle(match: re.Match[str]) -> str:
            head = match[0].replace("-", ".").partition(".")[0]
            # Where the platform is unknown, "@safaricom.please" is a kept handle and a word.
            is_kept = stays.fullmatch(match[0]) or (
                stays.fullmatch(head) and (not own or head[1:2].isdigit())
            )
            return match[0] if is_kept or re.fullmatch(r"@\w+", match[0]) else "@handle"

        # A post may advertise an account on another platform.
        pattern = _ANY_HANDLE if not own or re.search(_ADVERTISED, text) else own
        return re.sub(rf"{_REDDIT_HANDLE}|(?:{pattern})", handle, text)

    return texts.clone().scatter(rows, list(map(shortened, named, syntax.gather(rows))))


def _redact_handles(texts: pl.Series, kept: str) -> tuple[pl.Series, pl.Series]:
    """The texts with `@user` for each handle that is not `kept`, and how many each one had."""
    # Polars has no negative lookahead, so what stays is hidden for the moment.
    stays = rf"@((?i:{kept})){_END}|{_INSIDE_WORD}"
    hidden = rewrite_matching(
        texts,
        rf"@(?:(?i:{kept})|[a-z]{{1,3}}){_END}|{_KEPT_AT}",
        lambda t: t.str.replace_all(_KEPT_AT, "").str.replace_all(stays, _KEPT_AT + "${1}${2}"),
    )
    redacted = hidden.str.replace_all(_HANDLE, "@user")
    count = redacted.str.count_matches("@user") - hidden.str.count_matches(f"@user{_END}")
    shown = rewrite_matching(redacted, _KEPT_AT, lambda t: t.str.replace_all(_KEPT_AT, "@"))
    return shown, count.fill_null(0)
