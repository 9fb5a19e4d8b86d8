"""What a column's values show that it holds, whatever its header says."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal

from mavuno.text.cells import NO_ANSWER
from mavuno.text.names.lookup import is_known_name, is_listed_name, is_strange

Content = Literal[
    "empty", "contact", "number", "time", "link", "structured", "code", "name", "place",
    "choices", "words", "sentences",
]  # fmt: skip
Counts = Mapping[str, int]  # how many rows hold each value

_DAY = r"[0-9]{1,4}[/.-][0-9]{1,2}[/.-][0-9]{1,4}"
_NAMED_DAY = r"(?:\w{3,9},? )?(?:[A-Za-z]{3,9} [0-9]{1,2}|[0-9]{1,2} [A-Za-z]{3,9})(?:,? [0-9]{4})?"
_CLOCK = r"[0-9]{1,2}[:.][0-9]{2}"
_SHAPES: dict[Content, re.Pattern[str]] = {
    "contact": re.compile(
        r"(?:\+|254|0)[0-9][0-9 ()-]{7,14}$|[^@\s]+@[^@\s]+\.\w+$|(?:[0-9]{1,3}\.){3}[0-9]{1,3}$"
        r"|-?[0-9]{1,2}\.[0-9]{3,},? -?[0-9]{1,3}\.[0-9]{3,}"
    ),
    "number": re.compile(r"[-+]?[0-9.][0-9.,]*(?:[eE][-+]?[0-9]+)?%?$"),
    "time": re.compile(rf"(?:(?:{_DAY}|{_NAMED_DAY})[T, ·]+)?{_CLOCK}.{{0,22}}$|{_DAY}$"),
    "link": re.compile(r"https?://\S+$"),
    "structured": re.compile(r"(?s)\[.*\]$|\{.*\}$|<\w.*>$"),
    "code": re.compile(r"\S*[0-9_]\S*$"),
    "place": re.compile(
        r"(?i:(?:opposite|behind|next to|near|along|karibu na|nyuma ya|mkabala)\b"
        r"|.*(?:\b(?:plot|house|hse|box|flat|block) ?(?:no\.? ?)?[0-9]|, (?:behind|opposite|near)))"
        r"|.{0,30}\b[A-Z]\w+ (?:Road|Rd|Street|Estate|[Vv]illage|Avenue|Lane)(?:,|\.?$)"
    ),
}
# A line of a chat, a server's log, XML, JSON or a table that nobody split into its fields.
LOG_LINE = (
    rf"^\W{{0,3}}(?:(?:{_DAY}|{_NAMED_DAY})[T,\s-]+(?:at )?{_CLOCK}|{_CLOCK}\S*(?:\s\S+)?,\s{_DAY})"
    rf"|^\[{_CLOCK}[^\]]{{0,9}}\]\s|^{_CLOCK}\S*\s(?:<[^<>]+>|- [^:]{{1,40}}:)"
    rf"|^[^\[\n]{{1,60}}[\[(](?:{_DAY}|{_NAMED_DAY})[,\s]+(?:at )?{_CLOCK}"
    r"""|^<[\w?]+ [\w:-]+=["']|^[\[{\s]*(?:"\w+"|'\w+') ?: ?["'\[{0-9]"""
    rf"|[\t|;,]{_DAY}[T ]{_CLOCK}[^\t|;,]{{0,16}}[\t|;,]"
)

_MISSING = re.compile(
    rf"(?i){'|'.join(NO_ANSWER)}|n\.? ?a\.?|[-._?]+"
    r"|(?:-[0-9]{1,4}|9{1,3}[789]|8{2,4}|7{2,4})(?:\.0+)?"
    r"|-?[0-9]+ - (?:missing|refused.*|not applicable|don.t know.*|no answer|not asked.*)"
)
_LABELLED_CODE = re.compile(r"-?[0-9]+ - \S")
_CODED_OPTION = re.compile(r"_|^[A-Z]?[0-9]+$")
_NOTHING_TO_SAY = re.compile(r"(?i)(?:no(?:ne|pe|thing| comments?)?|nil|hakuna|sijui|hapana)\.?")
_RATING = re.compile(
    r"(?i)\b(?:(?:dis)?agree|(?:dis|un)?satisfied|(?:un)?likely|neutral|never|sometimes|rarely)$"
    r"|^(?:yes|no|ndiy?o|hapana|true|false|maybe)$"
)
_JOINERS = {"and", "na", "wa", "bin", "ole", "arap", "mr", "mrs", "ms", "dr", "mama", "baba"}
_MOST_OPTIONS = 15


def is_missing(value: str) -> bool:
    """Whether a cell holds a code for "no answer", such as NA or -99, in place of words."""
    return _MISSING.fullmatch(value) is not None


def is_address(value: str) -> bool:
    return _SHAPES["place"].match(value) is not None


def mentions_name(value: str) -> bool:
    return any(word[0].isupper() and is_known_name(word) for word in _words(value))


def _words(value: str) -> list[str]:
    return re.findall(r"[^\W\d_]+(?:['’][^\W\d_]+)?", value[:1000])


def _could_be_names(value: str) -> bool:
    words = [word for word in _words(value) if word.lower() not in _JOINERS and len(word) > 1]
    named = [is_listed_name(word) or is_strange(word) for word in words]
    if all(word.istitle() for word in words):
        return any(named) and sum(named) >= len(words) / 2
    return len(words) <= 4 and all(named)


def _share(counts: Counts, holds: Callable[[str], object]) -> float:
    return sum(bool(holds(value)) for value in counts) / len(counts)


def _are_names(counts: Counts) -> bool:
    if _share(counts, _could_be_names) < 0.6:
        return False
    full = _share(counts, lambda value: value.istitle() and " " in value)
    return full >= 0.8 or _share(counts, lambda value: mentions_name(value.title())) >= 0.25


def _are_ticks(counts: Counts) -> bool:
    """Whether each value lists options that other values list too."""
    for separator in (r"\s*[,;|]\s*", " "):
        lists = [re.split(separator, value) for value in counts]
        options = Counter(option for listed in lists for option in set(listed))
        if separator == " " and not (
            all(value.islower() for value in counts) and len(options) <= _MOST_OPTIONS
        ):
            coded = sum(n for option, n in options.items() if _CODED_OPTION.search(option))
            return coded >= 0.4 * options.total()
        shared = [all(options[option] > 1 for option in listed) for listed in lists]
        if sum(shared) >= 0.6 * len(lists):
            return True
    return False


def _are_choices(counts: Counts) -> bool:
    """People who type rarely write the same thing, unless it is "none"."""
    if _share(counts, _LABELLED_CODE.match) >= 0.8 or _share(counts, _RATING.search) >= 0.6:
        return True
    said = {value: n for value, n in counts.items() if not _NOTHING_TO_SAY.fullmatch(value)}
    if not said or _are_ticks(said):
        return True
    if sum(len(_words(value)) >= 5 for value in said) > _MOST_OPTIONS:
        repeated = sorted(said.values())[-_MOST_OPTIONS // 2 :]
        return sum(repeated) > 0.75 * sum(said.values())
    return sum(n for n in said.values() if n == 1) < 0.4 * sum(said.values())


def content_of(counts: Counts) -> Content:
    """What most of a column's distinct values are. Codes for "no answer" do not count."""
    counts = {value: n for value, n in counts.items() if not is_missing(value)}
    if not counts:
        return "empty"
    for content, shape in _SHAPES.items():
        if _share(counts, shape.match) > (0.5 if content in ("contact", "place") else 0.7):
            return content
    if _share(counts, _LABELLED_CODE.match) < 0.8 and _are_names(counts):
        return "name"
    if _are_choices(counts):
        return "choices"
    return "sentences" if _share(counts, lambda value: len(_words(value)) >= 4) >= 0.3 else "words"
