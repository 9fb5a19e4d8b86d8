"""Reads a survey's exports and waves into one frame of the people who consented."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import polars as pl

from mavuno.collect.answers import is_among
from mavuno.collect.consent import USUAL_CONSENT, consenting
from mavuno.collect.minors import held_back
from mavuno.collect.private_values import private_columns
from mavuno.collect.profiles import profile_columns
from mavuno.collect.source_log import SourceLog
from mavuno.errors import InputError
from mavuno.io.files.dates import DateReader
from mavuno.io.files.headers import find_column, first_column, header_key, require_column
from mavuno.io.files.ids import exact_or_null
from mavuno.io.files.log import FileLog
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.rows import Rows
from mavuno.io.files.tables import joined, stream_rows
from mavuno.io.files.xlsform import Form
from mavuno.recipe.sources import Source
from mavuno.recipe.sources_survey import Survey
from mavuno.runtime.schemas import ATTRIBUTE
from mavuno.text.column_headers import private_kind

_ROLES = {
    "respondent": "respondent_id respondent response_id participant_id resp_id user_id _uuid "
    "case_id id",
    "duration": "duration_in_seconds duration_seconds duration_in_minutes duration_minutes "
    "duration_min duration survey_duration interview_duration",
    "created_at": "recorded_date _submission_time submission_date survey_date completed_at "
    "end_date date timestamp tarehe",
}
_DEMOGRAPHICS = {
    "age": "age age_years birth_age age_group umri",
    "gender": "gender sex jinsia",
    "tribe": "tribe ethnicity ethnic_group kabila",
    "education": "education education_level elimu",
    "income": "income household_income mapato",
    "adm1": "adm1 admin1 county kaunti province",
    "adm2": "adm2 admin2 sub_county constituency district",
}
USUAL_ROLES = {role: names.split() for role, names in _ROLES.items()}
USUAL_DEMOGRAPHICS = {name: names.split() for name, names in _DEMOGRAPHICS.items()}
KNOWN_HEADERS = [*USUAL_CONSENT, *chain(*USUAL_ROLES.values(), *USUAL_DEMOGRAPHICS.values())]

# Other columns of ids, for when none of the usual ones is unique, and for `init` to propose.
FURTHER_IDS = (
    "person_id",
    "id_person",
    "KEY",
    "instance_id",
    "meta_instance_id",
    "resp_no",
    "_id",
    "X_uuid",
    "submission_id",
)
_NAMES_A_PERSON = re.compile("^resp(?!onse)|participant")
_UNIQUE_SHARE = 0.9  # a few people send the form twice

_SENTENCE = r"(?:\p{L}\S*\s+){5}\p{L}"
_TRIAL_RUNS = ("preview", "test")  # Qualtrics's DistributionChannel


@dataclass(frozen=True)
class Export:
    """Two frames with a row a response: what is known of the person, and the recipe's columns."""

    people: pl.DataFrame  # file, line, respondent, created_at, minutes, attributes, fingerprints
    cells: pl.DataFrame
    consent_asked: bool
    without_consent: int
    minors: int


def usual_column(columns: Collection[str], names: Sequence[str]) -> str | None:
    """As `first_column`, also behind a question number or a group: `D2-Gender`, `profile/age`."""
    # A column under another column is an option of a multiple choice.
    own = [c for c in columns if c[: max(c.rfind("/"), c.rfind("."), 0)] not in columns]
    short = {column: _without_prefix(column) for column in own}
    found = first_column(list(short.values()), names)
    behind = next((column for column, name in short.items() if name == found), None)
    return first_column(columns, names) or behind


def _without_prefix(header: str) -> str:
    for mark in "/.-_: ":
        prefix, _, name = header.rpartition(mark) if mark in "/." else header.partition(mark)
        if prefix and name and (mark in "/." or any(letter.isdigit() for letter in prefix)):
            return name
    return header


def _tells_people_apart(ids: pl.Series) -> bool:
    ids = exact_or_null(ids).drop_nulls()
    return ids.n_unique() >= min(_UNIQUE_SHARE * len(ids), len(ids) - 1)


def id_column(cells: pl.DataFrame, names: Sequence[str]) -> str | None:
    """The first of these columns that is unique, or that says outright that it names people."""
    for name in names:
        for header in (h for h in cells.columns if header_key(h) == header_key(name)):
            if _tells_people_apart(cells[header]) or _NAMES_A_PERSON.search(header_key(header)):
                return header
    return None


def repeats_people(ids: pl.Series) -> str | None:
    """The doubt, in words, if a column of ids has too few values for a row a person."""
    if _tells_people_apart(ids):
        return None
    distinct = ids.drop_nulls().n_unique()
    return f"{ids.name!r} has only {distinct:,} different values in {ids.count():,} rows"


def _respondent(cells: pl.DataFrame, survey: Survey, log: FileLog) -> str | None:
    if survey.respondent is False:
        return None
    if survey.respondent:
        return require_column(cells.columns, survey.respondent, log.path)
    usual = USUAL_ROLES["respondent"]
    header = id_column(cells, [*usual, *FURTHER_IDS] if first_column(cells.columns, usual) else [])
    if header and (doubt := repeats_people(cells[header])):
        raise InputError(
            f"{log.path}: {doubt}, so it may not be the respondent's id. If rows that share it are "
            f"one person, set `respondent: {header}` under `survey`. If not, name the right "
            "column, or set `respondent: false`."
        )
    return header


def _role(columns: Collection[str], role: str, given: str | None, log: FileLog) -> str | None:
    if given:
        return require_column(columns, given, log.path)
    return usual_column(columns, USUAL_ROLES[role])


def _minutes(rows: Rows, survey: Survey, log: FileLog) -> pl.Series:
    cells, declared = rows.cells, survey.duration
    column = _role(cells.columns, "duration", declared.column if declared else None, log)
    if column is None:
        if not {"start", "end", "_uuid"} <= set(cells.columns):  # KoboToolbox's own names
            return pl.repeat(None, cells.height, dtype=pl.Float64, eager=True)
        start, end = (DateReader(log.path).read(cells[c], rows.lines) for c in ("start", "end"))
        return (end - start).dt.total_seconds() / 60
    unit = declared.unit if declared else None
    in_seconds = unit == "seconds" if unit else "sec" in header_key(column)
    clock = cells[column].str.extract_groups(r"([0-9]+):([0-9]{2}):([0-9]{2})$").struct.unnest()
    hours, minutes, seconds = (part.cast(pl.Float64) for part in clock)
    numbers = parse_numbers(cells[column]) / (60 if in_seconds else 1)
    found = numbers.fill_null(hours * 60 + minutes + seconds / 60)
    unread = cells[column].is_not_null() & found.is_null()
    log.remark("had an unreadable duration, left empty", rows.lines.filter(unread))
    return found


def _fingerprints(cells: pl.DataFrame) -> pl.DataFrame:
    """What identifies a row with no id: its sentences, or all its cells if it has none.

    No recipe setting enters them, and cleaning a coded or demographic column rarely does.
    """
    values = pl.concat_list(pl.all()).list.drop_nulls().list.sort()
    sentences = values.list.filter(pl.element().str.contains(_SENTENCE)).list.join("\x1f")
    everything = values.list.join("\x1f")
    written = pl.when(sentences != "").then(sentences).otherwise(everything)
    return cells.select(written=written, everything=everything)


def _people(rows: Rows, source: Source, survey: Survey, log: FileLog) -> pl.DataFrame:
    cells = rows.cells
    free = [c for c in cells.columns if not find_column(survey.rating_items, c)]
    nothing = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
    respondent = _respondent(cells[free], survey, log)
    ids = exact_or_null(cells[respondent]) if respondent else nothing
    if respondent:
        log.remark("had a missing or ruined respondent id", rows.lines.filter(ids.is_null()))
        again = ids.is_not_null() & ~ids.is_first_distinct()
        log.remark("had an earlier row's respondent id", rows.lines.filter(again))
    wanted = source.columns.get("created_at", "")
    day = None if wanted is None else _role(free, "created_at", wanted, log)
    days = cells[day] if day else nothing
    times = DateReader(log.path, source.dates).read(days, rows.lines)
    unread = days.is_not_null() & times.is_null()
    log.remark("had an unreadable date, left empty", rows.lines.filter(unread))
    headers = {name: usual_column(free, usual) for name, usual in USUAL_DEMOGRAPHICS.items()}
    headers |= {n: h and find_column(cells.columns, h) for n, h in source.attributes.items()}
    return pl.DataFrame(
        {
            "line": rows.lines,
            "respondent": ids,
            "created_at": times,
            "minutes": _minutes(rows, survey, log),
        }
        | {ATTRIBUTE + name: cells[header] for name, header in headers.items() if header}
    ).hstack(_fingerprints(cells))


def _without_subheaders(rows: Rows) -> Rows:
    """SurveyMonkey heads only a question's first column, and names its parts in a second row."""
    parts = rows.cells.row(0) if rows.cells.height else ()
    if not parts or parts[0] or not {"Response", "Open-Ended Response"} & {*parts}:
        return rows
    wording, question = {}, ""
    for position, (header, part) in enumerate(zip(rows.cells.columns, parts, strict=True), start=1):
        question = question if header == f"column {position}" else header
        is_whole = part in (None, "Response", "Open-Ended Response")
        is_detail = not is_whole and private_kind(part)  # as in a block of contact details
        wording[header] = question if is_whole else part if is_detail else f"{question} - {part}"
    return replace(rows, cells=rows.cells[1:], lines=rows.lines[1:], wording=wording)


def read_responses(
    log: FileLog, known: Sequence[str] = (), form: Form | None = None, encoding: str | None = None
) -> Rows:
    rows = joined(stream_rows(log.path, log.sheet, [*KNOWN_HEADERS, *known], encoding))
    rows = _without_subheaders(rows)
    log.headers = rows.cells.columns
    log.count(rows)
    log.refuse_if_mostly_broken()
    rows = form.explain(rows) if form else rows
    if channel := first_column(rows.cells.columns, ["DistributionChannel"]):
        trial = is_among(rows.cells[channel], _TRIAL_RUNS)
        log.remark("left out as previews or tests", rows.lines.filter(trial))
        return rows.filter(~trial)
    return rows


def _refuse_closed(form: Form, survey: Survey) -> None:
    for name, question in survey.questions.items():
        if (asked := form.question(question.column)) and asked.type.startswith("select"):
            raise InputError(
                f"survey.questions.{name}: the form shows that {question.column!r} is a closed "
                f"question ({asked.type}). List only open ones."
            )


def _note_private_values(rows: Rows, source_log: SourceLog, used: Sequence[str]) -> None:
    headers = rows.cells.columns
    given = [*used, *filter(None, source_log.source.attributes.values())]
    found = [usual_column(headers, names) for names in USUAL_DEMOGRAPHICS.values()]
    found += [find_column(headers, name) for name in given]
    kinds = private_columns(profile_columns([rows]).values(), set(filter(None, found)))
    source_log.private.add(rows.cells.to_dict(), kinds)


def _answers(rows: Rows, source_log: SourceLog, log: FileLog, wanted: list[str]) -> pl.DataFrame:
    survey = source_log.source.survey
    assert survey
    headers = {name: find_column(log.headers, name) for name in wanted}
    if not any(headers[question.column] for question in survey.questions.values()):
        require_column(log.headers, next(iter(survey.questions.values())).column, log.path)
    lacking = [name for name in survey.declared_columns if not headers[name]]
    if len(source_log.logs) > 1 and lacking:
        source_log.warn(f"{log.place} lacks {', '.join(lacking)}, which count as unanswered.")
    return pl.DataFrame({name: rows.cells[h] for name, h in headers.items() if h})


def read_export(
    source_log: SourceLog, survey: Survey, extras: Sequence[str], downloads: Path
) -> Export:
    """`extras` are columns that the export may or may not have."""
    source, declared = source_log.source, survey.declared_columns
    wanted = list(dict.fromkeys([*declared, *extras]))
    if form := Form(survey.form) if survey.form else None:
        _refuse_closed(form, survey)
    people, answers, refused, minors = [], [], 0, 0
    asked: list[str] = []
    unasked: list[str] = []
    for index, log in enumerate(source_log.open_logs(downloads)):
        rows = read_responses(log, wanted, form, source.encoding)
        _note_private_values(
            rows, source_log, [*(q.column for q in survey.questions.values()), *extras]
        )
        agreed = consenting(rows, survey.consent, log.path, may_ask=not asked)
        (unasked if agreed is None else asked).append(log.place)
        if agreed is not None:
            rows, refused = rows.filter(agreed), refused + int((~agreed).sum())
        wave = _people(rows, source, survey, log).with_columns(file=index)
        young = held_back(source, rows, wave["created_at"], log)
        minors += int(young.sum())
        people.append(wave.filter(~young))
        answers.append(_answers(rows.filter(~young), source_log, log, wanted))
    if asked and unasked:
        raise InputError(
            f"{asked[0]} has a question on consent, and none was found in {unasked[0]}. Give that "
            "column the same header there, or make that wave a source of its own."
        )
    for name in [*declared, *filter(None, source.attributes.values())]:
        require_column(source_log.headers, name, source_log.logs[0].path)
    everyone, cells = pl.concat(people, how="diagonal"), pl.concat(answers, how="diagonal")
    return Export(everyone, cells, bool(asked), refused, minors)
