"""Finds the people who say that they are under 18."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

import polars as pl

from mavuno.collect.answers import NO, YES, is_among
from mavuno.io.files.headers import find_column
from mavuno.io.files.log import FileLog
from mavuno.io.files.numbers import parse_numbers
from mavuno.io.files.rows import Rows
from mavuno.recipe.sources import Source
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
_HIGHEST_CODE = 9  # a column that goes no higher numbers its age groups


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


def _are_codes(ages: pl.Series) -> bool:
    """Whether the numbers stand for age groups, which the file does not spell out."""
    given = [age for age in ages.drop_nulls().unique() if not is_missing(age)]
    return bool(given) and all(age.isdecimal() and int(age) <= _HIGHEST_CODE for age in given)


def _under_18(cells: pl.Series, wording: str, written: pl.Series) -> pl.Series:
    """`written` is when each row was written; a row with no date counts as written today."""
    if _asks(_IS_ADULT, cells.name, wording):
        return is_among(cells, NO)
    if _asks(_IS_MINOR, cells.name, wording):
        return is_among(cells, YES)
    if _asks(_BIRTH, cells.name, wording):
        born = parse_numbers(cells.str.extract(r"\b((?:19|20)[0-9]{2})\b"))
        # Someone born 18 years before may not have had their birthday yet.
        years = written.dt.year().fill_null(datetime.now(UTC).year) - born
        return (years <= ADULT).fill_null(False)
    young = list(filter(_may_be_minor, cells.drop_nulls().unique()))
    return cells.is_in(young).fill_null(False)


def held_back(source: Source, rows: Rows, written: pl.Series, log: FileLog) -> pl.Series:
    """The rows of under-18s, unless the recipe lets them go out."""
    young = pl.repeat(False, rows.cells.height, eager=True)
    if source.minors == "release":
        return young
    headers = age_headers(rows.cells.columns, rows.wording)
    if (given := source.attributes.get("age")) and (
        named := find_column(rows.cells.columns, given)
    ):
        headers = [
            named,
            *(h for h in headers if not _asks(AGE_HEADER, h, rows.wording.get(h, ""))),
        ]
    for header in headers:
        cells, wording = rows.cells[header], rows.wording.get(header, "")
        if (
            not _asks(_IS_ADULT, header, wording)
            and not _asks(_IS_MINOR, header, wording)
            and _are_codes(cells)
        ):
            log.remark(f"had a code for {header}, which does not show who is under 18", rows.lines)
        else:
            young |= _under_18(cells, wording, written)
    message = "left out as under 18 (`minors: release` on the source lets them go out)"
    log.remark(message, rows.lines.filter(young))
    return young
