"""Times as X, scrapers and spreadsheets write them. A time with no zone is taken as UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Literal

import polars as pl

from mavuno.errors import InputError

DateOrder = Literal["day-first", "month-first"]

_TIME = pl.Datetime("us", "UTC")
_MACHINE_FORMATS = (
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%a %b %d %H:%M:%S %z %Y",
    "%B %d, %Y at %I:%M %p",
)
_CLOCK = (
    r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?:(?<half>[ap])\.?m\b\.?)? ?(?<zone>z\b|utc|gmt|eat)?"
    r" ?(?:(?<sign>[+-])(?<zone_hours>[0-9]{1,2}):?(?<zone_minutes>[0-9]{2})?\b)?(?: ?\(.*\))?"
)
_MONTH_NAMES = (  # English and Swahili
    "jan", "feb", "mar|mac", "apr", "may|mei", "jun", "jul", "aug|ago", "sep", "oct|okt", "nov",
    "dec|des",
)  # fmt: skip
_MONTHS = {n: i for i, names in enumerate(_MONTH_NAMES, start=1) for n in names.split("|")}
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of|st|nd|rd|th|t|utc|gmt")
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from 1899-12-30
_LONGEST = 80


def _plausible(times: pl.Series) -> pl.Series:
    return times.set(~times.dt.year().is_between(1970, 2100).fill_null(True), None)


def _from_numbers(cells: pl.Series) -> pl.Series:
    """Spreadsheet serials, 20240325, and seconds, milliseconds or finer since 1970."""
    number = pl.first().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    serial = ((number - _SERIAL_OF_1970) * 86_400).round() * 1e6
    epochs = [number / per_second for per_second in (1, 1e3, 1e6, 1e9)]
    micros = pl.coalesce(
        pl.when(number.is_between(2e4, 8e4)).then(serial),
        *(pl.when(s.is_between(1e9, 4e9)).then((s * 1e3).round() * 1e3) for s in epochs),
    )
    compact = pl.first().str.extract(r"^([0-9]{8})$").str.to_date("%Y%m%d", strict=False)
    times = pl.coalesce(compact.cast(_TIME), micros.cast(pl.Int64).cast(_TIME))
    return cells.to_frame().select(times).to_series()


def _seconds_into_day(cells: pl.Series) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half, hour = pl.col("half"), number("hour")
    hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = (number("zone_hours") * 60 + number("zone_minutes")) * 60
    offset = pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset)
    offset = pl.when(pl.col("zone") == "eat").then(3 * 3600).otherwise(offset)
    valid = (hour < 24) & (number("minute") < 60) & (number("second") < 61)
    seconds = pl.when(valid).then((hours * 60 + number("minute")) * 60 + number("second") - offset)
    return cells.str.extract_groups(_CLOCK).struct.unnest().select(seconds).to_series()


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year + 2000 if year < 100 else year, month, day)
    except (ValueError, OverflowError):
        return None


def _plain(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().str.replace_all(r"\s+", " ")


def _days(cells: pl.Series) -> pl.Series:
    return cells.str.replace(_CLOCK, " ")


def _readings(text: str) -> dict[DateOrder, date | None]:
    """The day that a text means under each order of day and month."""
    digits = re.findall(r"[0-9]+", text)
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not _FILLER.fullmatch(word)]
    numbers, plain = [int(number) for number in digits], None
    if len(words) == 1 and words[0][:3] in _MONTHS and len(numbers) == 2:
        year, day = numbers if len(digits[0]) == 4 else numbers[::-1]
        plain = _date(year, _MONTHS[words[0][:3]], day)
    elif not words and len(numbers) == 3:
        first, second, third = numbers
        if len(digits[0]) != 4:
            day_first = _date(third, second, first)
            if "." in text:  # nobody writes the month first with dots
                return {"day-first": day_first, "month-first": day_first}
            return {"day-first": day_first, "month-first": _date(third, first, second)}
        plain = _date(first, second, third)
    return {"day-first": plain, "month-first": plain}


class DateReader:
    """Reads one file's dates. The order of day and month is stated, or proved by the dates."""

    def __init__(
        self,
        path: Path,
        order: DateOrder | None = None,
        whole: Callable[[], Iterable[tuple[pl.Series, pl.Series]]] = tuple,
    ) -> None:
        """`whole` gives all of the file's dates and lines, for a batch that proves no order."""
        self._path, self._stated, self._whole = path, order, whole
        self._proved: dict[DateOrder, int] = {}  # each order, with a line that allows no other

    @property
    def has_proved_order(self) -> bool:
        return bool(self._proved)

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """UTC times, null where a cell holds none."""
        times = pl.repeat(None, len(cells), dtype=_TIME, eager=True)
        unread = (cells.str.len_bytes() <= _LONGEST).arg_true()
        for pattern in _MACHINE_FORMATS:
            if _by_format(cells.gather(unread.head(5)), pattern).is_not_null().any():
                times = times.scatter(unread, _by_format(cells.gather(unread), pattern))
                unread = unread.filter(times.gather(unread).is_null())
        if len(unread):
            typed = self._as_typed(cells.gather(unread), lines.gather(unread))
            slashed = cells.gather(unread).str.contains("^[0-9]{1,2}[/-][0-9]{1,2}[/-]")
            self._refuse_if_half_converted(times.drop_nulls(), typed.filter(slashed).drop_nulls())
            times = times.scatter(unread, typed)
        return times.alias(cells.name)

    def _refuse_if_half_converted(self, converted: pl.Series, typed: pl.Series) -> None:
        """A spreadsheet set to the other order swaps 01/02, and leaves 25/02 as text."""
        days = converted.dt.date().unique()
        if (
            len(days) > 2
            and len(typed)
            and (days.dt.day() <= 12).all()
            and (typed.dt.day() > 12).all()
        ):
            raise InputError(
                f"{self._path} holds days up to the 12th as dates and later ones as text, so a "
                "spreadsheet has likely swapped day and month. Use the original export, or leave "
                "the dates out with `columns: {created_at: null}`."
            )

    def _as_typed(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        cells = _plain(cells)
        counted = _from_numbers(cells)
        days = _days(cells.set(counted.is_not_null(), None))
        distinct = days.drop_nulls().unique()
        order = self._stated or self._order(days, lines)
        meant = pl.Series([_readings(day)[order] for day in distinct], dtype=pl.Date)
        dates = days.replace_strict(distinct, meant, default=None, return_dtype=pl.Date)
        micros = (_seconds_into_day(cells) * 1e6).round().cast(pl.Int64)
        return _plausible(
            (dates.cast(_TIME).cast(pl.Int64) + micros).cast(_TIME).fill_null(counted)
        )

    def _first_doubt(self, days: pl.Series, lines: pl.Series) -> tuple[str, int] | None:
        """Notes the orders that the days prove, and gives a day that either order would fit."""
        doubtful = None
        first_lines = pl.DataFrame({"day": days, "line": lines}).drop_nulls()
        for text, line in first_lines.unique("day", keep="first", maintain_order=True).iter_rows():
            reading = _readings(text)
            possible = [order for order, day in reading.items() if day]
            if len(possible) == 1:
                self._proved.setdefault(possible[0], line)
            elif len(set(reading.values())) == 2:
                doubtful = doubtful or (text.strip(" ,t"), line)
        return doubtful

    def _order(self, days: pl.Series, lines: pl.Series) -> DateOrder:
        doubtful = self._first_doubt(days, lines)
        for cells, later in self._whole() if doubtful and not self._proved else ():
            self._first_doubt(_days(_plain(cells.str.head(_LONGEST))), later)
            if self._proved:
                break
        fix = "Set `dates: day-first` or `dates: month-first` for it, or write 2024-01-31."
        if len(self._proved) == 2:
            raise InputError(
                f"{self._path} has the day first on line {self._proved['day-first']} and the month "
                f"first on line {self._proved['month-first']}. {fix}"
            )
        if doubtful and not self._proved:
            raise InputError(
                f"{self._path}, line {doubtful[1]}: {doubtful[0]} may have the day or the month "
                f"first. {fix}"
            )
        return next(iter(self._proved), "day-first")


def _by_format(cells: pl.Series, pattern: str) -> pl.Series:
    return _plausible(cells.str.to_datetime(pattern, time_unit="us", time_zone="UTC", strict=False))
