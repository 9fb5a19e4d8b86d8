"""The pictures. They are drawn from the public summary alone, so any of them may be published."""

import warnings
from pathlib import Path

import matplotlib

from mavuno.evaluate.figures import fairness, scores
from mavuno.evaluate.figures.canvas import STYLE, save
from mavuno.evaluate.summary import EvaluateSummary, Picture

_MOST_TASKS = 8


def draw_figures(public: EvaluateSummary, folder: Path) -> list[Picture]:
    """Draw each picture that has something to show. One too long for a page gets several."""
    folder.mkdir(exist_ok=True)
    public, drawn = public.model_copy(update={"tasks": public.tasks[:_MOST_TASKS]}), []
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's matplotlibrc must not change a release
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for picture, draw in (*scores.DRAWINGS, *fairness.DRAWINGS):
            for page, figure in enumerate(draw(public), start=1):
                further = {"name": f"{picture.name}-{page}", "caption": "Continued."}
                drawn.append(picture.model_copy(update=further if page > 1 else {}))
                save(figure, folder, drawn[-1].name)
    return drawn
