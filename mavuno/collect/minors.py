"""Finds the people who say that they are under 18."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

import polars as pl

from mavuno.collect.answers import is_among, without_missing
from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, require_column
from mavuno.io.files.log import FileLog
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.rows import Rows
from mavuno.recipe.sources import Source
from mavuno.text.cells import NO, YES
from mavuno.text.column_headers import without_numbering
from mavuno.text.column_values import is_missing

ADULT = 18

_OWN = r"(?:(?:the |your |resp\w* |participant |user |author |birth )(?:s )?)*"
AGE_HEADER = re.compile(
    rf"(?:what is |please \w+ |enter |select )?{_OWN}age(?: (?:of )?{_OWN}(?:resp\w*|participant))?"
    r"(?: (?:in |completed |at last )*(?:years|yrs|birthday)"
    r"| group| range| band| bracket| category)?"
    r"|how old (?:are you|is the respondent)\b.*|(?:what|which) age (?:\w+ ){1,4}you\b.*"
    r"|umri(?: wako.*)?|(?:je )?una (?:umri|miaka) .*"
)
_BIRTH = re.compile(
    rf"(?:what is )?{_OWN}(?:birth ?(?:year|date)|(?:year|date) of birth|yob|dob)"
    r"|(?:in )?(?:what|which) year were you born|mwaka wa kuzaliwa"
)
_IS_ADULT = re.compile(
    r"(?:are you|i am|is the respondent)(?: aged)? (?:(?:at least|over|above) 18\b|18\b.*"
    r"(?:older|over|above)).{0,25}|(?:is )?(?:over|above) 18"
)
_IS_MINOR = re.compile(r"(?:are you |is )?(?:under|below|younger than) 18(?: years.*)?")
_BELOW = re.compile(r"(?i)\b(?:under|below|less than|younger|chini ya)\b|<")
_DENIES = r"(?i)\b(?:no|not|hapana|under|below|younger)\b"
_YEAR = r"\b((?:19|20)[0-9]{2})\b"


def age_headers(headers: Iterable[str], wording: Mapping[str, str]) -> list[str]:
    """The columns that ask the writer's own age, year of birth, or whether they are 18."""
    patterns = (AGE_HEADER, _BIRTH, _IS_ADULT, _IS_MINOR)
    return [h for h in headers if any(_asks(p, h, wording.get(h, "")) for p in patterns)]


def _asks(pattern: re.Pattern[str], *headers: str) -> bool:
    return any(pattern.fullmatch(without_numbering(header)) for header in headers)


def _may_be_minor(age: str) -> bool:
    """From an age or a band. `15-24` may be a minor's, and `Under 35` is taken for an adult's."""
    uncoded = re.sub(r"^[0-9]{1,2}(?: - |[.)] )(?=[^0-9]|[0-9]+ ?(?:[-–+]|to|and|or))", "", age)
    number = re.search(r"[0-9]+", uncoded)
    if is_missing(age) or not number:
        return bool(re.fullmatch(r"(?i)minor|child|under ?age|mtoto", uncoded))
    years = int(number[0][:9])
    if _BELOW.search(uncoded[: number.start()]):
        return years <= ADULT + 2
    return years < ADULT and (years > 0 or uncoded != number[0])


def _is_readable(cells: pl.Series, wording: str) -> bool:
    """Whether the answers show ages, and not only codes such as 1, 2, 3 or A, B, C."""
    given = without_missing(cells.unique(), ()).drop_nulls()
    if _asks(_IS_ADULT, cells.name, wording) or _asks(_IS_MINOR, cells.name, wording):
        return given.str.contains(r"\p{L}{2}").any() or is_among(given, (*YES, *NO)).all()
    if _asks(_BIRTH, cells.name, wording):
        return given.str.contains(_YEAR).any()
    return given.str.contains(r"(?i)[1-9][0-9]|^(?:adult|mtu mzima)$").any()


def _under_18(cells: pl.Series, wording: str, written: pl.Series) -> pl.Series:
    """`written` is when each row was written; a row with no date counts as written today."""
    if _asks(_BIRTH, cells.name, wording):
        born = parse_numbers(cells.str.extract(_YEAR))
        # Someone born 18 years before may not have had their birthday yet.
        years = written.dt.year().fill_null(datetime.now(UTC).year) - born
        return (years <= ADULT).fill_null(False)
    answers = cells.drop_nulls().unique()
    if _asks(_IS_MINOR, cells.name, wording):
        young = is_among(answers, YES) | answers.str.contains(r"(?i)^(?:yes|ndiy?o)\b")
    elif _asks(_IS_ADULT, cells.name, wording):
        young = is_among(answers, NO) | answers.str.contains(_DENIES)
    else:
        young = pl.Series(list(map(_may_be_minor, answers)), dtype=pl.Boolean)
    return cells.is_in(answers.filter(young).implode()).fill_null(False)


def _ages(rows: Rows, named: str | None) -> dict[str, bool]:
    """The answered columns of ages, each with whether it can be read. `named` is the recipe's."""
    headers, wording = age_headers(rows.cells.columns, rows.wording), rows.wording
    if named and (header := find_column(rows.cells.columns, named)):
        if _is_readable(rows.cells[header], wording.get(header, "")):
            headers = [h for h in headers if not _asks(AGE_HEADER, h, wording.get(h, ""))]
        headers = [header, *headers]
    answered = [h for h in headers if without_missing(rows.cells[h].unique(), ()).count()]
    return {h: _is_readable(rows.cells[h], wording.get(h, "")) for h in answered}


def coded_age(rows: Rows, named: str | None = None) -> str | None:
    """A column of ages that only the maintainer can read, if no other shows who is under 18."""
    ages = _ages(rows, named)
    return None if any(ages.values()) else next(iter(ages), None)


def held_back(source: Source, rows: Rows, written: pl.Series, log: FileLog) -> pl.Series:
    """The rows of under-18s, unless the recipe lets them go out."""
    young = pl.repeat(False, rows.cells.height, eager=True)
    if source.minors == "release":
        return young
    named, listed = source.attributes.get("age"), {}
    if isinstance(source.minors, dict):
        columns = rows.cells.columns
        listed = {require_column(columns, h, log.path): codes for h, codes in source.minors.items()}
    if not listed and (header := coded_age(rows, named)):
        raise InputError(
            f"{log.path}: the answers in {header[:100]!r} do not show who is under 18. On the "
            "source, list those that an under-18 could have given, as in `minors: {HEADER: [1]}`, "
            "or write `minors: {HEADER: []}` if everyone is an adult."
        )
    for header, codes in listed.items():
        young |= is_among(rows.cells[header], codes)
    for header, is_readable in _ages(rows, named).items():
        if is_readable and header not in listed:
            young |= _under_18(rows.cells[header], rows.wording.get(header, ""), written)
    message = "left out as under 18 (`minors: release` on the source lets them go out)"
    log.remark(message, rows.lines.filter(young))
    return young
