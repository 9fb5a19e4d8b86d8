"""Finds the question on consent, and who said yes. Where that is in doubt, it stops."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from mavuno.collect.answers import is_among, without_missing
from mavuno.errors import InputError
from mavuno.io.files.headers import require_column
from mavuno.io.files.numbers import parse_numbers, without_code
from mavuno.io.files.rows import Rows
from mavuno.recipe.sources_survey import Consent, ConsentStatement
from mavuno.text.cells import NO, YES
from mavuno.text.column_headers import header_words, without_numbering

USUAL_CONSENT = ("consent", "informed_consent", "consented", "opt_in", "idhini", "ridhaa")

_AGREEMENT = (
    *(*YES, "agree", "agreed", "accept", "accepted", "consent", "consented", "ok", "okay"),
    *("given", "granted", "sawa", "nakubali", "ninakubali", "nimekubali"),
)
_AGREES_AT_LENGTH = (
    r"(?i)^(?:(?:yes|ndiy?o|n(?:in|im)?[ae]kubali)\b[ ,.–/(-]+\p{L}"
    r"|i (?:\w+ly |hereby |do )?(?:agree|consent|accept|give|have read|understand|am willing)\b)"
)
_QUALIFIED = r"(?i)\b(but|not?|never|lakini|ila|declin\w+|refus\w+|disagree|si\w*kubali)\b|n['’]t"
_REFUSES = r"(?i)^(no|hapana|i do not|i don['’]t|i decline|disagree|declined?|refused?|sikubali)\b"

_STUDY = r"(?:survey|study|research|interview|questionnaire|assessment|experiment|poll|utafiti)"
_WILLING = r"(?:agreed?s?|accept(?:ed|s)?|willing(?:ness)?|like|happy|want|wish|ready|ok|okay)"
_ASKS = re.compile(
    r"consent|\bassent|ridhaa|idhini|\bopt ?(?:ed )?(?:in|out)\b"
    rf"|\b{_WILLING} (?:\w+ )?(?:to )?(?:take part|participate|continue|proceed|be interviewed"
    rf"|be part|answer|complete|start|begin|take|do)(?:$| (?:\w+ ){{0,4}}(?:{_STUDY}|questions)\b)"
    rf"|\b(?:may|can|shall) (?:i|we) (?:\w+ )?(?:proceed|continue|begin|start|interview you|ask)\b"
    rf"|\bpermission (?:\w+ ){{0,2}}to (?:\w+ ){{0,3}}(?:{_STUDY}|continue|proceed|ask|answers)"
    rf"|\b(?:agree|accept)s? (?:\w+ ){{0,3}}(?:terms|above)\b|\bparticipation is (?:\w+ )?voluntary"
    r"|\b(?:answers|responses|data) (?:\w+ ){0,2}(?:be|being) (?:used|shared|published)"
    rf"|\b(?:will|do) you (?:take part|participate) in (?:this|our) {_STUDY}"
    r"|(?:kubali|tayari|ngependa) (?:kushiriki|kuhojiwa|kuendelea|kujibu)|tuendelee"
    r"|naweza kuendelea|^(?:i agree|permission|ruhusa)$"
)
# Leave to call again or to take a photo is not leave to use the answers.
_FOR_SOMETHING_ELSE = re.compile(
    r"follow ?up|future|another|further|again|contact|record|audio|\baud\b|photo|picture|\bgps"
    r"|newsletter|marketing|\bsex|marriage|\bage of\b"
)
_HINTS = re.compile(r"consent|\b(?:agree|accept|participat|willing|permi)|kubali")
_NEGATED = re.compile(r"withdr[ae]w|refus|declin|revok|\bopt ?(ed )?out|\b(no|not|non) ?consent")
_LONGEST_NAME = 40  # a longer header is a consent form, which mentions withdrawing as a right
_LONGEST_QUESTION = 200  # a longer form also says whom to contact, and what is recorded
_MOST_ANSWERS = 6
_MOST_LISTED = 8
_STATE_IT = "or write `consent: elsewhere` if consent was taken outside this file"
_LIST_THEM = (
    "List the answers that give it, as in `consent: {column: HEADER, accept: [Nakubali]}`, "
    f"{_STATE_IT}."
)


def asks_consent(*headers: str) -> bool:
    """Whether a header or its wording plainly asks for consent to the study as a whole."""
    questions = (header_words(header) for header in headers if len(header) <= _LONGEST_QUESTION)
    if any(map(_FOR_SOMETHING_ELSE.search, questions)):
        return False
    return any(_ASKS.search(without_numbering(header)) for header in headers)


def _agreed(answers: pl.Series) -> pl.Series:
    # The words decide where there are any: in `1 - No`, 1 is only a code.
    words = without_code(answers)
    at_length = words.str.contains(_AGREES_AT_LENGTH) & ~words.str.contains(_QUALIFIED)
    return is_among(words, _AGREEMENT) | at_length.fill_null(False)


def _is_yes_or_no(answers: pl.Series) -> pl.Series:
    refused = is_among(answers, NO) | without_code(answers).str.contains(_REFUSES)
    return _agreed(answers) | refused.fill_null(False)


def _with_few_answers(rows: Rows) -> Iterable[pl.Series]:
    distinct = (column.drop_nulls().unique() for column in rows.cells)
    few = (answers for answers in distinct if len(answers) <= _MOST_ANSWERS)
    return (given for answers in few if len(given := without_missing(answers, ()).drop_nulls()))


def consent_columns(rows: Rows) -> list[str]:
    """The columns that plainly ask for consent. Those that everyone answered alike count once."""
    stated = r"(?i)^(?:yes\W+)?i (?:\w+ ){0,4}(?:consent|agree to (?:take part|participate))\b"
    asking = [
        answers
        for answers in _with_few_answers(rows)
        if asks_consent(answers.name, rows.wording.get(answers.name, ""))
        or (answers.str.contains(stated).any() and asks_consent(" ".join(answers)))
    ]
    usual = [c for c in rows.cells if without_numbering(c.name).replace(" ", "_") in USUAL_CONSENT]
    found = {column.name: column for column in (*usual, *asking)}
    answered = [name for name, answers in found.items() if _is_yes_or_no(answers).any()]
    by_outcome = {tuple(_agreed(rows.cells[name])): name for name in reversed(answered)}
    return sorted(by_outcome.values(), key=answered.index) or list(found)


def consent_candidates(rows: Rows) -> list[str]:
    """Columns of yes and no, any of which might be the question, the likeliest first."""

    likely, others = [], []
    for answers in _with_few_answers(rows):
        asked = header_words(f"{answers.name} {rows.wording.get(answers.name, '')}")
        known = _is_yes_or_no(answers).sum()
        if _HINTS.search(asked) and (known or set(answers) <= {"1", "2"}):
            likely.append(answers.name)
        elif known > max(len(answers) / 2, 1):
            others.append(answers.name)
    return [*likely, *others][:_MOST_LISTED]


def named_column(columns: list[str], path: Path, candidates: Iterable[str] = ()) -> str | None:
    """The one column that plainly asks for consent, or None if no column could be it."""
    if len(columns) > 1:
        raise InputError(
            f"{path} has {len(columns)} questions about consent: {_listed(columns)}. Name the one "
            "that allows the use of the answers, as in `consent: HEADER`."
        )
    if not columns and (listed := _listed(candidates)):
        raise InputError(
            f"{path} has no column that is plainly the question on consent. The candidates are "
            f"{listed}. Name the right one, as in `consent: HEADER` under `survey`, {_STATE_IT}."
        )
    return next(iter(columns), None)


def _listed(headers: Iterable[str]) -> str:
    return ", ".join(repr(header[:100]) for header in headers)


def who_agreed(rows: Rows, consent: Consent, path: Path) -> pl.Series:
    column = require_column(rows.cells.columns, consent.column, path)
    answers = rows.cells[column]
    if consent.accept:
        return is_among(answers, consent.accept)
    asked = header_words(f"{column} {rows.wording.get(column, '')}")
    codes = parse_numbers(answers.filter(~answers.str.contains(r"\p{L}")))
    if (codes == 2).any() or (len(asked) <= _LONGEST_NAME and _NEGATED.search(asked)):
        raise InputError(
            f"{path}: the column {column!r} does not show which answer is consent. {_LIST_THEM}"
        )
    return _agreed(answers)


def consenting(
    rows: Rows, declared: ConsentStatement, path: Path, *, may_ask: bool
) -> pl.Series | None:
    """Which rows of a survey gave consent, or None if the export does not say.

    With `may_ask`, a column that only might be the question stops the run.
    """
    if declared is None:
        columns = consent_columns(rows)
        column = named_column(columns, path, consent_candidates(rows) if may_ask else [])
        declared = Consent(column=column) if column else None
    if not isinstance(declared, Consent):
        return None
    agreed = who_agreed(rows, declared, path)
    if len(agreed) and not agreed.any():
        raise InputError(
            f"{path}: no answer in the column {declared.column!r} reads as consent. {_LIST_THEM}"
        )
    return agreed
