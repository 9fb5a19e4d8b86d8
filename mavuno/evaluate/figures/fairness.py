"""Pictures of the fairness audit. Each shows every group that is large enough."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from mavuno.evaluate.audit_facts import Audit, Comparison, Grouping
from mavuno.evaluate.figures.canvas import (
    COLOURS,
    GREY,
    MARKERS,
    Drawings,
    bounds,
    key,
    panels,
    short,
)
from mavuno.evaluate.figures.dots import Axis, Dot, dot_chart
from mavuno.evaluate.report.words import MEASURE_NAMES
from mavuno.evaluate.summary import EvaluateSummary, TaskResults
from mavuno.stats.estimate import Estimate
from mavuno.text.wording import plural

DRAWINGS = Drawings()
_SECTION = "Fairness"
_AXES = {
    "delta_xauc": Axis("ΔxAUC", 0),
    "disparate_impact": Axis("disparate impact", 1, ceiling=3),
}
_PANELS_A_PAGE = 24


def _leading(summary: EvaluateSummary) -> Iterator[tuple[TaskResults, Audit, Grouping, Comparison]]:
    """The comparisons of each task's main label, in the order of their groupings."""
    for task, audit in summary.audits():
        own = [c for c in audit.comparisons if c.leading and c.label == task.main_label]
        for grouping in audit.groupings:
            yield from ((task, audit, grouping, c) for c in own if c.grouping == grouping.name)


def _series(task: TaskResults) -> str:
    return task.spec.name + f": {task.main_label}" * (task.spec.type != "continuous")


def _heading(grouping: Grouping) -> str:
    return "named groups" if grouping.kind == "named" else grouping.name.replace("_", " ")


@DRAWINGS.add(
    "gaps",
    _SECTION,
    "Each group against the others, for the quoted model, with 95% intervals. ΔxAUC above 0, or "
    "disparate impact below 1, means that the group gets the label more readily.",
)
def gaps(summary: EvaluateSummary) -> Iterator[Figure]:
    dots = [
        Dot(_heading(grouping), c.group, getattr(c, name), _series(task), panel, name in c.flags)
        for task, _, grouping, c in _leading(summary)
        for panel, name in enumerate(_AXES)
        if c.model == task.chosen and grouping.kind != "intersection"
    ]
    return dot_chart(dots, *_AXES.values())


@DRAWINGS.add(
    "mentions",
    _SECTION,
    "Texts by the group that they name: how much more often than other texts they get the label "
    "wrongly, and how often the answer flips when the name is swapped, with 95% intervals.",
)
def mentions(summary: EvaluateSummary) -> Iterator[Figure]:
    dots = [
        Dot(f"{_series(t)}, {g.attribute}", c.group, c.false_positive_gap, c.model, 0, flagged)
        for t, _, g, c in _leading(summary)
        for flagged in ["false_positive_gap" in c.flags]
        if g.kind == "mention"
    ]
    flips = [
        Dot(f"{_series(task)}, {own.attribute}", own.group, own.rate, own.model, 1)
        for task in summary.tasks
        for audit in task.audits
        for own in audit.flips
    ]
    axes = Axis("false-positive gap", 0), Axis("answer flips", 0, percent=True)
    return dot_chart(dots + flips, *axes[: 1 + bool(flips)])


@DRAWINGS.add("groups", _SECTION, "The size of each group that is large enough to audit.")
def groups(summary: EvaluateSummary) -> Iterator[Figure]:
    sizes: dict[tuple[str, str], int] = {}
    for grouping in (g for task in summary.tasks for a in task.audits for g in a.groupings):
        for group in grouping.groups if grouping.kind == "attribute" else []:
            sizes.setdefault((_heading(grouping), group.name), group.people)
    dots = [Dot(*place, Estimate(people, 0, people)) for place, people in sizes.items()]
    return dot_chart(dots, Axis(plural(2, summary.unit)))


def _against_auc(measure: str, summary: EvaluateSummary) -> Iterator[Figure]:
    """A panel for each group, as in the health paper. With one model, `gaps` says it all."""
    points: dict[tuple[str, str], list[tuple[str, float, Comparison]]] = {}
    for task, audit, grouping, own in _leading(summary):
        scores = next(b for b in task.boards if b.scope == audit.scope).scores(own.model)
        auc = scores.classes[task.labels.index(own.label)].auc.value if scores else None
        if grouping.kind != "intersection" and None not in (auc, getattr(own, measure).value):
            points.setdefault((grouping.name, own.group), []).append((_series(task), auc or 0, own))
    every = [point for own in points.values() for point in own]
    colours = dict(zip(dict.fromkeys(series for series, *_ in every), COLOURS, strict=False))
    markers = dict(zip(dict.fromkeys(own.model for *_, own in every), MARKERS, strict=False))
    if len(markers) < 2:
        return
    legend = [key(*style) for style in colours.items()]
    legend += [key(model, marker=marker) for model, marker in markers.items()]
    axis, aucs = _AXES[measure], [auc for _, auc, _ in every]
    ends = np.minimum([bounds(getattr(own, measure)) for *_, own in every], axis.ceiling)
    ceiling = max(ends.max(), *(getattr(own, measure).value for *_, own in every))
    for start in range(0, len(points), _PANELS_A_PAGE):
        page = list(points.items())[start : start + _PANELS_A_PAGE]
        figure, grid = panels(len(page), 0.6, 3, 0.42, 0.05, 0.25, legend, shared=True, foot=0.3)
        for index, (axes, ((by, group), panel)) in enumerate(zip(grid, page, strict=True)):
            axes.axhline(axis.line or 0, color=GREY, linewidth=0.5)
            for series, x, own in (point for point in panel if point[2].model in markers):
                low, high = bounds(found := getattr(own, measure))
                (line,) = axes.plot([x] * 3, [low, found.value, high], color=colours[series])
                line.set(marker=markers[own.model], markevery=[1], linewidth=0.5, markersize=2)
            axes.set_title(
                f"{short(by.replace('_', ' '), 22)}\n" * (by != group) + short(group, 20),
                size=5,
                pad=1,
            )
            axes.set_xlim(min(aucs) - 0.02, max(aucs) + 0.02)
            axes.set_ylim(ends.min() - 0.02, ceiling + 0.02)
            axes.update({"xticks": []} if index // 3 < (len(page) - 1) // 3 else {"xlabel": "AUC"})
            axes.update({"yticks": []} if index % 3 else {"ylabel": MEASURE_NAMES[measure]})
        yield figure


for _name, _measure in (("auc-xauc", "delta_xauc"), ("auc-impact", "disparate_impact")):
    _caption = f"Each model's AUC against its {MEASURE_NAMES[_measure]}, with 95% intervals."
    DRAWINGS.add(_name, _SECTION, _caption)(partial(_against_auc, _measure))


@DRAWINGS.add(
    "depth",
    _SECTION,
    "Disparate impact by the number of attributes crossed. Each dot is an intersection, the line "
    "is their mean, and the band is 0.8–1.25.",
)
def impact_by_depth(summary: EvaluateSummary) -> Iterator[Figure]:
    found: dict[str, dict[str, list[tuple[int, float]]]] = {}
    for task, _, grouping, own in _leading(summary):
        if grouping.depth and (impact := own.disparate_impact.value) is not None:
            found.setdefault(_series(task), {}).setdefault(own.model, []).append(
                (grouping.depth, impact)
            )
    every = np.array([dot for own in found.values() for dots in own.values() for dot in dots])
    if not found or (deepest := int(every[:, 0].max())) < 2:
        return
    colours = dict(
        zip(dict.fromkeys(m for own in found.values() for m in own), COLOURS, strict=False)
    )
    figure, grid = panels(len(found), 0.95, 2, legend=[key(*style) for style in colours.items()])
    for axes, (title, by_model) in zip(grid, found.items(), strict=True):
        axes.axhspan(0.8, 1.25, color="#eeeeee")
        axes.axhline(1, color=GREY, linewidth=0.5)
        for index, (model, colour) in enumerate(colours.items()):
            depths, impacts = np.array(by_model.get(model, [])).reshape(-1, 2).T
            shift = 0.4 * ((index + 0.5) / len(colours) - 0.5)
            means = [impacts[depths == depth].mean() for depth in np.unique(depths)]
            axes.plot(depths + shift, impacts, "o", color=colour, markersize=1.5, alpha=0.6)
            axes.plot(np.unique(depths) + shift, means, color=colour)
        limits = min(every[:, 1].min(), 0.8) - 0.03, max(every[:, 1].max(), 1.25) + 0.03
        axes.set(xticks=range(1, deepest + 1), xlim=(0.5, deepest + 0.5), ylim=limits)
        axes.set(title=short(title), xlabel="attributes crossed", ylabel="disparate impact")
    yield figure
