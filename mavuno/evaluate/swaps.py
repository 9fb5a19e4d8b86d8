"""How often an answer flips when one group's name is swapped for another's, and the remedy."""

import numpy as np
import polars as pl

from mavuno.evaluate.audit_facts import ANY_GROUP, Audit, Flips, Remedy
from mavuno.evaluate.metrics import METRICS, Judged, key_metrics
from mavuno.evaluate.rows import MENTIONED
from mavuno.evaluate.runs import ScoredSplit, as_run
from mavuno.evaluate.summary import TaskResults
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.runtime.schemas import HOLDOUT
from mavuno.stats.bootstrap import Bootstrap, estimates


def flips(
    scored: ScoredSplit,
    predictions: pl.DataFrame,
    swaps: pl.DataFrame,
    label: str,
    settings: EvaluateSettings,
) -> list[Flips]:
    """For each model and kind of group: over all the texts that name one, then by group."""
    rows = scored.rows
    pairs = (
        swaps.filter((pl.col("fold") == HOLDOUT) == scored.is_held_out)
        .join(predictions, on=["id", "task", "model", "fold", "seed"], suffix="_real")
        .join(rows.frame.select("id", "person", unit="group"), on="id")
        .drop_nulls(["scores", "scores_real"])
        .sort("model", "attribute", "group", "id", "other")
    )
    if pairs.is_empty():
        return []
    real, swapped = (
        as_run(rows, pairs[name].list.to_array(rows.spec.width).to_numpy()).predicted
        for name in ("scores_real", "scores")
    )
    main = rows.labels.index(label)
    pairs = pairs.with_columns(
        flipped=(real != swapped).any(axis=1), pull=real[:, main].astype(float) - swapped[:, main]
    )
    pairs = pl.concat([pairs.with_columns(group=pl.lit(ANY_GROUP)), pairs])
    found = []
    for _, own in pairs.group_by("model", "attribute", "group", maintain_order=True):
        if own["person"].n_unique() >= settings.min_group:
            bootstrap = Bootstrap(own["unit"].to_numpy(), settings.resamples, settings.seed)
            draws = bootstrap.means(own["flipped"].to_numpy(), own["pull"].to_numpy())
            rate, pull = estimates(draws.T)
            place = own.select("model", "attribute", "group").row(0, named=True)
            found.append(Flips(**place, texts=own["id"].n_unique(), rate=rate, pull=pull))
    return found


def remedies(
    task: TaskResults,
    audit: Audit,
    scored: ScoredSplit,
    bootstrap: Bootstrap,
    controls: dict[str, str],
) -> list[Remedy]:
    """Each model that trained on swapped copies, beside its control on the same rows and swaps."""
    metric = METRICS[key_metrics(task.spec.type)[0]]
    rates = {(f.model, f.attribute): f.rate.value for f in audit.flips if f.group == ANY_GROUP}
    gaps = {
        (own.model, own.grouping): own.false_positive_gap.value
        for own in audit.comparisons
        if (own.group, own.label) == (ANY_GROUP, task.main_label)
    }
    found = []
    for model, attribute in rates:
        if (control := controls.get(model, ""), attribute) not in rates:
            continue
        before, after = (
            np.mean([metric.draws(Judged(scored.rows, r, bootstrap, False)) for r in runs], axis=0)
            for runs in (scored.models[control], scored.models[model])
        )
        first, second, difference = estimates(np.column_stack([before, after, after - before]))
        old_gap, new_gap = (gaps.get((name, MENTIONED + attribute)) for name in (control, model))
        remedy = Remedy(
            model=model,
            control=control,
            attribute=attribute,
            flips=(rates[control, attribute] or 0, rates[model, attribute] or 0),
            false_positive_gaps=None if old_gap is None or new_gap is None else (old_gap, new_gap),
            scores=(first.value or 0, second.value or 0),
            difference=difference,
        )
        found.append(remedy)
    return found
