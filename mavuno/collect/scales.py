"""Scores a survey's scales from its items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from mavuno.collect.answers import is_among, without_refusals
from mavuno.io.files.numbers import parse_numbers
from mavuno.recipe.sources_survey import Scale

_DECIMALS = 12  # equal answers must give equal scores, or ties at the median would fall by chance
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Scored:
    name: str
    scale: Scale
    scores: pl.Series
    items: list[pl.Series]  # each from 0 to 1, in the scale's direction
    parts: list["Scored"] = field(default_factory=list)

    def with_parts(self) -> Iterator["Scored"]:
        yield self
        for part in self.parts:
            yield from part.with_parts()


def cronbach_alpha(items: Sequence[pl.Series]) -> float | None:
    """k / (k − 1) × (1 − Σ item variances / variance of the sum), over complete rows."""
    answers = np.column_stack([item.to_numpy() for item in items])
    answers = answers[~np.isnan(answers).any(axis=1)]
    count = len(items)
    if count < 2 or len(answers) < 2 or (total := answers.sum(axis=1).var()) < 1e-12:
        return None
    return float(count / (count - 1) * (1 - answers.var(axis=0).sum() / total))


def ratings(cells: pl.Series, scale: Scale, refusals: Sequence[str]) -> pl.Series:
    """An item's answers as numbers; null if refused, unreadable or out of range."""
    cells = without_refusals(cells, refusals)
    numbers = parse_numbers(cells)
    for answer, rating in scale.values.items():
        numbers = numbers.set(is_among(cells, [answer]), rating)
    lowest, highest = scale.range or (-np.inf, np.inf)
    return numbers.set(~numbers.is_between(lowest, highest).fill_null(True), None)


def _right(cells: pl.Series, answers: Sequence[str]) -> pl.Series:
    right = is_among(cells, answers)
    # A workbook stores a cell typed as 20% as 0.2.
    fractions = (parse_numbers(pl.Series(answers, dtype=pl.String)).drop_nulls() / 100).round(12)
    as_fraction = is_among(cells, fractions.cast(pl.String))
    is_percentage = any(answer.endswith("%") for answer in answers)
    if is_percentage or as_fraction.sum() > right.sum():
        right |= as_fraction & ~cells.str.ends_with("%").fill_null(False)
    return right.cast(pl.Float64)


def _numbered(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(index): column for index, column in enumerate(columns)})


def _from_ratings(name: str, scale: Scale, rated: pl.DataFrame) -> Scored:
    lowest, highest = scale.range or (0, 1)
    items = [lowest + highest - rated[i] if i in scale.reverse else rated[i] for i in scale.items]
    answered = pl.sum_horizontal(pl.all().is_not_null())
    enough = answered >= min(scale.least_answered or len(items), len(items))
    mean = _numbered(items).select(pl.when(enough).then(pl.mean_horizontal(pl.all()))).to_series()
    if scale.out_of:
        mean = mean * len(items) / scale.out_of
    elif scale.scaling == "maximum":
        mean = mean / highest
    elif scale.scaling == "range":
        mean = (mean - lowest) / (highest - lowest)
    return Scored(name, scale, mean, [(item - lowest) / (highest - lowest) for item in items])


def _from_key(name: str, scale: Scale, cells: pl.DataFrame) -> Scored:
    """A blank is a wrong answer, unless the person skipped the whole test."""
    skipped = cells[list(scale.key)].select(pl.all_horizontal(pl.all().is_null())).to_series()
    items = [_right(cells[item], key).set(skipped, None) for item, key in scale.key.items()]
    return Scored(name, scale, _numbered(items).mean_horizontal(), items)


def score(name: str, scale: Scale, cells: pl.DataFrame, refusals: Sequence[str]) -> Scored:
    if scale.items:
        rated = pl.DataFrame([ratings(cells[item], scale, refusals) for item in scale.items])
        scored = _from_ratings(name, scale, rated)
    elif scale.key:
        scored = _from_key(name, scale, cells)
    else:
        parts = [score(f"{name}/{n}", s, cells, refusals) for n, s in scale.subscales.items()]
        mean = _numbered([part.scores for part in parts]).mean_horizontal(ignore_nulls=False)
        scored = Scored(name, scale, mean, [i for part in parts for i in part.items], parts)
    value = pl.first()
    if scale.scaling == "sample":
        spread = value.max() - value.min()
        value = pl.when(spread > 0).then((value - value.min()) / spread)
    scores = scored.scores.to_frame().select(value.round(_DECIMALS)).to_series()
    return Scored(name, scale, scores, scored.items, scored.parts)


def differs(supplied: pl.Series, computed: pl.Series) -> pl.Series:
    """Where a supplied score is further from the computed one than its rounding explains."""
    decimals = supplied.str.extract(r"[.,]([0-9]+)$").str.len_bytes().max()
    rounding = 0.5 * 10.0**-decimals if isinstance(decimals, int) and decimals >= 2 else 0
    return (parse_numbers(supplied) - computed).abs() > max(_TOLERANCE, rounding * 1.000001)
