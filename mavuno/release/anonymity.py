"""k-anonymity (Sweeney, 2002) over one row per person: generalise, then blank cells."""

import re
from collections.abc import Sequence
from itertools import combinations, islice, pairwise

import numpy as np
import polars as pl

from mavuno.release.summary import Anonymity, AttributeLoss
from mavuno.text.tribes import language_family

_MOST_CHOICES = 64  # sets of columns tried for each number of blanks; all of them up to 7 columns
_NUMBER = r"-?[0-9.]+(?:e[+-][0-9]+)?"
# A released band, such as under 18, 18-24, 150 to under 160 or 55+.
_BAND = re.compile(
    rf"(?P<low>{_NUMBER})?(?:\+|-(?P<last>[0-9]+)|(?: to )?under (?P<end>{_NUMBER}))"
)
_FEW_VALUES = 10  # numbers with no more values than this are codes, not measurements


def group_sizes(people: pl.DataFrame) -> pl.Series:
    """For each person, how many share all their values. A blank counts as a value."""
    return people.select(pl.len().over(people.columns)).to_series()


def anonymise(
    people: pl.DataFrame, k: int, age_bands: Sequence[int], earlier: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, Anonymity]:
    """The same people in the same order, each in a group of k or more.

    With fewer than k people that cannot be, and every cell is blanked. `earlier` has what earlier
    versions showed of each of them, so that k also holds when the versions are joined.
    """
    coarse, methods = people, {}
    shown = [] if earlier is None else [column.name for column in earlier if column.count()]
    for name in sorted(people.columns, key=lambda name: (name != "age", name != "tribe")):
        if earlier is not None and name in shown:
            generalised = _as_before(people[name], earlier[name].drop_nulls().unique(), age_bands)
        elif (group_sizes(coarse) < k).any():
            generalised = _generalise(people[name], age_bands)
        else:
            continue
        if generalised:
            coarse = coarse.with_columns(generalised[0].alias(name))
            methods[name] = generalised[1]
    if earlier is not None and shown:
        coarse = _adding_nothing(coarse, earlier.select(shown), k)
    safe = _blanked(coarse, k)
    losses = [
        AttributeLoss(
            name=name,
            generalised=methods.get(name),
            values_before=people[name].drop_nulls().n_unique(),
            values_after=safe[name].drop_nulls().n_unique(),
            blanked=safe[name].null_count() - people[name].null_count(),
        )
        for name in people.columns
    ]
    return safe, Anonymity(
        k=k,
        people=people.height,
        unique_before=int((group_sizes(people) == 1).sum()),
        smallest_group=int(group_sizes(safe).to_numpy().min()),
        attributes=losses,
    )


def _blanked(people: pl.DataFrame, k: int, fixed: np.ndarray | None = None) -> pl.DataFrame:
    blanks = _cells_to_blank(people, k, fixed)
    return people.with_columns(
        pl.when(pl.Series(blanks[:, index])).then(None).otherwise(pl.col(name)).alias(name)
        for index, name in enumerate(people.columns)
    )


def _adding_nothing(people: pl.DataFrame, earlier: pl.DataFrame, k: int) -> pl.DataFrame:
    """Someone who was described before shows no new cell, and newcomers hide among all of them."""
    described = earlier.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    added = [name for name in people.columns if name not in earlier.columns]
    joined = people.with_columns(
        pl.when(described)
        .then(column)
        .otherwise(name if name in people.columns else None)
        .alias(name)
        for name, column in earlier.to_dict().items()
    )
    if added:  # a new column may divide an earlier group only into groups of k
        groups = joined.with_row_index("place").filter(described).partition_by(earlier.columns)
        divided = [group.select("place").hstack(_blanked(group[added], k)) for group in groups]
        numbered = joined.with_row_index("place")
        joined = numbered.update(pl.concat(divided), on="place", include_nulls=True).drop("place")
    joined = _blanked(joined, k, described.to_numpy())
    # A cell that has since been corrected is blank: the old and the new together would tell more.
    return joined.select(pl.when(pl.col(n) == people[n]).then(n) for n in people.columns)


def _as_before(
    values: pl.Series, labels: pl.Series, age_bands: Sequence[int]
) -> tuple[pl.Series, str] | None:
    """Generalise only if earlier versions did, and to their bands."""
    generalised = _generalise(values, age_bands)
    if not generalised or not (labels := labels.filter(~labels.is_in(values.implode()))).len():
        return None
    if values.name == "tribe":
        return generalised if labels.is_in(generalised[0].implode()).any() else None
    numbers = values.cast(pl.Float64, strict=False)
    coarse, is_banded = generalised[0], False
    for label in labels.sort():
        if band := _BAND.fullmatch(label):
            low = float(band["low"] or "-inf")
            high = float(band["last"]) + 1 if band["last"] else float(band["end"] or "inf")
            within = numbers.is_between(low, high, closed="left").fill_null(False)
            coarse, is_banded = coarse.set(within, label), True
    return (coarse, generalised[1]) if is_banded else None


def _generalise(values: pl.Series, age_bands: Sequence[int]) -> tuple[pl.Series, str] | None:
    if values.name == "tribe":
        families = {t: language_family(t) or "Other" for t in values.drop_nulls().unique()}
        return values.replace(families), "to language family"
    numbers = values.cast(pl.Float64, strict=False).fill_nan(None)
    known = numbers.drop_nulls().to_numpy()
    if not known.size:
        return None
    # An age column can also hold band codes or years of birth.
    if values.name == "age" and 13 <= np.median(known) <= 100:
        starts = sorted(set(age_bands))
        names = [f"{low}-{high - 1}" for low, high in pairwise(starts)]
        return _banded(values, numbers, starts, names), "to age bands"
    if np.unique(known).size > _FEW_VALUES:
        # Rounded, since an edge is one person's own value, and can be a long run of digits.
        edges = np.quantile(known, [0.25, 0.5, 0.75], method="lower")
        quartiles = sorted({float(f"{edge:.4g}") for edge in edges})
        names = [f"{low:.12g} to under {high:.12g}" for low, high in pairwise(quartiles)]
        return _banded(values, numbers, quartiles, names), "to quartiles"
    return None


def _banded(
    values: pl.Series, numbers: pl.Series, starts: Sequence[float], inner: list[str]
) -> pl.Series:
    names = pl.Series([f"under {starts[0]:.12g}", *inner, f"{starts[-1]:.12g}+"])
    bands = names.gather(np.searchsorted(starts, numbers.fill_null(0).to_numpy(), side="right"))
    return bands.zip_with(numbers.is_not_null(), values)


def _cells_to_blank(people: pl.DataFrame, k: int, fixed: np.ndarray | None) -> np.ndarray:
    """Blank one cell where that is enough, then two, and so on; varied columns go first.

    The `fixed` people count towards groups, and lose nothing.
    """
    free = np.ones(people.height, bool) if fixed is None else ~fixed
    codes = people.select(pl.all().rank("dense").fill_null(0)).to_numpy().astype(np.uint64)
    # Random weights turn a row of codes into one number, so each regrouping is one sort.
    weights = np.random.default_rng(0).integers(1, 2**63, people.width, dtype=np.uint64)
    cells = codes * weights
    keys = cells.sum(axis=1)
    varied_first = np.argsort(-codes.max(axis=0).astype(np.int64), kind="stable").tolist()
    for count in range(1, people.width):
        for columns in islice(combinations(varied_first, count), _MOST_CHOICES):
            exposed = np.flatnonzero(free & (_sizes(keys) < k))
            if not exposed.size:
                return (cells == 0) & (codes != 0)
            trial = keys.copy()
            trial[exposed] -= cells[np.ix_(exposed, columns)].sum(axis=1)
            hidden = exposed[_sizes(trial)[exposed] >= k]
            cells[np.ix_(hidden, columns)] = 0
            keys[hidden] = trial[hidden]
    if fixed is None:
        cells[_to_blank_wholly(keys, (cells != 0).sum(axis=1), k)] = 0
    else:
        cells[free & (_sizes(keys) < k)] = 0
    return (cells == 0) & (codes != 0)


def _sizes(keys: np.ndarray) -> np.ndarray:
    return group_sizes(pl.DataFrame({"key": keys})).to_numpy()


def _to_blank_wholly(keys: np.ndarray, filled: np.ndarray, k: int) -> np.ndarray:
    """Those still exposed, and enough company for them: the all-blank group needs k too."""
    sizes = _sizes(keys)
    blank = (sizes < k) | (keys == 0)
    missing = k - int(blank.sum())
    if not blank.any() or missing <= 0 or blank.all():
        return blank
    place = pl.DataFrame({"key": keys}).select(pl.int_range(pl.len()).over("key")).to_series()
    spare = np.flatnonzero(~blank & (place.to_numpy() >= k))
    if spare.size >= missing:
        blank[spare[np.argsort(filled[spare], kind="stable")[:missing]]] = True
        return blank
    others = np.flatnonzero(~blank)
    return blank | (keys == keys[others[np.argmin(sizes[others] * filled[others])]])
