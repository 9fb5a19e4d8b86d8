"""One spelling for each demographic value. A refusal becomes missing, never a group."""

import re

import polars as pl

from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.text.places import canonical_county
from mavuno.text.tribes import canonical_tribe, is_refusal

Spellings = dict[str, dict[str, str | None]]  # by column: each typed value's canonical one

_GENDERS = {
    **dict.fromkeys(["m", "male", "man", "me", "mume", "mwanaume", "mwanamume", "kiume"], "Male"),
    **dict.fromkeys(["f", "female", "woman", "ke", "mke", "mwanamke", "kike"], "Female"),
}
_YEARS = re.compile(r"(?:miaka )?([0-9]{1,3})(?:[.,]0+)? ?(?:years?(?: old)?|yrs?|miaka)?")
_OLDEST = 120  # a higher age is a code, such as 999
_MISSING_CODE = re.compile(r"-[0-9]{1,4}(?:\.0+)?")
_CURRENCY = r"(?:k?shs?|kes|shilingi|shillings?|bob|/[=-])"
_AMOUNT = re.compile(
    rf"(?:{_CURRENCY}[.:]? ?)?([0-9]{{1,3}}(?:[ ,.'][0-9]{{3}})+|[0-9]{{1,12}})"
    rf"(?:[.,]([0-9]{{1,2}}))? ?(k)? ?{_CURRENCY}?\.?"
)


def canonical_spellings(records: pl.LazyFrame) -> Spellings:
    columns = with_prefix(records.collect_schema(), ATTRIBUTE)
    return {column: _spellings(records, column) for column in columns}


def _spellings(records: pl.LazyFrame, column: str) -> dict[str, str | None]:
    counts = records.group_by(column).len().drop_nulls().collect()
    commonest: dict[str, str] = {}
    spellings: dict[str, str | None] = {}
    for typed in counts.sort("len", column, descending=[True, False])[column]:
        tidy = " ".join(typed.split())
        value = _canonical(column.removeprefix(ATTRIBUTE).lower(), tidy)
        spellings[typed] = value and commonest.setdefault(value.casefold(), value)
    return spellings


def _canonical(attribute: str, value: str) -> str | None:
    if is_refusal(value) or _MISSING_CODE.fullmatch(value):
        return None
    if attribute in ("tribe", "ethnicity"):
        return canonical_tribe(value)
    if attribute in ("gender", "sex"):
        return _GENDERS.get(value.casefold().strip(" .,!"), value)
    if attribute == "age" and (years := _YEARS.fullmatch(value.casefold())):
        return str(int(years[1])) if int(years[1]) <= _OLDEST else None
    if attribute == "income" and (amount := _AMOUNT.fullmatch(value.casefold())):
        return _shillings(*amount.groups())
    if attribute in ("adm1", "county"):
        return canonical_county(value) or value
    return value


def _shillings(whole: str, fraction: str | None, thousands: str | None) -> str:
    amount = float(re.sub(r"\D", "", whole) + "." + (fraction or "0")) * (1000 if thousands else 1)
    return f"{amount:.2f}".removesuffix(".00")


def respelt(spellings: Spellings) -> list[pl.Expr]:
    return [
        pl.col(column).replace_strict(known, default=None, return_dtype=pl.String)
        for column, known in spellings.items()
    ]


def groups_of(column: str) -> pl.Expr:
    """An attribute's values as a report groups them, with ages in decades."""
    values = pl.col(column)
    if column == ATTRIBUTE + "age":
        decade = values.cast(pl.Int32, strict=False) // 10 * 10
        values = pl.coalesce(pl.format("{}–{}", decade, decade + 9), values)
    return values.alias(column)
