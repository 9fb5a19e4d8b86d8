"""Which features of the language go with a model's errors."""

import numpy as np

from mavuno.evaluate.rows import LabelledRows
from mavuno.evaluate.runs import Run, ScoredSplit
from mavuno.evaluate.summary import Coefficient, Regression
from mavuno.runtime.schemas import TAXONOMY
from mavuno.stats.bootstrap import Floats
from mavuno.stats.regression import DesignMatrix
from mavuno.stats.significance import holm


def regressions(
    scored_split: ScoredSplit, models: list[str], features: list[str], fewest: int
) -> list[Regression]:
    """For each model, OLS with main effects only, and again with pairwise interactions."""
    rows = scored_split.rows
    flags = {name: (rows.frame[TAXONOMY + name].fill_null(0) > 0).to_numpy() for name in features}
    if not flags:
        return []
    designs = {pairs: DesignMatrix(flags, rows.units, pairs, fewest) for pairs in (False, True)}
    return [
        Regression(
            model=model,
            scope=scored_split.scope,
            rows=rows.frame.height,
            interactions=pairs,
            coefficients=[
                Coefficient(
                    features=list(term.features),
                    rows=term.rows,
                    value=_rounded(term.coefficient),
                    standard_error=_rounded(term.standard_error),
                    p_value=_rounded(term.p_value),
                    reason=term.reason,
                )
                for term in design.fit(human_minus_model(rows, scored_split.models[model][0]))
            ],
        )
        for model in models
        for pairs, design in designs.items()
    ]


def human_minus_model(rows: LabelledRows, run: Run) -> Floats:
    """The true score less the predicted one; for labels, the probability withheld from them."""
    if run.values is not None:
        return rows.values - run.values
    stated = run.scores if run.probabilities else run.predicted.astype(np.float64)
    if rows.spec.type == "single":
        return 1 - stated[rows.truth]
    return np.abs(rows.truth - stated).mean(axis=1, where=rows.coded)


def correct_p_values(fits: list[Regression]) -> None:
    """Holm's correction over all tasks and models, for each of the two kinds of regression."""
    for interactions in (False, True):
        family = [c for fit in fits if fit.interactions == interactions for c in fit.coefficients]
        for coefficient, corrected in zip(family, holm([c.p_value for c in family]), strict=True):
            coefficient.corrected_p = corrected


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.8g}")
