"""Pictures of performance and of the error analysis, a panel for each task."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mavuno.evaluate.figures.canvas import (
    COLOURS,
    GREY,
    MARKERS,
    bounds,
    key,
    name_rows,
    panels,
    room_for,
    short,
)
from mavuno.evaluate.report.words import METRIC_NAMES
from mavuno.evaluate.summary import (
    KEY_METRICS,
    SIGNIFICANCE,
    ModelScores,
    Regression,
    TaskResults,
)
from mavuno.stats.bootstrap import Floats

_MOST_ROWS = 16  # models, classes or terms in one panel
_FEWEST_IN_BIN = 10


def _chosen(task: TaskResults) -> ModelScores | None:
    return task.boards[0].scores(task.chosen or "")


def _commonest(task: TaskResults) -> list[int]:
    return sorted(np.argsort(np.negative(task.distribution), kind="stable")[:_MOST_ROWS].tolist())


def _classes(task: TaskResults) -> list[int]:
    return [0, 1] if task.spec.type == "continuous" else _commonest(task)


def _listed(task: TaskResults) -> list[ModelScores]:
    return task.boards[0].models[:_MOST_ROWS]


def models(tasks: list[TaskResults]) -> Figure | None:
    if not (tasks := [task for task in tasks if task.chosen]):
        return None
    names = [scores.model for task in tasks for scores in _listed(task)]
    height = 0.3 + 0.27 * max(len(_listed(task)) for task in tasks)
    legend = []
    if any(scores.reads_respondent for task in tasks for scores in _listed(task)):
        legend = [key("reads one text", COLOURS[0]), key("reads all answers", COLOURS[1])]
    figure, grid = panels(len(tasks), (2.4, height), room_for(names), legend=legend)
    for axes, task in zip(grid, tasks, strict=True):
        metric, listed = KEY_METRICS[task.spec.type][0], _listed(task)
        figures = [scores.metrics[metric] for scores in listed]
        values = np.array([own.value for own in figures], dtype=float)
        colours = [GREY if s.trivial else COLOURS[s.reads_respondent] for s in listed]
        lows, highs = zip(*map(bounds, figures), strict=True)
        axes.hlines(range(len(listed)), lows, highs, colors=colours)
        axes.scatter(values, range(len(listed)), c=colours, zorder=3)
        bar = np.fmax.reduce(values[[scores.trivial for scores in listed]])
        axes.axvline(bar, color=GREY, linestyle="--", linewidth=1)
        name_rows(axes, [scores.model for scores in listed])
        axes.set(
            title=short(task.spec.name), xlabel=f"{METRIC_NAMES[metric]}, {task.boards[0].scope}"
        )
    return figure


def _heatmap(axes: Axes, shares: Floats, cells: list[list[str]], columns: list[str]) -> None:
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    size = 9 if len(columns) < 7 else 7 if len(columns) < 12 else 5
    for (row, column), share in np.ndenumerate(shares):
        if text := cells[row][column]:
            colour = "white" if share > 0.55 else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=size)
    names = [short(name) for name in columns]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")


def confusion(tasks: list[TaskResults]) -> Figure | None:
    shown = [(task, own) for task in tasks if (own := _chosen(task)) and own.confusion]
    if not shown:
        return None
    room = room_for(task.labels[index] for task, _ in shown for index in _classes(task))
    most = max(len(task.labels) for task, _ in shown)
    side = 1.6 if most < 4 else 2.2 if most < 10 else 3.4
    figure, grid = panels(len(shown), (side, side), room + 0.3, 0.7 * room + 0.4)
    for axes, (task, scores) in zip(grid, shown, strict=True):
        kept = _classes(task)
        counts = np.array(scores.confusion)[np.ix_(kept, kept)]
        rows = np.array([max(scores.classes[index].rows, 1) for index in kept])
        labels = [task.labels[index] for index in kept]
        cells = [[_compact(count) if count else "" for count in row] for row in counts]
        _heatmap(axes, counts / rows[:, None], cells, labels)
        name_rows(axes, labels)
        title = short(f"{task.spec.name}: {scores.model}", 26 if side < 2 else 40)
        axes.set(title=title, xlabel="predicted", ylabel="label")
    return figure


def _compact(count: int) -> str:
    return str(count) if count < 10_000 else f"{count / 1000:.0f}k"


def predictions(tasks: list[TaskResults]) -> Figure | None:
    shown = [(task, own) for task in tasks if (own := _chosen(task))]
    if not shown:
        return None
    labelled = [task for task, _ in shown if task.spec.type != "continuous"]
    left = max(0.75, room_for(scores.model for task in labelled for scores in _listed(task)))
    room = room_for(task.labels[index] for task in labelled for index in _commonest(task))
    left = max(left, 0.7 * room)  # the first slanted label reaches into the margin
    height = max([1.7, *(0.27 * (1 + len(_listed(task))) for task in labelled)])
    size = 2.6 if labelled else 1.7, height
    figure, grid = panels(len(shown), size, left, max(0.55, 0.7 * room + 0.4))
    for axes, (task, scores) in zip(grid, shown, strict=True):
        if task.spec.type == "continuous":
            _score_heatmap(axes, task, scores)
            continue
        kept, board = _commonest(task), task.boards[0]
        counts = [[own.rows for own in scores.classes], *(s.predicted for s in _listed(task))]
        shares = np.array(counts)[:, kept] / board.rows
        cells = [[f"{100 * share:.0f}" if share else "" for share in row] for row in shares]
        _heatmap(axes, shares, cells, [task.labels[index] for index in kept])
        name_rows(axes, ["(labels)", *(own.model for own in _listed(task))])
        axes.axhline(0.5, color="black", linewidth=1)
        axes.set(title=short(task.spec.name), xlabel="% of rows")
    return figure


def _score_heatmap(axes: Axes, task: TaskResults, scores: ModelScores) -> None:
    ends = task.edges[0], task.edges[-1]
    counts = np.array(scores.grid).T
    axes.imshow(counts, cmap="Blues", origin="lower", extent=(*ends, *ends), aspect="auto")
    axes.plot(ends, ends, color=GREY, linestyle="--", linewidth=1)
    title = short(f"{task.spec.name}: {scores.model}", 26)
    axes.set(title=title, xlabel="true score", ylabel="predicted score")


def calibration(tasks: list[TaskResults]) -> Figure | None:
    curves = [
        (task, own)
        for task in tasks
        if (own := _chosen(task))
        and any(count >= _FEWEST_IN_BIN for _, _, count in own.reliability)
    ]
    if not curves:
        return None
    names = [f"{task.spec.name}: {scores.model}" for task, scores in curves]
    legend = [key(*style) for style in zip(names, COLOURS, MARKERS, strict=False)]
    figure, (axes,) = panels(1, (3.8, 3.0), legend=legend)
    axes.plot((0, 1), (0, 1), color=GREY, linestyle="--", linewidth=1)
    for (_, scores), colour, marker in zip(curves, COLOURS, MARKERS, strict=False):
        points = np.array([p for p in scores.reliability if p[2] >= _FEWEST_IN_BIN])
        axes.plot(points[:, 0], points[:, 1], color=colour, marker=marker, markersize=4)
    title = f"Calibration, in bins of {_FEWEST_IN_BIN} or more"
    axes.set(title=title, xlabel="stated probability", ylabel="share that came true")
    return figure


def distributions(tasks: list[TaskResults]) -> Figure | None:
    labelled = [task for task in tasks if task.spec.type != "continuous"]
    left = max(0.75, room_for(task.labels[i] for task in labelled for i in _commonest(task)))
    height = max([1.5, *(0.2 * len(_commonest(task)) for task in labelled)])
    figure, grid = panels(len(tasks), (2.2 if labelled else 1.7, height), left)
    for axes, task in zip(grid, tasks, strict=True):
        if task.spec.type == "continuous":
            axes.stairs(task.distribution, task.edges, fill=True, color=COLOURS[0])
            axes.axvline(task.spec.median or 0, color="black", linestyle="--", linewidth=1)
            axes.set(title=short(task.spec.name), xlabel="score (dashed: median)", ylabel="rows")
        else:
            kept = _commonest(task)
            axes.barh(range(len(kept)), np.array(task.distribution)[kept], color=COLOURS[0])
            name_rows(axes, [task.labels[index] for index in kept])
            axes.set(title=short(task.spec.name), xlabel="rows")
    return figure


def coefficients(tasks: list[TaskResults]) -> Figure | None:
    fits = [[(t, _fit(t, pairs)) for t in tasks] for pairs in (False, True)]
    kinds = [[(task, fit) for task, fit in own if fit] for own in fits]
    terms = [_estimable([fit for _, fit in own]) for own in kinds]
    if not (shown := [(own, names) for own, names in zip(kinds, terms, strict=True) if names]):
        return None
    colours = {task.spec.name: colour for task, colour in zip(tasks, COLOURS, strict=False)}
    legend = [
        key(f"{task.spec.name}: {fit.model}", colours[task.spec.name]) for task, fit in kinds[0]
    ]
    legend.append(key("survives correction", "black", "*"))
    step = 0.22 + 0.07 * len(kinds[0])
    size = 3.2, 0.3 + step * max(len(names) for _, names in shown)
    left = room_for(name for _, names in shown for name in names)
    figure, grid = panels(len(shown), size, left, legend=legend)
    for axes, (own, names) in zip(grid, shown, strict=True):
        for index, (task, fit) in enumerate(own):
            offset = 0.7 * ((index + 0.5) / len(own) - 0.5)
            _draw_terms(axes, fit, names, offset, colours[task.spec.name])
        axes.axvline(0, color=GREY, linewidth=1)
        name_rows(axes, names)
        title = "Pairwise interactions" if own[0][1].interactions else "Main effects"
        axes.set(title=title, xlabel="effect on human − model")
    return figure


def _fit(task: TaskResults, interactions: bool) -> Regression | None:
    own = (f for f in task.regressions if f.model == task.chosen and f.interactions == interactions)
    return next(own, None)


def _estimable(fits: list[Regression]) -> list[str]:
    names = (
        " × ".join(term.features)
        for fit in fits
        for term in fit.coefficients
        if term.value is not None and (len(term.features) == 2) == fit.interactions
    )
    return list(dict.fromkeys(names))[:_MOST_ROWS]


def _draw_terms(axes: Axes, fit: Regression, names: list[str], offset: float, colour: str) -> None:
    for term in fit.coefficients:
        if (name := " × ".join(term.features)) in names and term.value is not None:
            y, reach = names.index(name) + offset, 1.96 * (term.standard_error or 0)
            found = (term.corrected_p or 0) <= SIGNIFICANCE
            axes.plot(
                [term.value - reach, term.value, term.value + reach],
                [y] * 3,
                color=colour,
                marker="*" if found else "o",
                markersize=11 if found else 4,
                markevery=[1],
            )
