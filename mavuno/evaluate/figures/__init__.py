"""The pictures. They are drawn from the public summary alone, so any of them may be published."""

import warnings
from pathlib import Path

import matplotlib

from mavuno.evaluate.figures import fairness, scores
from mavuno.evaluate.figures.canvas import STYLE, save
from mavuno.evaluate.summary import EvaluateSummary

_MOST_TASKS = 8
_DRAWINGS = {
    "models": scores.models,
    "confusion": scores.confusion,
    "predictions": scores.predictions,
    "calibration": scores.calibration,
    "scores": scores.distributions,
    "coefficients": scores.coefficients,
    "groups": fairness.groups,
    "auc-xauc": fairness.auc_against_xauc,
    "auc-impact": fairness.auc_against_impact,
    "depth": fairness.impact_by_depth,
}


def draw_figures(public: EvaluateSummary, folder: Path) -> list[str]:
    """Draw each picture that has something to show, and return their names."""
    folder.mkdir(exist_ok=True)
    drawn = []
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's matplotlibrc must not change a release
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for name, draw in _DRAWINGS.items():
            if figure := draw(public.tasks[:_MOST_TASKS]):
                save(figure, folder / f"{name}.png")
                drawn.append(name)
    return drawn
