"""Finds the columns that hold labels, and which of them vote on one task."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from mavuno.collect.classes import is_note, missing_codes, rare_classes
from mavuno.collect.column_votes import annotator_column
from mavuno.collect.init.proposal import Answer, Choice, Proposal, key_for
from mavuno.collect.profiles import Profile
from mavuno.io.files.numbers import parse_numbers
from mavuno.tasks import Task
from mavuno.text.cells import NO, NUMBER, YES, folded
from mavuno.text.column_headers import header_words
from mavuno.text.label_presets import PRESETS
from mavuno.votes.values import class_counts

BySplit = Callable[[Sequence[str]], pl.DataFrame]  # columns' distinct `value` and `official_split`

_MOST_CLASSES = 50
_MOST_RATINGS = 12  # more numbers than this are a score
_MOST_CODES = 3  # an unnamed column with more numbers holds stars or counts
_CODED = r"labels?|lebo|sentiments?|annotations?|themes?"
_LABEL = (
    rf"{_CODED}|class|classification|category|emotions?|hisia|topic|target|polarity|stance|intent"
    r"|hate\w*|toxic\w*|offensive|abusive|sarcas\w+|rating|stars|gold"
    r"|(?:annotator|coder|rater) ?\w+"
)
_NO_LABEL = re.compile(
    r"\b(?:counts?|total|num|number|ids?|index|idx|lang|language|verified|source|client|app|type"
    r"|hashtags?|followers|following|views|likes|replies|sensitive|truncated|favorited|retweeted"
    r"|protected|status|column|unnamed|uuid|time|date|platform|subreddit|keyword|query|version|url"
    r"|pred\w*|prob\w*|conf|confidence|logits?|compound|subjectivity|vader|text ?blob|\w*bert\w*"
    r"|model|reason\w*|rationale|agreement)\b"
)
_LLM = re.compile(
    r"(?i)llm|gpt|gemini|claude|llama|mistral|qwen|deepseek|gemma|grok|cursor|copilot"
)
_VOTER = re.compile(
    rf"\b(?:[0-9]{{1,2}}|[a-z]|annotator|coder|rater|human|manual|\w*(?:{_LLM.pattern[4:]})\w*)\b"
)
_USUAL_CLASSES = {
    *(folded(name) for preset in PRESETS.values() for name in (*preset.labels, *preset.aliases)),
    *("hate", "offensive", "abusive", "toxic", "neither", "normal", "spam", "ham", "mixed"),
    *("disgust", "favor", "favour", "against", "none", "other"),
}


def _shape(profile: Profile) -> Task | None:
    """The type of task that a column could be."""
    if profile.content in ("empty", "link", "sentences") and not _class_words(profile):
        return None
    values = pl.Series(list(profile.answers), dtype=pl.String)
    numbers = parse_numbers(values)
    if not numbers.has_nulls() and (len(values) > _MOST_RATINGS or (numbers % 1 != 0).any()):
        return Task(type="continuous")
    if values.str.contains(r"^\{|^<|^\[\s*[\[{]").any():
        return None
    task = Task(type="multi") if values.str.contains(r"^\[.*\]$").all() else Task()
    return task if 0 < len(class_counts(task, profile.answers)) <= _MOST_CLASSES else None


def _class_words(profile: Profile) -> set[str]:
    """Its classes that are words, and so say more than 0 and 1 or yes and no do."""
    keys = {folded(value) for value in profile.answers if not is_note(value)}
    return {key for key in keys if not NUMBER.fullmatch(key)} - {*YES, *NO}


def _has_usual_classes(profile: Profile) -> bool:
    words = _class_words(profile)
    return len(words & _USUAL_CLASSES) >= max(2, 0.6 * len(words))


def _stem(header: str) -> str:
    """`label_1`, `label_2` and `label_gpt4` have one stem."""
    return " ".join(_VOTER.sub("", header_words(header)).split())


def _vote_together(one: Profile, other: Profile) -> bool:
    mine, theirs = _class_words(one), _class_words(other)
    if _stem(one.header) == _stem(other.header):
        return bool(mine & theirs) or not (mine or theirs)
    shared = len(mine & theirs)
    return shared >= 2 and shared >= 0.6 * len(mine | theirs)


def _classes(task: Task, voters: list[Profile], by_split: BySplit) -> dict[str, Any]:
    """The task's `labels`, where the run would stop without them."""
    counts: Counter[str] = Counter()
    for voter in voters:
        counts |= Counter(voter.counts)
    headers = [voter.header for voter in voters]
    codes: list[str] | None = []
    if any(value.startswith(("-", "99")) for value in counts):
        codes = missing_codes(task, " ".join(headers), by_split(headers))
    if codes is None:
        options = {"-1 is a class": [-1, 0, 1], "-1 marks a row with no label": [0, 1]}
        return {"labels": Choice(f"What is -1 in {headers[0]!r}?", options, [-1, 0, 1])}
    classes = class_counts(task, {v: n for v, n in counts.items() if v not in codes})
    labels, rare = sorted(classes), rare_classes(classes)
    if all(folded(label) in _USUAL_CLASSES or NUMBER.fullmatch(label) for label in rare):
        return {"labels": sorted(labels, key=_in_order)} if rare else {}
    if any(map(is_note, rare)):  # the run names its line, and the recipe does not quote it
        return {}
    question = f"Only a row or two of {headers[0]!r} say {', '.join(rare)}. Are these classes?"
    slips = {"Yes": labels, "No, I will correct the file": Answer.LEAVE_OUT}
    return {"labels": Choice(question, slips, labels)}


def _in_order(label: str) -> tuple[float, str]:
    return (float(label.replace(",", ".")) if NUMBER.fullmatch(label) else float("inf"), label)


def _task(voters: list[Profile], by_split: BySplit) -> dict[str, Any]:
    task = _shape(voters[0])
    assert task
    columns = {
        v.header: {"column": v.header} | ({"by": "llm"} if _LLM.search(v.header) else {})
        for v in voters
    }
    settings: dict[str, Any] = {"type": task.type} if task.type != "single" else {}
    settings |= {"annotators": columns} if voters[1:] else columns[voters[0].header]
    return settings if task.type == "continuous" else settings | _classes(task, voters, by_split)


def _groups(labels: list[Profile], others: list[Profile]) -> list[list[Profile]]:
    groups: list[list[Profile]] = []
    for profile in (*labels, *others):
        if group := next((g for g in groups if _vote_together(g[0], profile)), None):
            group.append(profile)
        elif profile in labels:
            groups.append([profile])
    return [group for group in groups if len({v for p in group for v in p.answers}) > 1]


def _is_label(profile: Profile, pattern: str) -> bool:
    words, shape = header_words(profile.header.partition("(")[0]), _shape(profile)
    if len(words.split()) > 4 or not re.search(rf"\b(?:{pattern})\b", words):
        return False
    # A column of fractions that is not called a label is a model's score.
    return bool(shape and shape.type != "continuous") or bool(re.search("label|rating", words))


def _add_flags(proposal: Proposal, columns: list[Profile], is_plain: bool) -> list[Profile]:
    """Three or more columns of 0 and 1 are one multi-label task. Returns the other columns."""
    flags = [
        p
        for p in columns
        if {*map(folded, p.answers)} <= {"0", "1"}
        and not re.match(r"(?:is|has) ", words := header_words(p.header))
        and _stem(p.header) == words
        and not re.search(rf"\b(?:{_CODED}|class)\b", words)
    ]
    named = any(folded(p.header) in _USUAL_CLASSES for p in flags)
    if len(flags) < 3 or not (named or (is_plain and len(flags) == len(columns))):
        return columns
    proposal.tasks["labels"] = {"columns": [p.header for p in flags]}
    proposal.used |= {p.header: "one label of the task labels" for p in flags}
    return [p for p in columns if p not in flags]


def _without_voter_ids(proposal: Proposal, columns: list[Profile]) -> list[Profile]:
    """Beside `label_1`, a column `annotator_1` says who voted, unless it holds the same classes."""

    def number(profile: Profile) -> list[str]:
        return re.findall("[0-9]+", profile.header)

    named = [
        p for p in columns if re.search(r"\b(?:annotator|coder|rater)", header_words(p.header))
    ]
    votes = [p for p in columns if p not in named and _is_label(p, _CODED)]
    ids = [
        p
        for p in named
        if not re.search(rf"\b(?:{_CODED})\b", header_words(p.header))
        and (pairs := [vote for vote in votes if number(vote) == number(p)])
        and not any({*map(folded, p.answers)} & {*map(folded, vote.answers)} for vote in pairs)
    ]
    proposal.used |= {p.header: "private: who voted" for p in ids}
    return [p for p in columns if p not in ids]


def _name_voters(proposal: Proposal, voters: dict[str, Any], unused: list[str]) -> None:
    for voter in voters.values():
        if header := annotator_column(voter["column"], unused):
            voter["annotator_column"], proposal.used[header] = header, "private: who voted"


def add_tasks(proposal: Proposal, by_split: BySplit, *, is_plain: bool) -> None:
    """`is_plain`: no platform wrote the table, so a column of classes may well be labels."""
    is_survey = "survey" in proposal.source
    columns = [
        p
        for h, p in proposal.profiles.items()
        if h not in proposal.used
        and (not p.private or _has_usual_classes(p))
        and not _NO_LABEL.search(header_words(h))
        and _shape(p)
    ]
    columns = _without_voter_ids(proposal, columns)
    columns = columns if is_survey else _add_flags(proposal, columns, is_plain)
    labels = [p for p in columns if _is_label(p, _CODED if is_survey else _LABEL)]
    others = [] if is_survey else [p for p in columns if p not in labels]
    labels += [p for p in others if _has_usual_classes(p)]
    others = [p for p in others if p not in labels and p.content != "number"]
    groups = _groups(labels, others)
    voting = {voter.header for voters in groups for voter in voters}
    unused = [header for header in proposal.profiles if header not in voting]
    for voters in groups:
        stem = _stem(voters[0].header) if voters[1:] else voters[0].header
        name = key_for(stem or "label", proposal.tasks, drop="label")
        proposal.tasks[name] = _task(voters, by_split)
        _name_voters(proposal, proposal.tasks[name].get("annotators", {}), unused)
        role = "a voter on" if voters[1:] else "the labels of"
        proposal.used |= {voter.header: f"{role} the task {name}" for voter in voters}
    if is_plain and not proposal.tasks:
        _offer_task(proposal, columns, by_split)


def _offer_task(proposal: Proposal, columns: list[Profile], by_split: BySplit) -> None:
    """A table's only column of classes is often its labels, under a name that does not say so."""
    repeating = [
        p
        for p in columns
        if max(p.answers.values()) > 2
        and 1 < len(p.answers) <= (_MOST_CODES if p.content == "number" else _MOST_CLASSES)
    ]
    if len(repeating) == 1:
        header, task = repeating[0].header, _task(repeating, by_split)
        task = {key: value for key, value in task.items() if not isinstance(value, Choice)}
        options = {"Yes, release them as a task": task, "No, keep it private": Answer.LEAVE_OUT}
        proposal.tasks[key_for(header, ())] = Choice(f"Does {header!r} hold labels?", options, task)
        proposal.used[header] = "your choice: labels, or private"
