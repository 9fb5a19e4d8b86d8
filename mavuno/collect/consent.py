"""Finds a survey's question on consent, and who said yes. Where that is in doubt, it stops."""

import re
from pathlib import Path

import polars as pl

from mavuno.collect.answers import NO, YES, is_among
from mavuno.errors import InputError
from mavuno.io.files.headers import first_column, require_column
from mavuno.io.files.numbers import parse_numbers, without_code
from mavuno.io.files.rows import Rows
from mavuno.recipe.sources_survey import ConsentStatement

USUAL_CONSENT = ("consent", "informed_consent", "consented", "opt_in", "idhini", "ridhaa")

_AGREEMENT = (*YES, "agree", "agreed", "i agree", "i consent", "consent", "ok", "nakubali")
_ASKS = re.compile(
    r"consent|ridhaa|idhini|(?<![a-z])opt ?(ed )?(in|out)\b"
    r"|(agree|willing|like|happy|want) to (take part|participate|be interviewed)"
    r"|(kubali|tayari|ngependa) (kushiriki|kuhojiwa)"
)
_NEGATED = re.compile(r"withdr[ae]w|refus|declin|revok|\bopt ?(ed )?out|\b(no|not|non) ?consent")
_LONGEST_NAME = 40  # a longer header is a consent form, which mentions withdrawing as a right
_LIST_THEM = (
    "List the answers that give it, as in `consent: {column: HEADER, accept: [Nakubali]}`, or set "
    "`consent: false` if the export has no question on consent."
)


def _asked(rows: Rows, column: str) -> str:
    return re.sub(r"[\W_]+", " ", f"{column} {rows.wording.get(column, '')}".lower())


def _agreed(answers: pl.Series) -> pl.Series:
    # The words decide where there are any: in `1 - No`, 1 is only a code.
    words = without_code(answers)
    at_length = words.str.contains(r"(?i)^(yes|ndiy?o)\b[ ,.–-]+\p{L}")
    qualified = words.str.contains(r"(?i)\b(but|not?|lakini|ila)\b|n['’]t")
    return is_among(words, _AGREEMENT) | (at_length & ~qualified).fill_null(False)


def consent_columns(rows: Rows) -> list[str]:
    """The columns whose header or wording asks for consent, less notes and dates beside them."""
    usual = first_column(rows.cells.columns, USUAL_CONSENT)
    asking = [c for c in rows.cells if _ASKS.search(_asked(rows, c.name))]
    asking = [c for c in asking if c.count() or c.name == usual]
    answered = [c for c in asking if c.name == usual or (_agreed(c) | is_among(c, NO)).any()]
    return [column.name for column in answered or asking]


def _column(rows: Rows, path: Path) -> str | None:
    columns = consent_columns(rows)
    if len(columns) > 1:
        raise InputError(
            f"{path} has {len(columns)} questions about consent. Name the one that allows the "
            f"use of the answers, as in `consent: {columns[0]}`."
        )
    return next(iter(columns), None)


def consenting(rows: Rows, declared: ConsentStatement, path: Path) -> pl.Series | None:
    """Which rows gave consent, or None if nobody was asked."""
    if declared is False or isinstance(declared, str):
        return None
    headers = rows.cells.columns
    column = require_column(headers, declared.column, path) if declared else _column(rows, path)
    if column is None:
        return None
    answers = rows.cells[column]
    if declared and declared.accept:
        agreed = is_among(answers, declared.accept)
    else:
        agreed, asked = _agreed(answers), _asked(rows, column)
        codes = parse_numbers(answers.filter(~answers.str.contains(r"\p{L}")))
        if (codes == 2).any() or (len(asked) <= _LONGEST_NAME and _NEGATED.search(asked)):
            raise InputError(
                f"{path}: the column {column!r} does not show which answer is consent. {_LIST_THEM}"
            )
    if len(answers) and not agreed.any():
        raise InputError(
            f"{path}: no answer in the column {column!r} reads as consent. {_LIST_THEM}"
        )
    return agreed
