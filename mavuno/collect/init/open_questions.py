"""Tells a survey's open questions from closed ones, and from words about people."""

import re
from pathlib import Path
from typing import Any, Literal

from mavuno.collect.init.proposal import Answer, Choice, Proposal, key_for
from mavuno.collect.profiles import Profile
from mavuno.errors import InputError
from mavuno.io.files.xlsform import Form
from mavuno.text.column_headers import asks_openly, header_words, without_numbering
from mavuno.text.column_values import mentions_name

_Openness = Literal["open", "doubtful", "write-in", "private"]

_WRITE_IN = re.compile(
    r"(?<![a-z])(?:oth(?:ers?)?|specify|verbatim|[0-9]+ text)(?: [0-9]+)?$|\bif other\b"
    r"|\bothers? (?:please )?(?:specify|describe|explain|state)|ingine (?:\w+ )?(?:taja|eleza)"
)
_DOUBTS = {
    "doubtful": "Are {!r} respondents' own answers, and not notes about people?",
    "write-in": "{!r} adds to a closed question. Do its answers belong in the dataset?",
}
_FEWEST_ANSWERS = 3  # fewer do not show what kind of column it is
_MOST_OFFERED = 10


def _verdict(profile: Profile, form: Form | None, has_enumerators: bool) -> _Openness:
    said = (profile.header, profile.wording)
    asked = form.question(profile.header) if form else None
    if profile.header.startswith("_") or (asked and asked.type != "text"):
        return "private"
    # "Other (specify)" mostly holds a language, a tribe or a job, which describe the person.
    is_write_in = any(_WRITE_IN.search(header_words(header)) for header in said)
    if profile.content != "sentences":
        typed = profile.content == "words" or (asked and profile.content == "choices")
        typed = typed and len(profile.answers) >= _FEWEST_ANSWERS
        return "open" if typed and asks_openly(*said) and not is_write_in else "private"
    if is_write_in and not (asks_openly(*said) or _are_mostly_long(profile)):
        return "private"
    if sum(profile.answers.values()) < _FEWEST_ANSWERS and (is_write_in or not asks_openly(*said)):
        return "private"
    names = sum(map(mentions_name, profile.answers)) > len(profile.answers) / 2
    by_staff = has_enumerators and re.fullmatch(
        r"(?:\w+ )?comments?", without_numbering(profile.wording or profile.header)
    )
    return "doubtful" if names or by_staff else "write-in" if is_write_in else "open"


def _are_mostly_long(profile: Profile) -> bool:
    return sum(len(value.split()) >= 5 for value in profile.answers) > len(profile.answers) / 2


def _is_typed_in_brief(profile: Profile) -> bool:
    """One-word answers by SMS repeat as options do, but in small letters and with no codes."""
    values = profile.answers
    plain = all(value.islower() and "_" not in value for value in values)
    return plain and len(values) > _MOST_OFFERED and asks_openly(profile.header, profile.wording)


def _question(profile: Profile) -> Any:
    wording = " ".join(re.sub(r"<[^<>]*>", " ", profile.wording).split())
    prompt = wording or (profile.header if "?" in profile.header else "")
    return {"column": profile.header, "prompt": prompt} if prompt else profile.header


def add_questions(proposal: Proposal, form: Form | None, path: Path) -> dict[str, Any]:
    """The recipe's `survey.questions`."""
    headers = proposal.profiles.keys()
    has_enumerators = any(re.search("(?i)enum|interviewer|device_?id", h) for h in headers)
    parents = {header.rpartition("/")[0] for header in headers}  # of a multiple choice's options
    free = [profile for profile in proposal.free if profile.header not in parents]
    verdicts = [(profile, _verdict(profile, form, has_enumerators)) for profile in free]
    if not any(verdict == "open" for _, verdict in verdicts) and not form:
        verdicts = [(p, "open" if _is_typed_in_brief(p) else verdict) for p, verdict in verdicts]
    questions: dict[str, Any] = {}
    texts = [pair for pair in verdicts if pair[1] != "private"]
    for profile, verdict in texts:
        name, question = key_for(profile.header, questions, drop="text"), _question(profile)
        questions[name], proposal.used[profile.header] = question, "an open question"
        if verdict in _DOUBTS:
            options = {"Yes, release them": question, "No, keep them private": Answer.LEAVE_OUT}
            questions[name] = Choice(_DOUBTS[verdict].format(profile.header), options, question)
            proposal.used[profile.header] = "your choice: an open question, or private"
    if questions:
        return questions
    typed = [p for p in free if p.content in ("words", "sentences") and p.header[0] != "_"]
    if not typed:
        raise InputError(
            f"{path} is a survey with no open question: no column holds answers in people's own "
            "words. Mavuno makes datasets of text. If it is wrong about a column, name that one "
            "with --text-column."
        )
    typed.sort(key=lambda profile: -len(profile.answers))
    options = {profile.header: _question(profile) for profile in typed[:_MOST_OFFERED]}
    asked = f"No column of {path.name} is plainly an open question. Which one is?"
    return {"answer": Choice(asked, options, Answer.NEEDED)}
