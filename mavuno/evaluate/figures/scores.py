"""Pictures of shares, performance and the error analysis."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mavuno.evaluate.figures.canvas import (
    COLOURS,
    COLUMN,
    GREY,
    MARKERS,
    Drawings,
    key,
    panels,
    room_for,
    short,
)
from mavuno.evaluate.figures.dots import Axis, Dot, dot_chart
from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.summary import OVERALL, SIGNIFICANCE, EvaluateSummary, ModelScores, TaskResults
from mavuno.stats.estimate import Estimate

DRAWINGS = Drawings()
_MOST_CLASSES = 16  # in a confusion matrix
_FEWEST_IN_BIN = 10


def _chosen(summary: EvaluateSummary) -> list[tuple[TaskResults, ModelScores]]:
    return [
        (task, own) for task in summary.tasks if (own := task.boards[0].scores(task.chosen or ""))
    ]


@DRAWINGS.add("shares", "Shares", "Each class's share, with its 95% interval.")
def shares(summary: EvaluateSummary) -> Iterator[Figure]:
    dots = [
        Dot(f"{own.task} in {own.population}", own.label, own.estimate)
        for own in summary.shares
        if own.by == OVERALL and own.label
    ]
    return dot_chart(dots, Axis("share of rows", 0, percent=True))


@DRAWINGS.add("scores", "Shares", "The distribution of the scores. The dashed line is the median.")
def distributions(summary: EvaluateSummary) -> Iterator[Figure]:
    if tasks := [task for task in summary.tasks if task.spec.type == "continuous"]:
        figure, grid = panels(len(tasks), 0.8, across=2)
        for axes, task in zip(grid, tasks, strict=True):
            axes.stairs(task.distribution, task.edges, fill=True, color=COLOURS[0])
            axes.axvline(task.spec.median or 0, color="black", linestyle="--")
            axes.set(title=short(task.spec.name), xlabel="score", ylabel="rows")
        yield figure


@DRAWINGS.add("models", "Baselines", "The models and the trivial answers, with 95% intervals.")
def models(summary: EvaluateSummary) -> Iterator[Figure]:
    dots = [
        Dot(f"{task.spec.name}: {METRICS[metric].wording}", scores.model, scores.metrics[metric])
        for task, _ in _chosen(summary)
        for metric in key_metrics(task.spec.type)[:1]
        for scores in task.boards[0].models
    ]
    return dot_chart(dots, Axis("score"))


@DRAWINGS.add("confusion", "Baselines", "Each label's rows, by what the quoted model predicted.")
def confusion(summary: EvaluateSummary) -> Iterator[Figure]:
    shown = [
        (t, own) for t, own in _chosen(summary) if own.confusion and t.spec.type != "continuous"
    ]
    for task, scores in shown:
        kept = np.sort(np.argsort(np.negative(task.distribution), kind="stable")[:_MOST_CLASSES])
        labels = [short(task.labels[index], 20) for index in kept]
        room = room_for(labels)
        side = min(COLUMN - room - 0.25, 0.3 * len(kept))
        figure, (axes,) = panels(1, side, left=room + 0.15, bottom=0.7 * room + 0.25)
        counts = np.array(scores.confusion)[np.ix_(kept, kept)]
        _heatmap(axes, counts, np.array([max(scores.classes[index].rows, 1) for index in kept]))
        places = np.arange(len(kept)) + 0.5
        axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(places, labels)
        axes.set(
            title=short(f"{task.spec.name}: {scores.model}", 34), xlabel="predicted", ylabel="label"
        )
        yield figure


def _heatmap(axes: Axes, counts: np.ndarray, rows: np.ndarray) -> None:
    axes.pcolormesh(counts / rows[:, None], cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    size = 6.5 if len(counts) < 7 else 5 if len(counts) < 12 else 3.5
    for (row, column), count in np.ndenumerate(counts):
        if count:
            text = str(count) if count < 10_000 else f"{count / 1000:.0f}k"
            colour = "white" if count > 0.55 * rows[row] else "black"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=colour, size=size)


@DRAWINGS.add("predictions", "Baselines", "The quoted model's scores against the true ones.")
def predictions(summary: EvaluateSummary) -> Iterator[Figure]:
    if shown := [(task, own) for task, own in _chosen(summary) if own.grid]:
        figure, grid = panels(len(shown), 1 if len(shown) > 1 else 1.8, across=2)
        for axes, (task, scores) in zip(grid, shown, strict=True):
            ends = task.edges[0], task.edges[-1]
            axes.pcolormesh(task.edges, task.edges, np.array(scores.grid).T, cmap="Blues")
            axes.plot(ends, ends, color=GREY, linestyle="--")
            title = short(f"{task.spec.name}: {scores.model}", 22)
            axes.set(title=title, xlabel="true score", ylabel="predicted score")
        yield figure


@DRAWINGS.add(
    "calibration",
    "Baselines",
    f"Stated probabilities against how often they came true, in bins of {_FEWEST_IN_BIN} or more.",
)
def calibration(summary: EvaluateSummary) -> Iterator[Figure]:
    curves = {
        f"{task.spec.name}: {scores.model}": np.array(points)
        for task, scores in _chosen(summary)
        if (points := [point for point in scores.reliability if point[2] >= _FEWEST_IN_BIN])
    }
    if curves:
        styles = list(zip(curves, COLOURS, MARKERS, strict=False))
        figure, (axes,) = panels(1, 2, top=0.05, legend=[key(*style) for style in styles])
        axes.plot((0, 1), (0, 1), color=GREY, linestyle="--")
        for name, colour, marker in styles:
            axes.plot(*curves[name][:, :2].T, color=colour, marker=marker)
        axes.set(xlabel="stated probability", ylabel="share that came true")
        yield figure


@DRAWINGS.add(
    "coefficients", "Error analysis", "The quoted model's coefficients, with 95% intervals."
)
def coefficients(summary: EvaluateSummary) -> Iterator[Figure]:
    dots = [
        Dot(
            "pairwise interactions" if fit.interactions else "main effects",
            " × ".join(term.features).replace("_", " "),
            Estimate(term.value, term.value - reach, term.value + reach),
            f"{task.spec.name}: {fit.model}",
            flagged=term.corrected_p is not None and term.corrected_p <= SIGNIFICANCE,
        )
        for task in summary.tasks
        for fit in task.regressions
        for term in fit.coefficients
        for reach in [1.96 * (term.standard_error or 0)]
        if fit.model == task.chosen
        and term.value is not None
        and (len(term.features) == 2) == fit.interactions
    ]
    return dot_chart(dots, Axis("effect on human − model", 0))
