"""The roles of the columns of a survey export."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.collect import exports
from mavuno.collect.answers import without_missing
from mavuno.collect.consent import consent_candidates, consent_columns, consenting
from mavuno.collect.init.label_roles import add_tasks
from mavuno.collect.init.open_questions import add_questions
from mavuno.collect.init.proposal import Answer, Choice, Proposal, key_for
from mavuno.collect.minors import AGE_HEADER, age_headers, coded_age
from mavuno.collect.profiles import profile_columns
from mavuno.errors import InputError
from mavuno.io.files.dates import DateReader
from mavuno.io.files.log import FileLog
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.rows import Rows
from mavuno.io.files.tables import joined
from mavuno.io.files.xlsform import Form, form_beside
from mavuno.recipe.sources_survey import ELSEWHERE, Consent
from mavuno.text.column_headers import without_numbering

_OWN = r"(?:what is |please \w+ |select )?(?:the |your |resp\w* (?:s )?|participant )?"
_THEIRS = r"(?: of (?:the )?respondent)?"
_DEMOGRAPHICS = {
    "age": AGE_HEADER.pattern,
    "gender": rf"{_OWN}(?:gender|sex)(?: identity)?{_THEIRS}"
    r"|(?:what|which) gender .*|jinsia yako.*",
    "tribe": rf"{_OWN}(?:tribe|ethnicity|ethnic (?:group|community).*){_THEIRS}|kabila lako.*",
    "education": rf"{_OWN}(?:highest )?(?:level of education|education(?: level)?){_THEIRS}",
    "income": rf"{_OWN}(?:monthly |household )*income",
    "adm1": rf"{_OWN}county(?: of residence)?|(?:in )?(?:which|what) county (?:do|are) you .*"
    r"|province or region",
}
# A column called `education` may as well ask whether a household can pay for it.
_ANSWERED_WITH = {
    "gender": r"male|man|mume|mke|kike|^[mf]$|^[0-9]+$",
    "education": r"prim|second|college|univ|school|degree|grad|diploma|bachelor|msingi|sekondari"
    r"|chuo|^[0-9]+$",
}
_DESIGN = {
    "weight": r"(?:sampl\w+ |survey |final |design |p|within ?)?(?:weights?|wt|wgt)(?: hh)?",
    "stratum": r"strat(?:um|a)(?: id)?",
    "cluster": r"(?:psu|cluster|enumeration area)(?: id| no| number)?|ea (?:id|code)",
}
_USUAL_MEAN_WEIGHT = (0.5, 2)
_MOST_ANSWERS = 6


def demographics(headers: Collection[str], wording: Mapping[str, str]) -> dict[str, str]:
    """Each demographic with its column, by the header or by the question's wording."""
    found = {
        n: exports.usual_column(headers, usual) for n, usual in exports.USUAL_DEMOGRAPHICS.items()
    }
    for name, pattern in _DEMOGRAPHICS.items():
        found[name] = found[name] or next(iter(_asking(pattern, headers, wording)), None)
    return {name: header for name, header in found.items() if header}


def _asking(pattern: str, headers: Collection[str], wording: Mapping[str, str]) -> list[str]:
    return [
        header
        for header in headers
        if any(
            re.fullmatch(pattern, without_numbering(h)) for h in (header, wording.get(header, ""))
        )
    ]


def _add_demographics(proposal: Proposal, rows: Rows) -> None:
    answered = [column.name for column in rows.cells if column.count()]
    for name, header in demographics(answered, rows.wording).items():
        fits = rows.cells[header].str.contains(f"(?i){_ANSWERED_WITH.get(name, '')}").any()
        proposal.source.setdefault("attributes", {})[name] = header if fits else None
        proposal.used |= {header: f"the demographic {name}"} if fits else {}


def ask_for_minors(proposal: Proposal, rows: Rows) -> None:
    header = coded_age(rows, proposal.source.get("attributes", {}).get("age"))
    if not header:
        return
    codes = without_missing(rows.cells[header], ()).drop_nulls().unique().sort().to_list()
    lists = [codes[:1], codes[1:2], codes[:2], codes[:3]]
    options = {" and ".join(young): {header: young} for young in lists if young}
    options["None, since everyone is an adult"] = {header: []}
    question = f"Which answers to {header[:100]!r} could an under-18 have given?"
    proposal.source["minors"] = Choice(question, options, "release")


def _accepting(rows: Rows, header: str, path: Path) -> dict[str, Any]:
    """The ways in which a column could give consent: as it reads, or by one of its answers."""
    asked = f"{header} {rows.wording.get(header, '')}".strip()[:120]
    with suppress(InputError):
        consenting(rows, Consent(column=header), path, may_ask=False)
        return {f"A yes to: {asked}": header}
    answers = rows.cells[header].drop_nulls().unique().sort().head(_MOST_ANSWERS)
    return {f"{a[:60]!r} to: {asked}": {"column": header, "accept": [a]} for a in answers}


def _consent(proposal: Proposal, rows: Rows, path: Path) -> tuple[Any, Rows]:
    """The recipe's `consent`, and the rows of those who gave it."""
    plain = consent_columns(rows)
    options = {
        said: value
        for header in plain or consent_candidates(rows)
        for said, value in _accepting(rows, header, path).items()
    }
    if len(plain) == 1 and list(options.values()) == plain:
        proposal.used[plain[0]] = "consent"
        agreed = consenting(rows, Consent(column=plain[0]), path, may_ask=False)
        return plain[0], rows if agreed is None else rows.filter(agreed)
    proposal.used |= dict.fromkeys(plain, "your choice: consent, or private")
    if not (plain and options):  # where people were asked, some may have refused
        options["Consent was taken outside this file"] = ELSEWHERE
    return Choice("What shows that a respondent consented?", options, ELSEWHERE), rows


def _respondent(proposal: Proposal, rows: Rows) -> dict[str, Any]:
    header = exports.id_column(
        rows.cells, [*exports.USUAL_ROLES["respondent"], *exports.FURTHER_IDS]
    )
    if not header:
        return {}
    proposal.used[header] = "private: the respondent's id"
    if doubt := exports.repeats_people(rows.cells[header]):
        options = {"Yes": header, "No, each row is a person": False}
        return {
            "respondent": Choice(f"{doubt}. Are rows that share it one person?", options, False)
        }
    return {"respondent": header}


def _design(proposal: Proposal, rows: Rows) -> dict[str, Any]:
    design: dict[str, Any] = {}
    for key, pattern in _DESIGN.items():
        found = [
            h for h in _asking(pattern, rows.cells.columns, {}) if not rows.cells[h].has_nulls()
        ]
        if key == "weight":
            found = [header for header in found if _are_weights(rows.cells[header])]
        if found:
            options = {header: header for header in found} | {"None": Answer.LEAVE_OUT}
            design[key] = Choice(f"Which is the {key}?", options) if found[1:] else found[0]
            proposal.used |= dict.fromkeys(found, f"private: the sampling {key}")
    return design


def _are_weights(cells: pl.Series) -> bool:
    """A column called just `weight` may be in kilograms, unless its mean is near 1."""
    numbers = parse_numbers(cells)
    if numbers.is_empty() or numbers.has_nulls() or (numbers < 0).any():
        return False
    lowest, highest = _USUAL_MEAN_WEIGHT
    is_named = without_numbering(cells.name) not in ("weight", "weights", "wt")
    return is_named or lowest <= numbers.sum() / len(numbers) <= highest


def _times(proposal: Proposal, rows: Rows, path: Path) -> dict[str, Any]:
    duration, day = (
        exports.usual_column(rows.cells.columns, exports.USUAL_ROLES[role])
        for role in ("duration", "created_at")
    )
    try:
        if day:
            DateReader(path).read(rows.cells[day], rows.lines)
    except InputError:  # little rests on a survey's dates, so nobody is asked for their order
        proposal.source["columns"] = {"created_at": None}
    proposal.used |= {duration: "private: the time taken"} if duration else {}
    return {"duration": duration} if duration else {}


def _scales(proposal: Proposal) -> dict[str, dict[str, Any]]:
    """Runs of numbered columns that hold small whole numbers."""
    groups: dict[str, dict[str, list[int]]] = {}
    for profile in proposal.free:
        stem = profile.header.rstrip("0123456789")
        if stem not in ("", profile.header) and "/" not in stem and profile.answers:
            numbers = parse_numbers(pl.Series(list(profile.answers)))
            if set(numbers) <= set(range(11)):
                groups.setdefault(stem, {})[profile.header] = numbers.cast(pl.Int64).to_list()
    scales: dict[str, dict[str, Any]] = {}
    for stem, items in groups.items():
        seen = sorted({number for numbers in items.values() for number in numbers})
        if len(items) >= 3 and len(seen) > 1:
            scales[key_for(stem, scales)] = {"items": list(items), "range": [seen[0], seen[-1]]}
    return scales


def propose_survey(files: Sequence[Path], text: str | None, encoding: str | None) -> Proposal:
    logs = FileLog.of_files(files)
    rows = joined(exports.read_responses(log, encoding=encoding) for log in logs)
    form_file = form_beside(files[0], rows.cells.columns)
    form = Form(form_file) if form_file else None
    rows = form.explain(rows) if form else rows
    proposal = Proposal(profile_columns([rows]), kind="a survey", rows=rows.cells.height)
    proposal.remarks = [message for log in logs for message in log.messages()]
    consent, agreed = _consent(proposal, rows, files[0])
    # Each wave may number its respondents afresh, so an id is judged within one file.
    first = replace(rows, cells=rows.cells.head(logs[0].rows))
    survey: dict[str, Any] = {"form": form_file} if form_file else {}
    survey |= _respondent(proposal, first) | {"consent": consent}
    survey |= _times(proposal, rows, files[0]) | _design(proposal, agreed)
    ages = age_headers(rows.cells.columns, rows.wording)
    proposal.used |= dict.fromkeys(ages, "private: shows who is under 18")
    _add_demographics(proposal, rows)
    ask_for_minors(proposal, rows)
    proposal.source["survey"] = survey
    add_tasks(
        proposal,
        lambda headers: (
            rows.cells[headers].unpivot().drop_nulls().with_columns(official_split=None)
        ),
        is_plain=False,
    )
    survey["questions"] = {"text": text} if text else add_questions(proposal, form, files[0])
    for name, task in proposal.tasks.items():
        task |= {"question": name} if name in survey["questions"] else {}
    proposal.scales = _scales(proposal)
    return proposal
