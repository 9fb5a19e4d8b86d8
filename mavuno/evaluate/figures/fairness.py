"""Pictures of the fairness audit."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mavuno.evaluate.figures.canvas import (
    COLOURS,
    GREY,
    MARKERS,
    bounds,
    key,
    name_rows,
    panels,
    room_for,
    share_heights,
    short,
)
from mavuno.evaluate.summary import Comparison, Grouping, TaskResults
from mavuno.stats.estimate import Estimate

_MOST_PANELS = 6
_MOST_BARS = 10
_FOUR_FIFTHS = (0.8, 1.25)


@dataclass(frozen=True)
class _Point:
    task: str
    model: str
    auc: float
    figure: Estimate
    flagged: bool


def groups(tasks: list[TaskResults]) -> Figure | None:
    by_name: dict[str, Grouping] = {}
    for grouping in (g for task in tasks for audit in task.audits for g in audit.groupings):
        if grouping.kind == "attribute" and grouping.groups:
            by_name.setdefault(grouping.name, grouping)
    if not (shown := list(by_name.values())[:_MOST_PANELS]):
        return None
    names = [group.name for grouping in shown for group in grouping.groups[:_MOST_BARS]]
    most = max(len(grouping.groups[:_MOST_BARS]) for grouping in shown)
    figure, grid = panels(len(shown), (1.5, 0.2 * max(most, 4)), room_for(names))
    for axes, grouping in zip(grid, shown, strict=True):
        bars = grouping.groups[:_MOST_BARS]
        axes.barh(range(len(bars)), [group.people for group in bars], color=COLOURS[0])
        name_rows(axes, [group.name for group in bars])
        axes.set_ylim(max(most, 4) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=3)
        axes.set(title=short(grouping.name), xlabel="people")
    return figure


def auc_against_xauc(tasks: list[TaskResults]) -> Figure | None:
    return _auc_against(tasks, "delta_xauc", "ΔxAUC")


def auc_against_impact(tasks: list[TaskResults]) -> Figure | None:
    return _auc_against(tasks, "disparate_impact", "disparate impact")


def _auc_against(tasks: list[TaskResults], measure: str, name: str) -> Figure | None:
    """A panel for each group, as in the health paper: named groups first, then the largest."""
    points = _points(tasks, measure)
    if not (shown := list(points.items())[:_MOST_PANELS]):
        return None
    drawn = [point for _, own in shown for point in own]
    colours = _styles([point.task for point in drawn], COLOURS)
    markers = _styles([point.model for point in drawn], MARKERS)
    legend = [key(task, colour) for task, colour in colours.items()]
    legend += [key(model, marker=marker) for model, marker in markers.items()]
    legend += [_flag_key()] if any(point.flagged for point in drawn) else []
    figure, grid = panels(len(shown), (2.7, 1.9), legend=legend)
    aucs = [point.auc for point in drawn]
    ceiling = 3.0 if measure == "disparate_impact" else 1.0
    for axes, (title, own) in zip(grid, shown, strict=True):
        if measure == "disparate_impact":
            axes.axhspan(*_FOUR_FIFTHS, color="#eeeeee")
        axes.axhline(float(measure == "disparate_impact"), color=GREY, linewidth=1)
        for point in (p for p in own if p.model in markers):
            value, (low, high) = point.figure.value or 0, bounds(point.figure)
            axes.plot(
                [point.auc] * 3,
                [low, value, min(high, max(ceiling, value))],
                color=colours[point.task],
                linewidth=0.8,
                marker=markers[point.model],
                markersize=8 if point.flagged else 5,
                markeredgecolor="black" if point.flagged else "none",
                markevery=[1],
            )
        axes.set(title=title, xlabel="AUC", ylabel=name)
        axes.set_xlim(min(aucs) - 0.025, max(aucs) + 0.025)
    share_heights(grid)
    return figure


def _flag_key() -> Line2D:
    line = key("flagged", "white")
    line.set(markeredgecolor="black", markersize=8)
    return line


def _styles(names: list[str], styles: tuple[str, ...] | str) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), styles, strict=False))


def _points(tasks: list[TaskResults], measure: str) -> dict[str, list[_Point]]:
    points: dict[tuple[str, str], list[_Point]] = defaultdict(list)
    order: dict[tuple[str, str], tuple] = {}
    for task, audit in ((t, a) for t in tasks for a in t.audits):
        board = next(board for board in task.boards if board.scope == audit.scope)
        places = {g.name: (g.kind, place) for place, g in enumerate(audit.groupings)}
        label = task.main_label(audit)
        series = task.spec.name if task.spec.type == "continuous" else f"{task.spec.name}: {label}"
        for own in (c for c in audit.comparisons if c.label == label):
            kind, place = places[own.grouping]
            scores, figure = board.scores(own.model), getattr(own, measure)
            auc = scores.classes[task.labels.index(label)].auc.value if scores else None
            if kind != "intersection" and auc is not None and figure.value is not None:
                pair = own.group, own.against
                points[pair].append(_Point(series, own.model, auc, figure, measure in own.flags))
                order.setdefault(pair, (0, place) if kind == "named" else (1, -own.people))
    ordered = sorted(points, key=order.__getitem__)
    return {f"{short(a, 20)} against {short(b, 14)}": points[a, b] for a, b in ordered}


def impact_by_depth(tasks: list[TaskResults]) -> Figure | None:
    crossed = [(task, _by_depth(task)) for task in tasks]
    if not (shown := [(t, own) for t, own in crossed if any(depth > 1 for depth, _ in own)]):
        return None
    colours = _styles([c.model for _, own in shown for _, c in own], COLOURS)
    legend = [key(model, colour) for model, colour in colours.items()]
    figure, grid = panels(len(shown), (3.6, 1.9), legend=legend)
    for axes, (task, own) in zip(grid, shown, strict=True):
        axes.axhspan(*_FOUR_FIFTHS, color="#eeeeee")
        axes.axhline(1, color=GREY, linewidth=1)
        for index, (model, colour) in enumerate(colours.items()):
            dots = np.array([(d, c.disparate_impact.value) for d, c in own if c.model == model])
            if len(dots):
                shift = 0.4 * ((index + 0.5) / len(colours) - 0.5)
                depths = np.unique(dots[:, 0])
                means = [dots[dots[:, 0] == depth, 1].mean() for depth in depths]
                axes.plot(dots[:, 0] + shift, dots[:, 1], "o", color=colour, ms=3.5, alpha=0.6)
                axes.plot(depths + shift, means, color=colour)
        deepest = max(grouping.depth or 0 for a in task.audits for grouping in a.groupings)
        for empty in sorted(set(range(1, deepest + 1)) - {depth for depth, _ in own}):
            axes.text(empty, 1, "too small\nto tell", ha="center", va="bottom", size=8)
        axes.set(xticks=range(1, deepest + 1), xlim=(0.5, deepest + 0.5))
        title = short(f"{task.spec.name}: {own[0][1].label}", 40)
        axes.set(title=title, xlabel="attributes crossed (line: mean)", ylabel="disparate impact")
    share_heights(grid)
    return figure


def _by_depth(task: TaskResults) -> list[tuple[int, Comparison]]:
    """The leading comparisons of each intersection; its cells, where it has no two extremes."""
    found = []
    for audit in task.audits:
        depths = {grouping.name: grouping.depth for grouping in audit.groupings}
        label = task.main_label(audit)
        found += [
            (depth, own)
            for own in audit.comparisons
            if (depth := depths[own.grouping])
            and own.leading
            and own.label == label
            and own.disparate_impact.value is not None
        ]
    return found
