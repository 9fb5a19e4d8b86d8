"""The name of a person who is greeted, thanked or introduced."""

import re
from collections.abc import Callable

from mavuno.text.redaction.name_words import (
    WORD,
    WORDS,
    first_word,
    is_capitalised_name,
    is_full_name,
    is_known_name,
    is_likely_name,
    is_listed_word,
    is_ordinary,
    is_strange,
    known_name,
    leading_name,
)
from mavuno.text.redaction.rule import Match, Rule, following, preceding

TITLE = (
    r"(?:(?:mr|mrs|ms|miss|dr|prof|eng|hon|mhe|dk|dkt|bw|bi|bwana|ndugu|dada|kaka|mzee|mama|baba"
    r"|madam|sir|bro|siz|dear|there|mpendwa|mteja|anko|uncle|aunty|coach|pastor|pst|rev|mwl)"
    r"(?:\. ?| ))"
)
_CARE_OPENERS = ("kindly", "please", "sorry", "apologies", "we", "tafadhali", "pole")
_EMOJI = r"\u2600-\u27bf\ufe0f\U0001f300-\U0001faff"
_SETS_OFF = re.compile(rf"[,.!?]| ?[{_EMOJI}]| [-–] ")
_SENTENCE_END = re.compile(r"(?:^|[.!?:\n>\"“]|@\w++)\W*+$")
_OPENERS = ("Hope", "Will", "May", "April")  # "Hi Hope," but "Hi Hope you are well"
# What follows one of these is a place or a thing, and not the person who is spoken to.
_GOVERNED = re.compile(
    r"(?i)\b(?:in|at|to|of|on|from|with|for|about|by|and|the|a|an|your|our|my|via|kwa|[ywlz]a|cha"
    r"|na|ni|katika|is|\w+ing|ku\w+) $"
)


def _stands_alone(match: Match) -> bool:
    """Whether punctuation or an emoji sets off one or two words, as in "hi denno, ..."."""
    words, after = match["value"].split(), following(match)
    is_last = not after and len(words) == 1 and is_likely_name(words[0])
    return len(words) <= 2 and (is_last or _SETS_OFF.match(after) is not None)


def _opens_sentence(match: Match) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()]
    return _SENTENCE_END.search(before) is not None


def _greeted(match: Match) -> str:
    """After "Hello" or "Dear", any word is a name unless it is an ordinary one."""
    word = first_word(match)
    is_set_off = _opens_sentence(match) and _stands_alone(match)
    if len(word) == 1:  # an initial
        could_be_name = word.isupper() and re.match(r"\w\. [A-Z][a-z]", match["value"]) is not None
    elif word.islower() or match[0].isupper():  # the case tells nothing
        words = match["value"].split()
        could_be_name = is_set_off and not any(map(is_ordinary, words))
        if _opens_sentence(match) and len(words) > 1:
            is_asked = words[1].lower() in _CARE_OPENERS and not is_ordinary(word)
            could_be_name |= is_asked or is_strange(word)
    elif is_set_off and match["value"] == word:
        could_be_name = word in _OPENERS or not is_listed_word(word)
    else:
        could_be_name = is_capitalised_name(word)
    return leading_name(match, first_is_name=could_be_name or is_known_name(word))


def _greeted_at_opening(match: Match) -> str:
    """Inside a sentence, "habari" is news, "jambo" a matter and "hi" a short "hii"."""
    if _opens_sentence(match) or match[0].startswith("Hi"):
        return _greeted(match)
    return known_name(match) if match[0].lower().startswith("hi") else ""


def _addressed(match: Match) -> str:
    """After "Pole" or "Thanks", which precede all sorts of words, a name needs more evidence."""
    word, *rest = match["value"].split()
    if not _opens_sentence(match):
        return "" if word.islower() else known_name(match)
    is_asked = bool(rest) and rest[0].lower() in (*_CARE_OPENERS, "for", "kwa")
    looks_it = is_strange(word) if word.islower() or word.isupper() else is_capitalised_name(word)
    is_name = is_known_name(word) or (looks_it and _stands_alone(match))
    return leading_name(match, first_is_name=is_name or (is_asked and is_strange(word)))


def _likely_at_opening(match: Match) -> str:
    """After a word such as "Okay" or "Hi!", which is as often followed by a new sentence."""
    word = first_word(match)
    is_name = is_known_name(word) or (is_likely_name(word) and _stands_alone(match))
    return leading_name(match, first_is_name=is_name and _opens_sentence(match))


def _closing(match: Match) -> str:
    """The last word of a clause such as "Sorry about that, Denis."."""
    word = match["value"]
    is_known = is_known_name(word)
    if not (is_known or is_strange(word)):
        return ""
    before = preceding(match)
    if not _IN_CARE_SENTENCE.search(before):
        return ""
    previous = before.rsplit(maxsplit=1)[-1] if before.strip() else ""
    stands_out = previous[:1].islower() or previous == "DM"
    is_name = is_known or (stands_out and (word.istitle() or previous.endswith(",")))
    return word if is_name and not _GOVERNED.search(before) else ""


def _called(match: Match) -> str:
    """The first word of "Denis, kindly DM us"."""
    word = first_word(match)
    is_name = is_known_name(word.capitalize()) or is_strange(word)
    return leading_name(match, first_is_name=is_name)


def _labelled(match: Match) -> str:
    word = first_word(match)
    is_name = is_likely_name(word) or is_full_name(match["value"].split())
    is_listed = is_strange(word) and ("<phone>" in preceding(match) or match["value"] == word)
    return leading_name(match, first_is_name=is_name or is_listed)


_GREETING = (
    r"hello+|hallo|hey+|dear|greetings|good ?(?:morning|afternoon|evening|day)|hujambo"
    r"|shikamoo|mpendwa|my name is|my names are|jina langu ni|(?:ni)?naitwa"
)
_OPENING_GREETING = r"hi|helo|jambo|habari(?: yako| gani| [yz]a (?:asubuhi|mchana|jioni|leo))?"
_COURTESY = (
    r"morning|afternoon|evening|sorry|apologies|apologi[sz]e|thanks|thank you|congratulations"
    r"|regards|noted|(?:you(?:'re| are) )?(?:most |always )?welcome(?: back)?"
    r"|anytime|no worries|understood|happy birthday|(?:our|my) pleasure"
    r"|(?:much )?appreciated|(?:tunaomba )?radhi"
    r"|(?:pole|ah?sante|karibu|hongera|shukrani?)(?: sana| tena)?"
    r"|samahani|niaje|sasa|mambo|vipi|salamu|halo"
)
_INTERJECTION = (
    r"hiii+|(?:hi|hello|hey)[.!]|ok(?:ay)?|alright|sure|great|cheers|confirmed|yes|sawa|sema|oya"
    r"|rada|wozza|mambo|niaje|vipi"
)
_APOLOGY = (
    r"(?:thanks|thank you|sorry|apologies|apologi[sz]e) (?:for|about|to)|glad to"
    r"|(?:pole|ah?sante|radhi) kwa"
)
# Marks a sentence of customer care, which may end in the customer's name.
_CARE_SENTENCE = (
    rf"{_APOLOGY}|(?:glad|happy) (?:to|it|that|you|we)"
    r"|we (?:regret|appreciate|value|have|want|will|shall)"
    r"|(?:have|enjoy) (?:a \w+|your) (?:day|evening|night|weekend)|to (?:hear|know)|tafadhali"
    r"|(?:kindly|please) (?:dm|share|confirm|check|bear|advise)|(?:your|via|our) dm"
    r"|sorted|resolved|working now|affected|let us know|get back"
)
_IN_CARE_SENTENCE = re.compile(rf"(?i)\b(?:{_CARE_SENTENCE})\b[^.!?\n]*$")
_CARE_REQUEST = (
    r"kindly|apologies|sorry (?:for|about)|please (?:dm|share|confirm|check|try)|tafadhali"
    r"|you have received|your (?:loan|account|payment|request)|we (?:have responded|apologi[sz]e)"
)
_LABEL = (
    r"(?:ma)?jina(?: lake| la)?(?: ni| inakuja| inatoka| linakuja)?:?|anaitwa"
    r"|(?:names?|beneficiary|sender|receiver|recipient)(?: ?:| -| is)"
    r"|(?:account|acc|by the|his|her) name(?: of| is)?"
    r"|registered (?:under|to|as)"
)
_INTRODUCTION = r"i?'?m|am|mimi ni|this is|agent|(?:spoke|talked) (?:to|with)|served by"
_OPENING = r"(?:^|[.!?>\n]|@user)[ :]{0,4}"


def _after(cue: str, personal_part: Callable[[Match], str], trigger: str = "") -> Rule:
    trigger = trigger or rf"(?-u:\b)(?i-u:{cue})[,\s]"
    gap = rf"(?: ?[,–-]\s{{0,3}}| ?[{_EMOJI}]{{1,4}}[ ,]{{0,2}}|\s{{1,3}}|(?<=:))"
    return Rule(
        "name", trigger, rf"\b(?=[A-Za-z])(?ai:(?:{cue}){gap}{TITLE}{{0,2}}+){WORDS}", personal_part
    )


# These words are so frequent that the trigger looks for the capital or the sentence opening too.
_COURTESY_TRIGGER = (
    rf"(?i-u:\b(?:{_COURTESY}))[,\s]+(?i-u:{TITLE})*[A-Z]"
    rf"|{_OPENING}(?i-u:(?:we )?(?:{_COURTESY}))[,\s]"
)

TRIGGER = (
    rf"(?i-u:\b(?:(?:{_GREETING}|{_OPENING_GREETING}|{_COURTESY})[,\s]|{_CARE_SENTENCE}|{_LABEL})"
    rf"|, ?(?:{_CARE_REQUEST}))|(?i-u:\b(?:{_INTERJECTION}|{_INTRODUCTION})),? [A-Z]"
    r"|Hi[A-Z]|<name>|\^ ?[A-Z][a-z]"
)
"""No rule matches a text without this."""

RULES = (
    _after(_GREETING, _greeted),
    _after(_OPENING_GREETING, _greeted_at_opening),
    _after(rf"(?:we )?(?:{_COURTESY})", _addressed, _COURTESY_TRIGGER),
    _after(_INTERJECTION, _likely_at_opening, rf"{_OPENING}(?i-u:{_INTERJECTION}),? [A-Z]"),
    Rule(
        "name",
        rf"(?i-u:\b(?:{_CARE_SENTENCE}))[^.!?\n]* [A-Z][A-Za-z']+(?:[^ A-Za-z]| [^A-Za-z]| for|$)"
        rf"|(?i-u:{_APOLOGY}) ",
        rf" (?P<value>{WORD})(?=[.!?,]| ?(?:[:;^{_EMOJI}]|$)| for assistance)",
        _closing,
    ),
    Rule(
        "name",
        rf"{_OPENING}[A-Za-z']+(?: [A-Za-z']+)?, ?(?i-u:{_CARE_REQUEST})",
        rf"{_OPENING}(?P<value>{WORD}(?: {WORD})?), ?(?i:{_CARE_REQUEST})",
        _called,
    ),
    _after(_LABEL, _labelled, rf"(?i-u:\b(?:{_LABEL}))[,\s]*[A-Za-z]"),
    _after(_INTRODUCTION, known_name, rf"(?i-u:\b(?:{_INTRODUCTION})) [A-Z]"),
    Rule(
        "name",
        r"(?i-u:\b(?:hi|hello|hey|dear) [a-z]{3,}[0-9_])",  # a user name without its "@"
        r"(?i)\b(?:hi|hello|hey|dear) (?!covid)(?P<value>[a-z]{3,20}[\d_]\w{0,20})[,.!]",
    ),
    Rule("name", r"Hi[A-Z][a-z]", rf"\bHi(?=[A-Z]){WORDS}", known_name),
    Rule("name", "<name> (?:and|na|&) [A-Z]", rf"<name> (?:and|na|&) {WORDS}", known_name),
    Rule("name", r"\^ ?[A-Z][a-z]{2}", r"\^ ?(?P<value>[A-Z][a-z]{2,20})\b"),  # an agent signs
)
