"""The chart that most pictures are: named rows under headings, with a dot and an interval each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mavuno.evaluate.figures.canvas import (
    COLOURS,
    GREY,
    MARKERS,
    bounds,
    key,
    panels,
    room_for,
    short,
)
from mavuno.stats.estimate import Estimate

_TALLEST = 7.5  # inches
_Row = tuple[str, str | None]  # a heading, and a name under it


@dataclass(frozen=True)
class Dot:
    heading: str
    row: str
    figure: Estimate
    series: str = ""
    panel: int = 0
    flagged: bool = False


@dataclass(frozen=True)
class Axis:
    label: str
    line: float | None = None  # where there is no gap
    ceiling: float = np.inf  # intervals are cut here
    percent: bool = False


def dot_chart(dots: Sequence[Dot], *axes: Axis) -> Iterator[Figure]:
    """Every row is shown, on as many pages as that takes. All pages have one scale."""
    if not (dots := [dot for dot in dots if dot.figure.value is not None]):
        return
    series = list(dict.fromkeys(dot.series for dot in dots))[: len(COLOURS)]
    legend = [key(*style) for style in zip(series, COLOURS, MARKERS, strict=False) if style[0]]
    legend += [key("flagged", "black", "*")] * any(dot.flagged for dot in dots)
    names: dict[str, dict[str | None, None]] = {}
    for dot in dots:
        names.setdefault(dot.heading, {None: None})[dot.row] = None
    rows = [(heading, name) for heading, own in names.items() for name in own]
    step, left = 0.08 + 0.035 * len(series), max(0.5, room_for(dot.row for dot in dots))
    size = ceil(len(rows) / ceil(len(rows) * step / _TALLEST))
    for start in range(0, len(rows), size):
        page = list(dict.fromkeys([(rows[start][0], None), *rows[start : start + size]]))
        page = page[:-1] if page[-1][1] is None else page
        figure, grid = panels(
            len(axes), step * len(page), len(axes), left, top=0.05, legend=legend, shared=True
        )
        _name_rows(grid[0], page)
        for panel, (own, axis) in enumerate(zip(grid, axes, strict=True)):
            _draw(own, axis, [dot for dot in dots if dot.panel == panel], page, series)
        yield figure


def _name_rows(axes: Axes, page: list[_Row]) -> None:
    """As plain text, which draws several times faster than ticks."""
    box = axes.get_position()
    for y, (heading, name) in enumerate(page):
        place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
        if name is None:
            white = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
            x = (0.01 - box.x0) / box.width
            axes.text(x, y, short(heading, 48), weight="bold", bbox=white, **place)
        else:
            axes.text(-0.015 / box.width, y, short(name), ha="right", **place)
    axes.set_zorder(1)  # a long heading runs on over the next panel


def _draw(axes: Axes, axis: Axis, dots: list[Dot], page: list[_Row], series: list[str]) -> None:
    place = {row: y for y, row in enumerate(page)}
    spans = np.array([(dot.figure.value, *bounds(dot.figure)) for dot in dots]).reshape(-1, 3)
    spans[:, 2] = np.minimum(spans[:, 2], np.maximum(axis.ceiling, spans[:, 0]))
    ys = np.array([place.get((dot.heading, dot.row), np.nan) for dot in dots])
    flagged = np.array([dot.flagged for dot in dots], bool)
    for index, name in enumerate(series):
        own = np.array([dot.series == name for dot in dots], bool) & ~np.isnan(ys)
        y, colour = ys + 0.7 * ((index + 0.5) / len(series) - 0.5), COLOURS[index]
        axes.hlines(y[own], *spans[own, 1:].T, color=colour)
        for chosen, marker, size in (
            (own & ~flagged, MARKERS[index], 2.5),
            (own & flagged, "*", 6),
        ):
            if chosen.any():
                axes.plot(spans[chosen, 0], y[chosen], marker, color=colour, markersize=size)
    if len(page) > 8:
        bands = [y for y, (_, name) in enumerate(page) if name is not None and y % 2]
        across = axes.get_yaxis_transform()
        axes.hlines(bands, 0, 1, color="#e4e4e4", linewidth=0.4, zorder=0, transform=across)
    ends = [*spans.ravel(), *([] if axis.line is None else [axis.line])]
    margin = 0.06 * (np.ptp(ends) or 1)
    if axis.line is not None:
        axes.axvline(axis.line, color=GREY, linewidth=0.5, zorder=0)
    if axis.percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel=axis.label, yticks=[], ylim=(len(page) - 0.4, -0.6))
    axes.set_xlim(min(ends) - margin, max(ends) + margin)
    axes.spines["left"].set_visible(False)
