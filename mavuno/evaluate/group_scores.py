"""How well each model does within each group."""

import numpy as np

from mavuno.evaluate.audit_facts import GroupScores
from mavuno.evaluate.groupings import Division
from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import Run, ScoredSplit
from mavuno.stats.bootstrap import Bootstrap, Floats, Mask, estimates, ratio
from mavuno.stats.fairness import GroupOutcomes, Groups
from mavuno.stats.metrics import macro_average


def group_scores(
    scored_split: ScoredSplit, models: list[str], divisions: list[Division], bootstrap: Bootstrap
) -> list[GroupScores]:
    """F1 and error by group, beside the baselines', since both depend on a group's labels."""
    runs = {**scored_split.baselines, **{model: scored_split.models[model] for model in models}}
    scores = []
    for division in divisions:
        if division.grouping.kind == "intersection":
            continue
        for model, seeds in runs.items():
            draws = _draws(scored_split.rows, seeds[0], division.groups, bootstrap)
            figures = {name: estimates(values) for name, values in draws.items()}
            scores += [
                GroupScores(
                    grouping=division.grouping.name,
                    group=group.name,
                    people=group.people,
                    model=model,
                    metrics={name: by_level[level] for name, by_level in figures.items()},
                )
                for level, group in enumerate(division.grouping.groups)
            ]
    return scores


def _draws(rows: LabelledRows, run: Run, groups: Groups, bootstrap: Bootstrap) -> dict[str, Floats]:
    by_class = [
        GroupOutcomes(rows.truth[:, index], run.predicted[:, index], groups, bootstrap)
        .by_level.pooled(groups.subgroups)
        .f1
        for index in rows.audited
    ]
    errors: dict[str, Floats | Mask] = {"error_rate": (rows.truth != run.predicted).any(axis=1)}
    if run.values is not None:
        errors |= {"rmse": (rows.values - run.values) ** 2, "mean_error": rows.values - run.values}
    by_level = bootstrap.tally(groups.codes, len(groups.population), *errors.values())
    counts, *sums = by_level @ groups.subgroups.T.astype(np.float64)
    means = {name: ratio(total, counts) for name, total in zip(errors, sums, strict=True)}
    name = "f1" if rows.spec.type == "continuous" else "macro_f1"
    return {
        name: macro_average(np.stack(by_class, axis=-1)),
        **{name: np.sqrt(mean) if name == "rmse" else mean for name, mean in means.items()},
    }
