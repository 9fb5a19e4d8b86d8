"""Panels of a fixed size. Margins follow from the labels' widths, so a figure is drawn once."""

from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from PIL import Image

from mavuno.stats.estimate import Estimate

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as $5 or $x$ is text
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # a fixed title saves measuring every tick label
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.dpi": 100,
    "legend.frameon": False,
}
GREY = "#777777"
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
MARKERS = "osD^vP*X"

_WIDEST = 12.6
_GAP, _TITLE, _LEGEND_LINE = 0.3, 0.4, 0.24


def short(text: str, letters: int = 30) -> str:
    """One printable line. A long one loses its middle, since labels often differ at the end."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    tail = letters // 3
    return text if len(text) <= letters else f"{text[: letters - tail - 1]}…{text[-tail:]}"


def room_for(labels: Iterable[str], letters: int = 30) -> float:
    """The inches that tick labels need."""
    font, measure = FontProperties(), text_to_path.get_text_width_height_descent
    points = (measure(short(label, letters), font, ismath=False)[0] for label in set(labels))
    return 0.25 + max(points, default=0) / 72


def panels(
    count: int,
    size: tuple[float, float],
    left: float = 0.7,
    bottom: float = 0.55,
    legend: Sequence[Line2D] = (),
) -> tuple[Figure, list[Axes]]:
    """Rows of equal panels, each `size` inches with its own margins, above a shared legend."""
    width, height = left + size[0] + _GAP, bottom + size[1] + _TITLE
    rows = ceil(count / max(1, int(_WIDEST // width)))
    columns = ceil(count / rows)
    entry = room_for((str(line.get_label()) for line in legend), 40) + 0.45
    across = max(1, min(len(legend), int(columns * width // entry)))
    footer = _LEGEND_LINE * ceil(len(legend) / across) + (0.1 if legend else 0)
    whole = columns * width, rows * height + footer
    figure = Figure(whole)
    if legend:
        figure.legend(
            legend, [str(h.get_label()) for h in legend], loc="lower center", ncols=across
        )
    found = []
    for row, column in (divmod(index, columns) for index in range(count)):
        x, y = column * width + left, (rows - 1 - row) * height + bottom + footer
        axes = figure.add_axes((x / whole[0], y / whole[1], size[0] / whole[0], size[1] / whole[1]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        # Fixed places for the axis labels save measuring the ticks too.
        axes.xaxis.set_label_coords(0.5, (0.24 - bottom) / size[1])
        axes.yaxis.set_label_coords((0.2 - left) / size[0], 0.5)
        found.append(axes)
    return figure, found


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the y axis from the top down."""
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def share_heights(grid: list[Axes]) -> None:
    """One scale for all panels, so that a small gap does not look as large as a big one."""
    lows, highs = zip(*(axes.get_ylim() for axes in grid), strict=True)
    for axes in grid:
        axes.set_ylim(min(lows), max(highs))


def key(label: str, colour: str = GREY, marker: str = "o") -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=short(label, 40))


def bounds(figure: Estimate) -> tuple[float, float]:
    """An interval to draw. A missing bound is the value itself."""
    value = figure.value or 0.0
    return (
        value if figure.low is None else figure.low,
        value if figure.high is None else figure.high,
    )


def save(figure: Figure, path: Path) -> None:
    """Write a PNG with no metadata, so that equal pictures are equal files."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image.convert("RGB").save(path, compress_level=3)
