"""Names in the places where a name is expected: payment messages, greetings, introductions."""

import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

import polars as pl

from mavuno.text.redaction.rule import Match, Rule, following, preceding
from mavuno.text.spelling import shipped_model
from mavuno.text.tags import ENGLISH, SWAHILI

_WORD = r"[^\W\d_]{1,24}(?:['’-][^\W\d_]{1,24}){0,2}"
_WORDS = rf"(?P<value>{_WORD}(?:(?:(?<=\b\w)\.)?[ \xa0]{{1,3}}{_WORD}){{0,4}})(?![\w>])"
_TITLE = (
    r"(?:(?:mr|mrs|ms|miss|dr|prof|eng|hon|mhe|dk|dkt|bw|bi|bwana|ndugu|dada|kaka|mzee|mama|baba|madam"
    r"|sir|bro|siz|dear|there|mpendwa|mteja|anko|uncle|aunty|coach|pastor)(?:\. ?| ))"
)
_CARE_OPENERS = ("kindly", "please", "sorry", "apologies")
_SETS_OFF = re.compile(r"[,.!\u2600-\u27bf\U0001f300-\U0001faff]| [-–] ")
_RAREST_WORD = -13  # a log share: rarer words of the language model are often names
_OPENERS = ("Hope", "Will", "May", "April")  # "Hi Hope," but "Hi Hope you are well"
# Third-person prefixes are left out: they would take Anastasia and Walibora for verbs.
_SWAHILI_VERB = re.compile(
    r"(?:(?:ni|tu|u|i|li|zi)(?:na|me|li|ta|ki|si|nge)|hatu|hamu?|hau|sija|naom|nash|ku)[a-z]{3,}[aeu]"
)
_ENGLISH_ENDING = re.compile(r"[a-z]{3,}(?:tions?|ments?|ness|ully|ians|ists|ing|n['’]t)")


@cache
def _listed(name: str) -> frozenset[str]:
    lines = files(__package__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def _dictionary() -> frozenset[str]:
    words = shipped_model().words.filter(pl.col("language").is_in([SWAHILI, ENGLISH]))
    return frozenset(words.filter(pl.col("log_share") > _RAREST_WORD)["word"].to_list())


def _is_known_name(word: str) -> bool:
    bare, known = word.replace("'", "").replace("’", ""), _listed("known_names")
    return bare.lower() in known or (bare[0].isupper() and bare.capitalize() in known)


def _is_listed_word(word: str) -> bool:
    return re.split("['’-]", word.lower())[0] in _listed("not_names")


def _is_ordinary(word: str) -> bool:
    is_inflected = _SWAHILI_VERB.fullmatch(word.lower()) or _ENGLISH_ENDING.fullmatch(word.lower())
    return not _is_known_name(word) and (_is_listed_word(word) or bool(is_inflected))


def _is_strange(word: str) -> bool:
    """In no Swahili or English word list, which is the only sign of a name that has no capital."""
    return len(word) > 2 and not _is_ordinary(word) and word.lower() not in _dictionary()


def _is_capitalised_name(word: str) -> bool:
    return len(word) > 1 and word[0].isupper() and not _is_ordinary(word)


def _leading_name(match: Match, *, first_is_name: bool) -> str:
    """The first word if it is a name, with the surnames that follow it."""
    if not first_is_name:
        return ""
    first, *rest = re.finditer(_WORD, match["value"])
    end = first.end()
    for word in rest[:2]:
        same_style = word[0].isupper() == first[0].isupper()
        is_surname = (
            _is_strange(word[0])
            if first[0].islower()
            else same_style and _is_capitalised_name(word[0])
        )
        if not (_is_known_name(word[0]) or is_surname):
            break
        end = word.end()
    return match["value"][:end]


def _first_word(match: Match) -> str:
    return match["value"].split()[0].rstrip(".")


def _stands_alone(match: Match) -> bool:
    """Whether punctuation or an emoji sets off one or two words, as in "hi denno, ..."."""
    return len(match["value"].split()) <= 2 and _SETS_OFF.match(following(match)) is not None


def _opens_sentence(match: Match) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()]
    return re.search(r"(?:^|[.!?:\n>\"“]|@\w+)\W*$", before) is not None


def _greeted(match: Match) -> str:
    """After "Hello" or "Dear", any word is a name unless it is an ordinary one."""
    word = _first_word(match)
    is_set_off = _opens_sentence(match) and _stands_alone(match)
    if word.islower() or match[0].isupper():  # the case tells nothing
        words = match["value"].split()
        could_be_name = is_set_off and len(word) > 1 and not any(map(_is_ordinary, words))
        if _opens_sentence(match) and len(words) > 1:
            is_asked = words[1].lower() in _CARE_OPENERS and not _is_ordinary(word)
            could_be_name |= is_asked or _is_strange(word)
    elif is_set_off and match["value"] == word:
        could_be_name = word in _OPENERS or not _is_listed_word(word)
    else:
        could_be_name = _is_capitalised_name(word)
    return _leading_name(match, first_is_name=could_be_name or _is_known_name(word))


def _greeted_at_opening(match: Match) -> str:
    """Inside a sentence, "habari" is news, "jambo" a matter and "hi" a short "hii"."""
    if _opens_sentence(match) or match[0].startswith("Hi"):
        return _greeted(match)
    return _known(match) if match[0].lower().startswith("hi") else ""


def _addressed(match: Match) -> str:
    """After "Pole" or "Thanks", which precede all sorts of words, a name needs more evidence."""
    word, at_opening = _first_word(match), _opens_sentence(match)
    if _is_known_name(word):
        return _leading_name(match, first_is_name=at_opening or not word.islower())
    looks_it = _is_strange(word) if word.islower() or word.isupper() else _is_capitalised_name(word)
    return _leading_name(match, first_is_name=at_opening and _stands_alone(match) and looks_it)


def _closing(match: Match) -> str:
    """The last word of "Sorry about that, Denis."."""
    word = match["value"]
    is_set_off = preceding(match).endswith(", ") and word.istitle() and _is_strange(word)
    return word if is_set_off or _is_known_name(word) else ""


def _known(match: Match) -> str:
    return _leading_name(match, first_is_name=_is_known_name(_first_word(match)))


def _introduced(match: Match) -> str:
    word = _first_word(match)
    looks_it = _is_strange(word) and (word.istitle() or "<phone>" in preceding(match))
    return _leading_name(match, first_is_name=looks_it or _is_known_name(word))


def _known_up_to_phone(match: Match) -> str:
    return match["value"] if _known(match) == match["value"] else ""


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
    words = re.findall(_WORD, party)
    if _BUSINESS.search(party):
        return _known(match)
    rest = match.string[(end := match.start("value") + len(party)) : end + 20]
    has_amount = _AMOUNT.search(preceding(match))
    beside_phone = _PHONE_AFTER.match(rest) or ("<phone>" in match[0] and rest.startswith("."))
    ends_as_message = beside_phone or (has_amount and _DATE_AFTER.match(rest))
    is_named = ends_as_message or (has_amount and any(map(_is_known_name, words)))
    if (ends_as_message and party.isupper()) or (is_named and not any(map(_is_ordinary, words))):
        return party
    if not has_amount:
        return ""
    is_name = _is_known_name(words[0]) or (party.isupper() and len(words) > 1)
    return _leading_name(match, first_is_name=is_name and not _is_ordinary(words[0]))


_PAID = r"(?:sent|paid|transferred|cash) to|(?:ime|zime|ume)(?:tumwa|lipwa|tuma|lipa) kwa"
_RECEIVED = r"[0-9](?:/=)? (?:from|kutoka(?: kwa)?|kwenda(?: kwa)?|to)|received from"
_PARTY = rf"(?:{_PAID}|{_RECEIVED})"
_GREETING = (
    r"hello+|hallo|hey+|dear|greetings|good (?:morning|afternoon|evening|day)|hujambo"
    r"|shikamoo|mpendwa|my name is|my names are|jina langu ni|(?:ni)?naitwa"
)
_OPENING_GREETING = r"hi|helo|jambo|habari(?: yako| [yz]a (?:asubuhi|mchana|jioni|leo))?"
_COURTESY = (
    r"morning|afternoon|evening|sorry|apologies|thanks|thank you|congratulations|regards|noted"
    r"|(?:you(?:'re| are) )?(?:most )?welcome"
    r"|(?:pole|ah?sante|karibu|hongera)(?: sana)?|samahani|niaje|sasa|mambo|vipi|salamu|halo"
)
_APOLOGY = (
    r"(?:thanks|thank you|sorry|apologies|apologi[sz]e) (?:for|about)|(?:pole|asante) kwa|glad to"
)


def _after(cue: str, personal_part: Callable[[Match], str], trigger: str = "") -> Rule:
    return Rule(
        "name",
        trigger or rf"(?:^|[^A-Za-z])(?i-u:{cue})[,\s]",
        rf"\b(?i:(?:{cue})(?: ?,\s{{0,3}}|\s{{1,3}}){_TITLE}{{0,2}}+){_WORDS}",
        personal_part,
    )


# These words are so frequent that the trigger looks for the capital or the sentence opening too.
_COURTESY_TRIGGER = (
    rf"(?i-u:{_COURTESY})[,\s]+(?i-u:{_TITLE})*[A-Z]|(?:^|[.!?>\n]|@user) *(?i-u:{_COURTESY})[,\s]"
)

RULES = (
    Rule(
        "name",
        rf"(?i-u:{_PARTY})\s+[A-Za-z<]",
        rf"(?i:{_PARTY})\s{{1,8}}(?:<phone>[ -]{{1,3}})?{_WORDS}",
        _party,
    ),
    _after(_GREETING, _greeted),
    _after(_OPENING_GREETING, _greeted_at_opening),
    _after(_COURTESY, _addressed, _COURTESY_TRIGGER),
    Rule(
        "name",
        rf"(?i-u:{_APOLOGY}) ",
        rf"\b(?i:{_APOLOGY})(?: {_WORD}){{1,5}}?,? (?P<value>{_WORD})"
        r"(?=[.!]|, (?i:we|kindly|please)|$)",
        _closing,
    ),
    _after(r"(?:ma)?jina(?: lake| ni)?:?|names?:", _introduced),
    Rule("name", "<mpesa>", rf"\b(?=[A-Z]){_WORDS}", _known),
    Rule("name", "<phone>", rf"<phone>[ (:,-]{{1,3}}(?i:{_TITLE})?{_WORDS}", _known),
    Rule("name", "<phone>", rf"\b{_WORDS}(?=[ (:,-]{{1,3}}<phone>)", _known_up_to_phone),
)
