"""The evaluation in plain sentences, written from its numbers."""

from collections.abc import Iterator

from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.summary import (
    ALL_LABELLED,
    CROSS_VALIDATION,
    SIGNIFICANCE,
    EvaluateSummary,
    ModelScores,
    Scope,
    Scoreboard,
)
from mavuno.runtime.handover import TRIVIAL
from mavuno.stats.estimate import Estimate, number, shown
from mavuno.text.wording import count, listed

MEASURE_NAMES = {
    "delta_xauc": "ΔxAUC",
    "disparate_impact": "disparate impact",
    "true_positive_gap": "TPR gap",
    "false_positive_gap": "FPR gap",
}
_AGREEMENT = {"llm": "an LLM", "unstated": "labels of unstated origin"}
_MOST_LISTED = 5
AUTOMATIC_FLAGS = {  # by whether a source has people's flags
    False: "This analysis rests on automatic flags, from word lists that miss some cases.",
    True: "This analysis rests on automatic flags, except where a source has people's own.",
}


def on_rows(scope: Scope) -> str:
    return "in cross-validation" if scope == CROSS_VALIDATION else f"on {_rows(scope)} rows"


def _rows(scope: Scope) -> str:
    return scope if scope == ALL_LABELLED else f"the {scope}"


def p_text(p_value: float | None, prefix: str = "") -> str | None:
    """With the prefix "p ", a phrase such as "p = 0.012"; without, a table cell."""
    if p_value is None:
        return None
    return f"{prefix}< 0.001" if p_value < 0.001 else f"{prefix and prefix + '= '}{p_value:.3f}"


def percent(figure: Estimate, digits: int = 0) -> str:
    """A share with its interval."""
    if figure.value is None or figure.low is None or figure.high is None:
        return figure.reason or f"{figure.value:.{digits}%}"
    low, high = (number(100 * bound, digits) for bound in (figure.low, figure.high))
    return f"{figure.value:.{digits}%} [{low}, {high}]"


def population(board: Scoreboard) -> str:
    people = f", {count(board.people, 'person')}" * (board.people != board.rows)
    return f"{on_rows(board.scope)} ({count(board.rows, 'row')}{people})"


def headline(summary: EvaluateSummary) -> str:
    if not summary.tasks:
        return "nothing to evaluate"
    parts = []
    for task in summary.tasks:
        metric = key_metrics(task.spec.type)[0]
        scores = task.boards[0].scores(task.chosen or "") or task.boards[0].models[0]
        value = scores.metrics[metric].value
        figure = "undefined" if value is None else number(value)
        parts.append(f"{task.spec.name} {METRICS[metric].wording} {figure}")
    audits = [audit for task in summary.tasks for audit in task.audits]
    compared, flagged = sum(a.compared for a in audits), sum(a.flagged for a in audits)
    fairness = f"{flagged:,} of {count(compared, 'group comparison')} flagged"
    return ", ".join(parts) + "; " + (fairness if compared else "no groups to compare")


def model_sentence(summary: EvaluateSummary, only: list[str] | None = None) -> str:
    scored = {s.model: s for task in summary.tasks for b in task.boards for s in b.models}
    described = [
        f"{name} is {summary.models.get(name, 'an outside model').rstrip('.')}"
        for name, scores in scored.items()
        if not scores.trivial and summary.models.get(name) != "" and name in (only or scored)
    ]
    trivial = "The trivial baseline gives every row the commonest label, or the mean"
    return "; ".join([trivial, *described]) + "."


def best_trivial(board: Scoreboard, metric: str) -> ModelScores:
    trivial = (scores for scores in board.models if scores.trivial)
    return max(trivial, key=lambda scores: scores.metrics[metric].value or 0)


def performance_sentences(summary: EvaluateSummary) -> Iterator[str]:
    for task in summary.tasks:
        board, name = task.boards[0], task.spec.name
        if not (scores := board.scores(task.chosen or "")):
            yield f"{name}: only the trivial baseline was scored."
            continue
        first, *others = key_metrics(task.spec.type)
        if (reason := scores.metrics[first].reason) is not None:
            yield f"{name}: {population(board)}, {METRICS[first].wording} is undefined: {reason}."
            continue
        bar = best_trivial(board, first)
        relation = {
            "beats": "which beats",
            "unclear": "which cannot be told apart from",
            "no": "which does not beat",
        }[scores.verdicts[first]]
        sentence = (
            f"{name}: {population(board)}, {scores.model} has {METRICS[first].wording} "
            f"{shown(scores.metrics[first])}, {relation} the "
            f"{'trivial' if bar.model == TRIVIAL else f'“{bar.model}”'} baseline's "
            f"{number(bar.metrics[first].value or 0)}."
        )
        if behind := [METRICS[m].wording for m in others if scores.verdicts.get(m) == "no"]:
            sentence += f" A trivial answer does as well or better on {listed(behind)}."
        if source := _AGREEMENT.get(task.spec.truth):
            sentence += f" These scores are agreement with {source}, not accuracy."
        yield sentence


def error_sentences(summary: EvaluateSummary) -> Iterator[str]:
    fits = [(t, fit) for t in summary.tasks for fit in t.regressions if not fit.interactions]
    terms = [(task, fit, c) for task, fit in fits for c in fit.coefficients]
    tested = [term for term in terms if term[2].corrected_p is not None]
    found = [term for term in tested if (term[2].corrected_p or 0) <= SIGNIFICANCE]
    if tested and not found:
        names = dict.fromkeys(term[2].features[0].replace("_", " ") for term in tested)
        yield f"No feature of the text ({', '.join(names)}) is shown to go with the errors."
    found.sort(key=lambda term: (term[1].model != term[0].chosen, term[2].corrected_p or 0))
    for task, fit, own in found[:_MOST_LISTED]:
        value, feature = own.value or 0, own.features[0].replace("_", " ")
        feature += " words" * (feature == "tribal")
        if task.spec.type == "continuous":
            effect = f"{'under' if value > 0 else 'over'}-predicts by {number(abs(value))} more"
        else:
            more = "less" if value > 0 else "more"
            effect = f"gives the right label {number(abs(value))} {more} probability"
        yield (
            f"In {task.spec.name}, {fit.model} {effect} on texts with "
            f"{feature} (standard error {number(own.standard_error or 0)})."
        )
    never = {c.features[0] for *_, c in terms} - {c.features[0] for *_, c in tested}
    if never:
        yield f"These features are too rare, or collinear, to estimate: {', '.join(sorted(never))}."
