"""The maintainer's rulings on single rows, from overrides.csv."""

from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import header_key, require_column
from mavuno.io.files.ids import exact_or_null
from mavuno.io.files.tables import read_rows
from mavuno.recipe.curate import UNKNOWN, CurateSettings, country_code, county_name, language_code

_ACTIONS = ("keep", "drop")
_MISSPELT = 0.65  # a header this like one of ours is taken for a slip


def _one_of(choices: tuple[str, ...]) -> Callable[[str], str]:
    def read(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(did_you_mean(value, choices))
        return value.lower()

    return read


_READERS: dict[str, Callable[[str], str]] = {
    "action": _one_of(_ACTIONS),
    "language": language_code,
    "sheng": _one_of(("yes", "no")),
    "code_switched": _one_of(("yes", "no")),
    "country": country_code,
    "county": county_name,
    "new_text": str,
}
_SCHEMA = dict.fromkeys(["id", *_READERS], pl.String)


def read_overrides(settings: CurateSettings) -> pl.DataFrame:
    """One row per id, with a null for everything that the maintainer left alone."""
    path = settings.overrides
    if not path.exists() and "overrides" in settings.model_fields_set:
        raise InputError(f"curate.overrides: there is no file at {path}. Correct the path.")
    if not path.exists() or not path.stat().st_size:
        return pl.DataFrame(schema=_SCHEMA)
    table = read_rows(path, known=_SCHEMA)
    fields = _fields(table.cells.columns, path)
    rulings: dict[str, dict[str, str]] = {}
    cells = table.cells.select(list(fields)).rename(fields)
    cells = cells.with_columns(id=exact_or_null(cells["id"]))
    for line, row in zip(table.lines, cells.iter_rows(named=True), strict=True):
        if row["id"] != "id" and any(row.values()):  # pasted blocks repeat the header
            _add(rulings, row, f"{path}, line {line}")
    return pl.DataFrame([{"id": key, **ruling} for key, ruling in rulings.items()], schema=_SCHEMA)


def _fields(headers: list[str], path: Path) -> dict[str, str]:
    """The headers that rule something. Others, such as a note, are the maintainer's own."""
    require_column(headers, "id", path)
    known = {header_key(name): name for name in _SCHEMA}
    # A pasted `text` column is only for reading: taken as a ruling, it could undo redaction.
    for header in (h for h in headers if header_key(h) not in {*known, "text"}):
        if close := get_close_matches(header_key(header), known, n=1, cutoff=_MISSPELT):
            raise InputError(
                f"{path} has the unknown column {header!r}. Did you mean {known[close[0]]!r}? "
                "If it is a note, rename it."
            )
    return {header: known[header_key(header)] for header in headers if header_key(header) in known}


def _add(rulings: dict[str, dict[str, str]], row: dict[str, str | None], place: str) -> None:
    if not (key := row.pop("id")):
        raise InputError(
            f"{place}: the id is missing, or a spreadsheet rounded it. Copy it again from the "
            "review report, with an apostrophe in front."
        )
    if not any(row.values()):
        raise InputError(f"{place} rules nothing. Fill in one of: {', '.join(_READERS)}.")
    ruling = rulings.setdefault(key, {})
    for field, typed in row.items():
        if typed is None:
            continue
        try:
            value = _READERS[field](typed)
        except ValueError as error:
            raise InputError(f"{place}: this is no valid {field}. {error}") from error
        if ruling.setdefault(field, value) != value:
            raise InputError(f"{place}: an earlier line gives this id another {field}. Keep one.")


def apply_corrections(rows: pl.DataFrame, overrides: pl.DataFrame) -> pl.DataFrame:
    """Put the maintainer's language, place and text in place of ours."""
    if overrides.is_empty():
        return rows
    ruled = rows.select("id").join(overrides, on="id", how="left", maintain_order="left")
    typed_country, typed_county = pl.lit(ruled["country"]), pl.lit(ruled["county"])
    county = pl.when(typed_country.fill_null("KE") == "KE").then(
        pl.coalesce(typed_county, "county")
    )
    country = pl.coalesce(
        typed_country, pl.when(typed_county != UNKNOWN).then(pl.lit("KE")), "country"
    )
    ruled_language = pl.lit(ruled["language"].is_not_null())
    return rows.with_columns(
        language=pl.coalesce(ruled["language"], "language"),
        language_confidence=pl.when(ruled_language).then(1.0).otherwise("language_confidence"),
        sheng=pl.coalesce(ruled["sheng"] == "yes", "sheng"),
        code_switched=pl.coalesce(ruled["code_switched"] == "yes", "code_switched"),
        country=country.replace(UNKNOWN, None),
        county=county.replace(UNKNOWN, None),
        clean_text=pl.coalesce(ruled["new_text"], "clean_text"),
    )
