"""Coordinates to countries: Kenya's border to about 20 m, the rest of the world to a few km."""

from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mavuno.text.places.gazetteer import TABLES

Degrees = NDArray[np.float64]
UNITS_PER_DEGREE = 100_000
_BATCH = 50_000


def countries_at(longitude: pl.Series, latitude: pl.Series) -> pl.Series:
    """The ISO code at each point. It is null at sea and for missing or impossible coordinates."""
    x, y = (axis.cast(pl.Float64).to_numpy() for axis in (longitude, latitude))
    rows = np.flatnonzero((np.abs(x) <= 180) & (np.abs(y) <= 90))
    countries = pl.repeat(None, len(x), dtype=pl.String, eager=True)
    if len(rows) == 0:
        return countries
    rows = rows[np.argsort(y[rows])]
    # Kenya comes first, so that its exact border wins over its neighbours' rough ones.
    for country, edges in _outlines():
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        inside = np.concatenate([_inside(x[batch], y[batch], edges) for batch in batches])
        if inside.any():
            countries.scatter(rows[inside], country)
            rows = rows[~inside]
        if len(rows) == 0:
            break
    return countries


@cache
def _outlines() -> list[tuple[str, Degrees]]:
    """Each country's edges, as the four rows x1, y1, x2, y2."""
    points = pl.read_parquet((TABLES / "borders.parquet").read_bytes())
    edges = points.select(
        "country",
        pl.col("x", "y") / UNITS_PER_DEGREE,
        (pl.col("x", "y").shift(-1) / UNITS_PER_DEGREE).name.suffix("_next"),
    ).filter(points["ring"] == points["ring"].shift(-1))
    by_country = edges.partition_by("country", as_dict=True, include_key=False)
    return [(country, part.to_numpy().T) for (country,), part in by_country.items()]


def _inside(x: Degrees, y: Degrees, edges: Degrees) -> NDArray[np.bool_]:
    """Even-odd ray casting. With `y` sorted, each edge meets only the points level with it."""
    x1, y1, x2, y2 = edges
    first = np.searchsorted(y, np.minimum(y1, y2))
    counts = np.searchsorted(y, np.maximum(y1, y2)) - first
    edge = np.repeat(np.arange(len(counts)), counts)
    point = np.arange(len(edge)) + np.repeat(first - np.cumsum(counts) + counts, counts)
    crossing = x1[edge] + (y[point] - y1[edge]) * (x2 - x1)[edge] / (y2 - y1)[edge]
    return np.bincount(point[x[point] < crossing], minlength=len(x)) % 2 == 1
