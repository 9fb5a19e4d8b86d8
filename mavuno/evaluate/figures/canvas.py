"""Figures as wide as a paper's column. Margins follow from the labels, so none is drawn twice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from PIL import Image

from mavuno.evaluate.summary import EvaluateSummary, Picture
from mavuno.stats.estimate import Estimate
from mavuno.text.wording import one_line

Draw = Callable[[EvaluateSummary], Iterator[Figure]]

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as $5 or $x$ is text
    "font.size": 6.5,
    "axes.titlesize": 7,
    "axes.titlepad": 3,
    "axes.titley": 1.0,  # a fixed title saves measuring every tick label
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 0.8,
    "lines.markersize": 3,
    "figure.dpi": 200,
    "legend.frameon": False,
    "legend.columnspacing": 0.8,
    "legend.handletextpad": 0.1,
    "svg.fonttype": "none",
    "svg.hashsalt": "mavuno",
    **{
        f"{axis}tick.major.{k}": v
        for axis in "xy"
        for k, v in (("size", 2), ("width", 0.5), ("pad", 2))
    },
}
GREY = "#777777"
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
MARKERS = "osD^vP<X"

COLUMN = 3.03  # inches: ACL's 7.7 cm, the narrowest of the usual templates
_GAP, _LEGEND_LINE = 0.1, 0.14


class Drawings(list[tuple[Picture, Draw]]):
    """A module's pictures. Decorating a function is all that it takes to add one."""

    def add(self, name: str, section: str, caption: str) -> Callable[[Draw], Draw]:
        def declare(draw: Draw) -> Draw:
            self.append((Picture(name=name, section=section, caption=caption), draw))
            return draw

        return declare


def short(text: str, letters: int = 26) -> str:
    """One printable line. A long one loses its middle, since labels often differ at the end."""
    text = one_line(text)
    tail = letters // 3
    return text if len(text) <= letters else f"{text[: letters - tail - 1]}…{text[-tail:]}"


def room_for(labels: Iterable[str], letters: int = 26) -> float:
    """The inches that tick labels need."""
    font, measure = FontProperties(), text_to_path.get_text_width_height_descent
    longest = sorted({short(label, letters) for label in labels}, key=lambda s: (-len(s), s))[:5]
    return 0.14 + max((measure(label, font, ismath=False)[0] for label in longest), default=0) / 72


def panels(
    count: int,
    height: float,
    across: int = 1,
    left: float = 0.42,
    bottom: float = 0.35,
    top: float = 0.2,
    legend: Sequence[Line2D] = (),
    shared: bool = False,
    foot: float = 0,
) -> tuple[Figure, list[Axes]]:
    """Rows of equal panels above a legend. Those that share a y axis have one left margin, and
    those that share an x axis have `foot` inches under the last row."""
    across = min(across, count)
    rows, step = ceil(count / across), bottom + height + top
    stride = (COLUMN - left * shared) / across
    width = stride - _GAP - left * (not shared)
    entry = room_for((str(line.get_label()) for line in legend), 40) + 0.15
    entries = max(1, min(len(legend), int(COLUMN // entry)))
    footer = _LEGEND_LINE * ceil(len(legend) / entries) + 0.06 * bool(legend) + foot
    whole = rows * step + footer
    figure = Figure((COLUMN, whole))
    if legend:
        labels = [str(line.get_label()) for line in legend]
        figure.legend(legend, labels, loc="lower center", ncols=entries, borderaxespad=0)
    found = []
    for row, column in (divmod(index, across) for index in range(count)):
        x, y = column * stride + left, (rows - 1 - row) * step + bottom + footer
        axes = figure.add_axes((x / COLUMN, y / whole, width / COLUMN, height / whole))
        for axis, inches in ((axes.xaxis, width), (axes.yaxis, height)):
            axis.set_major_locator(
                MaxNLocator(5 if inches > 1.2 else 3 if inches > 0.75 else 2, steps=[1, 2, 5, 10])
            )
        if width < 0.75:
            axes.tick_params(axis="x", labelsize=5)
        # Fixed places for the axis labels save measuring the ticks too.
        axes.xaxis.set_label_coords(0.5, (0.16 - bottom - foot) / height)
        axes.yaxis.set_label_coords((0.12 - left) / width, 0.5)
        found.append(axes)
    return figure, found


def key(label: str, colour: str = GREY, marker: str = "o") -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=short(label, 40))


def bounds(figure: Estimate) -> tuple[float, float]:
    """An interval to draw. A missing bound is the value itself."""
    value = figure.value or 0.0
    return (
        value if figure.low is None else figure.low,
        value if figure.high is None else figure.high,
    )


def save(figure: Figure, folder: Path, name: str) -> None:
    """Write a PNG, a PDF and an SVG with no dates, so that equal pictures are equal files."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image.convert("RGB").save(folder / f"{name}.png", compress_level=3)
    figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
    # Letters become outlines. Publishers refuse matplotlib's Type 3 fonts, and embedding a
    # TrueType font takes longer than all the drawing.
    for text in figure.findobj(Text):
        text.set_path_effects([Normal()])
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
