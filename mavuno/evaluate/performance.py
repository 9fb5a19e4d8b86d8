"""Every model's scores on one set of rows, against the trivial baseline and each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mavuno.evaluate.metrics import METRICS, Judged, forecasts, key_metrics, measure
from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import Run, ScoredSplit
from mavuno.evaluate.summary import (
    CROSS_VALIDATION,
    SIGNIFICANCE,
    ClassScores,
    Difference,
    ModelScores,
    Scoreboard,
    Spread,
    Standing,
)
from mavuno.stats import metrics
from mavuno.stats.bootstrap import Bootstrap, Floats, Mask, estimate, estimates
from mavuno.stats.significance import holm, paired_bootstrap_test, paired_t_test

_MOST_PAIRED_MODELS = 12  # past this, each is compared with the leader only
_MOST_CONFUSED_CLASSES = 100
_CLASS_RATES = {
    "precision": "never predicted",
    "recall": "no row has this label",
    "f1": "neither labelled nor predicted",
    "auc": "no row, or every row, has this label",
}


@dataclass(frozen=True)
class _Measured:
    """One model's draws, as means over its seeds."""

    overall: dict[str, Floats]
    by_class: dict[str, Floats]
    by_seed: dict[str, Floats]
    by_fold: dict[str, Floats]


def scoreboard(
    scored_split: ScoredSplit, bootstrap: Bootstrap, edges: Floats, respondent_models: set[str]
) -> Scoreboard:
    rows, runs = scored_split.rows, {**scored_split.baselines, **scored_split.models}
    folds = _folds(scored_split)
    measured = {
        model: _measure(rows, seeds, bootstrap, folds, trivial=model in scored_split.baselines)
        for model, seeds in runs.items()
    }
    baselines = [measured[name] for name in scored_split.baselines]
    models = [
        ModelScores(
            model=model,
            trivial=model in scored_split.baselines,
            reads_respondent=model in respondent_models,
            unanswered=max(run.unanswered for run in runs[model]),
            **_figures(rows, own, [] if model in scored_split.baselines else baselines),
            **_shapes(rows, runs[model][0], edges),
        )
        for model, own in measured.items()
    ]
    return Scoreboard(
        scope=scored_split.scope,
        rows=rows.frame.height,
        people=rows.people,
        models=models,
        differences=[
            difference
            for metric in key_metrics(rows.spec.type)
            for difference in _differences(scored_split, measured, metric, respondent_models)
        ],
    )


def _folds(scored_split: ScoredSplit) -> list[tuple[Mask, LabelledRows, Bootstrap]]:
    if scored_split.scope != CROSS_VALIDATION:
        return []
    fold = scored_split.rows.frame["fold"].to_numpy()
    parts = [
        (fold == number, scored_split.rows.where(fold == number)) for number in np.unique(fold)
    ]
    return [(chosen, rows, Bootstrap(np.zeros(chosen.sum(), int), 0)) for chosen, rows in parts]


def _measure(
    rows: LabelledRows,
    seeds: list[Run],
    bootstrap: Bootstrap,
    folds: list[tuple[Mask, LabelledRows, Bootstrap]],
    trivial: bool,
) -> _Measured:
    overall, by_class = zip(*(_draws(rows, run, bootstrap, trivial) for run in seeds), strict=True)
    by_fold = [
        _mean([_draws(part, _part(run, chosen), once, trivial)[0] for run in seeds])
        for chosen, part, once in folds
    ]
    mean = _mean(list(overall))
    return _Measured(
        overall=mean,
        by_class=_mean(list(by_class)),
        by_seed={name: np.array([draws[name][0] for draws in overall]) for name in mean},
        by_fold={name: np.array([draws[name][0] for draws in by_fold]) for name in mean},
    )


def _part(run: Run, chosen: Mask) -> Run:
    values = None if run.values is None else run.values[chosen]
    return Run(run.scores[chosen], run.predicted[chosen], values, run.probabilities)


def _mean(runs: list[dict[str, Floats]]) -> dict[str, Floats]:
    shared = [name for name in runs[0] if all(name in run for run in runs)]
    return {name: np.mean([run[name] for run in runs], axis=0) for name in shared}


def _draws(
    rows: LabelledRows, run: Run, bootstrap: Bootstrap, trivial: bool
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    judged = Judged(rows, run, bootstrap, trivial)
    by_class = {name: getattr(judged.outcomes, name) for name in ("precision", "recall", "f1")}
    by_class["auc"] = np.broadcast_to(judged.aucs, judged.outcomes.f1.shape)
    return measure(judged), by_class


def _figures(rows: LabelledRows, own: _Measured, baselines: list[_Measured]) -> dict:
    verdicts = {
        name: _verdict(name, draws, [b.overall[name] for b in baselines if name in b.overall])
        for name, draws in own.overall.items()
        if METRICS[name].beats_trivial
    }
    rates = [estimates(own.by_class[name], reason) for name, reason in _CLASS_RATES.items()]
    classes = [
        ClassScores(
            label=label,
            rows=int(rows.truth[:, index].sum()),
            **{name: rate[index] for name, rate in zip(_CLASS_RATES, rates, strict=True)},
            verdict=_verdict(
                "f1", own.by_class["f1"][:, index], [b.by_class["f1"][:, index] for b in baselines]
            ),
        )
        for index, label in enumerate(rows.labels)
    ]
    return {
        "metrics": {n: estimate(d, METRICS[n].undefined) for n, d in own.overall.items()},
        "verdicts": {name: verdict for name, verdict in verdicts.items() if verdict},
        "classes": classes,
        "over_folds": _spreads(own.by_fold),
        "over_seeds": _spreads(own.by_seed),
    }


def _merit(metric: str, draws: Floats) -> Floats:
    """Higher is better. An undefined r or F1 is no skill."""
    return np.nan_to_num(-draws if METRICS[metric].lower_is_better else draws)


def _verdict(metric: str, draws: Floats, baselines: list[Floats]) -> Standing | None:
    if not baselines or np.isnan(draws[0]):
        return None
    bar = max((_merit(metric, baseline) for baseline in baselines), key=lambda merit: merit[0])
    lead = _merit(metric, draws) - bar
    if lead[0] <= 1e-12:
        return "no"
    p_value = paired_bootstrap_test(lead)
    return "beats" if p_value is not None and p_value <= SIGNIFICANCE else "unclear"


def _spreads(values: dict[str, Floats]) -> dict[str, Spread]:
    defined = {name: figures[~np.isnan(figures)] for name, figures in values.items()}
    return {
        name: Spread(mean=round(f.mean(), 12), deviation=round(f.std(ddof=1), 12), count=len(f))
        for name, f in defined.items()
        if len(f) > 1
    }


def _shapes(rows: LabelledRows, run: Run, edges: Floats) -> dict:
    shapes: dict = {"predicted": run.predicted.sum(axis=0).tolist()}
    if len(rows.labels) <= _MOST_CONFUSED_CLASSES:
        shapes["confusion"] = metrics.confusion(rows.truth, run.predicted).tolist()
    if run.probabilities:
        shapes["reliability"] = metrics.reliability(*forecasts(rows, run))
    if run.values is not None:
        true, predicted = (own.clip(edges[0], edges[-1]) for own in (rows.values, run.values))
        shapes["grid"] = np.histogram2d(true, predicted, (edges, edges))[0].astype(int).tolist()
    return shapes


def _differences(
    scored_split: ScoredSplit,
    measured: dict[str, _Measured],
    metric: str,
    respondent_models: set[str],
) -> list[Difference]:
    """Each model against the best baseline, and against the models that read the same input."""

    def ranked(names: dict[str, list[Run]]) -> list[str]:
        scored = [name for name in names if metric in measured[name].overall]
        return sorted(scored, key=lambda name: -_merit(metric, measured[name].overall[metric])[0])

    models = ranked(scored_split.models)
    pairs = [
        (model, baseline) for model in models for baseline in ranked(scored_split.baselines)[:1]
    ]
    pairs += [
        (first, second)
        for first, second in combinations(models, 2)
        if (first in respondent_models) == (second in respondent_models)
        and (len(models) <= _MOST_PAIRED_MODELS or first == models[0])
    ]
    gaps, resampled, folded = [], [], []
    for first, second in ((measured[a], measured[b]) for a, b in pairs):
        gaps.append(np.nan_to_num(first.overall[metric]) - np.nan_to_num(second.overall[metric]))
        resampled.append(paired_bootstrap_test(gaps[-1]))
        folded.append(paired_t_test(*(np.nan_to_num(m.by_fold[metric]) for m in (first, second))))
    return [
        Difference(
            first=a, second=b, metric=metric, difference=estimate(gap), bootstrap_p=p, folds_p=q
        )
        for (a, b), gap, p, q in zip(pairs, gaps, holm(resampled), holm(folded), strict=True)
    ]
