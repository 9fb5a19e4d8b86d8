"""What the words around a name say about whose it is."""

import polars as pl

from mavuno.text.lexicons import shipped
from mavuno.text.names.figures import ACQUAINTANCES, Figures

_REACH = 48  # characters before a name
_GREETINGS = (
    "hey|hi|hello|hallo|dear|habari|mambo|niaje|pole|sorry|thanks|thank you|asante|ahsante|karibu"
    "|welcome|congrat[a-z]*|hongera|morning|afternoon|evening|happy birthday|rip"
    "|bless(?: you)?|pray for|jambo"
    "|i am|i'm|name is|by the name|called|named|bro|sis|siz|dada|kaka|auntie|aunty|teacher"
)
_KIN = (
    "friend|brother|sister|son|daughter|wife|mum|mom|mother|dad|father|uncle|aunt|boss|ex|girl|boy"
    "|girlfriend|boyfriend|ndugu|mama|baba|mpenzi|mwalimu|daktari|dem"
)
_OURS = "(?:[wy]?(?:angu|etu|ako|ake))"
_ADDRESSED = (
    rf"(?:\b(?:{_GREETINGS}|(?:{'|'.join(ACQUAINTANCES)})(?: {_OURS}| wa)?|(?:{_KIN}) {_OURS}"
    rf"|(?:my|our) (?:\w+ )?(?:{_KIN}))|\^)(?:[ ,:]|@user)*$"
)
# A customer-care exchange, or a text that gives someone's details.
_BUSINESS = r"\^ ?[a-z]{2}|\b(?:dm|kindly|apolog\w+|assist)\b|<(?:phone|mpesa|id|account|email)>"
_OFFICES = (
    "hon|honou?rable|sen|senator|seneta|gov|governor|gavana|mp|mbunge|mca|cs|ps|dp|cj|dcj|dpp|ig"
    "|dig|justice|judge|jaji|president|rais|minister|waziri|speaker|spika|msanii|ambassador|balozi"
    "|prophet|nabii|mtume|archbishop|cardinal|pope"
)
_BALLOT = r"\b(?:vot(?:ed?|ing)(?: for)?|elect|impeach|endors\w+|chagua|kura kwa) $"
# Not God's name, which is in every prayer for a sick friend.
_SCRIPTURE = (
    r"\b(?:bible|biblia|biblical|scriptures?|quran|prophets?"
    r"|nabii|apostles?|disciples?|israel\w*|egypt\w*|misri|pharaoh?|canaan|commandments?|red sea"
    r"|promised land|wilderness|genesis|exodus|psalms?|proverbs|testament)\b"
)
_CALLED = r"\b(?:god|lord|jesus|mungu|yesu) (?:sent|told|said to|alimtuma|alimwambia) $"
_MUSIC = r"#np\b|\bnow ?playing|\b(?:songs?|music|album|lyrics|wimbo|ngoma)\b|🎵|🎶|🎤|🎸"
_THINGS_TOO = ["jan", "april", "may", "june", "august", "ramadhan", "ramadan", "chelsea", "karen"]


def with_circumstances(mentions: pl.DataFrame, texts: pl.Series, listed: Figures) -> pl.DataFrame:
    """Adds what kind of name each mention seems to be.

    It is `addressed` after a greeting or a kin word, `personal` then or in a text that does
    business, and a `customer`'s where such a text greets it. It is `notable` if it is
    an office holder's, a candidate's, an artist's or from scripture. That a text is on politics
    shows nothing, since anyone's neighbour may share a politician's first name.
    """
    name, text, start = pl.col("name"), pl.col("text"), pl.col("start")
    before = text.cast(pl.Binary).bin.slice(0, start).cast(pl.String).str.tail(_REACH)

    def has(words: pl.Expr, pattern: str) -> pl.Expr:
        return words.str.contains(f"(?i-u){pattern}")

    titled = has(pl.col("before"), rf"\b(?:{_OFFICES})\.? +$") | has(name, f"^(?:{_OFFICES}) ")
    candidate = name.is_in(listed.words.implode()) & has(pl.col("before"), _BALLOT)
    artist = has(pl.col("before"), r"(?:[-~]|\bby) *$") & has(text, _MUSIC)
    retold = has(text, _SCRIPTURE) | has(pl.col("before"), _CALLED)
    scriptural = name.is_in(shipped("scriptural_names")) & retold
    found = mentions.with_columns(text=texts.gather(mentions["row"])).with_columns(before=before)
    found = found.with_columns(
        addressed=has(pl.col("before"), _ADDRESSED), trade=has(text, _BUSINESS)
    )
    return found.with_columns(
        personal=pl.col("addressed") | pl.col("trade"),
        customer=pl.col("trade") & has(pl.col("before"), r"\b(?:hi|hello|dear)(?:,? sorry)? $"),
        notable=titled | candidate | artist | scriptural | name.is_in(_THINGS_TOO),
    ).drop("text", "before", "trade")
