"""Coordinates in Kenya to the county of the nearest town, where no other county's is close."""

from functools import cache

import numpy as np
import polars as pl

from mavuno.text.places.gazetteer import TABLES

_KM_PER_DEGREE = 111  # in both directions, so near the equator
_FARTHEST_KM = 15
_MARGIN = 3  # how many times farther off every other county's town must be
_BATCH = 5_000


def counties_at(longitude: pl.Series, latitude: pl.Series) -> pl.Series:
    """Null for missing coordinates, far from any town, and between two counties' towns."""
    points = pl.DataFrame({"x": longitude, "y": latitude}).cast(pl.Float64)
    distinct = points.drop_nulls().unique()
    found = [pl.Series(dtype=pl.String), *map(_nearest, distinct.iter_slices(_BATCH))]
    known = distinct.with_columns(county=pl.concat(found))
    return points.join(known, on=["x", "y"], how="left", maintain_order="left")["county"]


def _nearest(points: pl.DataFrame) -> pl.Series:
    towns = _towns()
    x, y = (points[axis].to_numpy()[:, None] for axis in "xy")
    km = _KM_PER_DEGREE * np.hypot(
        x - towns["longitude"].to_numpy(), y - towns["latitude"].to_numpy()
    )
    nearest, codes = km.argmin(axis=1), towns["county"].rank("dense").to_numpy()
    rival = np.where(codes == codes[nearest, None], np.inf, km).min(axis=1)
    clear = km.min(axis=1) <= np.minimum(_FARTHEST_KM, rival / _MARGIN)
    return towns["county"].gather(nearest).set(pl.Series(~clear), None)


@cache
def _towns() -> pl.DataFrame:
    return pl.read_csv((TABLES / "towns.csv").read_bytes())
