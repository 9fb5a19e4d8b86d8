"""Labels worth a second look: those that a model which never saw the row disputes."""

import numpy as np
import polars as pl

from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import aligned, as_run
from mavuno.runtime.schemas import HOLDOUT
from mavuno.stats.bootstrap import Mask
from mavuno.stats.label_errors import disputed_classes, disputed_labels, disputed_scores

DISPUTED = {
    "task": pl.String,
    "id": pl.String,
    "label": pl.String,
    "origin": pl.String,
    "suggested": pl.String,
    "margin": pl.Float64,
}


def disputed(rows: LabelledRows, predictions: pl.DataFrame, model: str | None) -> pl.DataFrame:
    """The disputed rows, most disputed first. Labels of every origin are checked."""
    own = predictions.filter(pl.col("model") == pl.lit(model, pl.String))
    if (own["fold"] >= 0).any():
        own = own.filter(pl.col("fold") >= 0)
    elif (own["fold"] == HOLDOUT).any():
        rows = rows.where(pl.col("split") != "train")
    if not (by_model := aligned(rows, own)):
        return pl.DataFrame(schema=DISPUTED)
    (seeds,) = by_model.values()
    scores = np.mean(seeds, axis=0)
    answered = ~np.isnan(scores[:, 0])
    if not answered.any():
        return pl.DataFrame(schema=DISPUTED)
    rows = rows.where(answered)
    run = as_run(rows, scores[answered]).where_coded(rows)
    label = rows.frame["value"]
    if run.values is not None:
        found, margins = disputed_scores(rows.values, run.values)
        label = pl.Series(rows.values).round(3).cast(pl.String)
        suggested = pl.Series(run.values[found]).round(3).cast(pl.String)
    elif rows.spec.type == "single":
        found, margins = disputed_classes(rows.truth, run.scores)
        suggested = _named(run.predicted[found], rows.labels)
    else:
        found, margins = disputed_labels(rows.truth, run.scores)
        label = _named(rows.truth, rows.labels)
        suggested = _named(run.predicted[found], rows.labels)
    listed = rows.frame.select("task", "id", pl.lit(label).alias("label"), "origin")[found]
    listed = listed.with_columns(suggested=suggested, margin=pl.Series(margins).round(6))
    return listed.sort("margin", "id", descending=[True, False])


def _named(chosen: Mask, labels: list[str]) -> pl.Series:
    names = [
        pl.when(pl.Series(column)).then(pl.lit(label))
        for column, label in zip(chosen.T, labels, strict=True)
    ]
    joined = pl.select(pl.concat_str(names, separator=", ", ignore_nulls=True)).to_series()
    return joined.replace("", "none")
