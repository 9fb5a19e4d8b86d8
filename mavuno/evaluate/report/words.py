"""The evaluation in plain sentences, written from its numbers."""

from collections.abc import Iterator

from mavuno.evaluate.summary import (
    GROUP_DIGITS,
    KEY_METRICS,
    SIGNIFICANCE,
    Comparison,
    EvaluateSummary,
    Scoreboard,
    TaskResults,
)
from mavuno.stats.estimate import TOO_SMALL, Estimate

METRIC_NAMES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "weighted_precision": "weighted precision",
    "weighted_recall": "weighted recall",
    "f1": "F1 of high",
    "precision": "precision of high",
    "recall": "recall of high",
    "auc": "AUC",
    "r": "r",
    "rmse": "RMSE",
    "mse": "MSE",
    "brier": "Brier score",
    "ece": "calibration error",
    "error_rate": "error rate",
    "mean_error": "mean of human − model",
}
SCOPE_NAMES = {
    "test": "on the test rows",
    "validation": "on the validation rows",
    "cross-validation": "in cross-validation",
    "all labelled": "on all labelled rows",
}
_MEASURES = {
    "true_positive_gap": "true-positive rate",
    "false_positive_gap": "false-positive rate",
    "disparate_impact": "chance of the label",
    "delta_xauc": "place in the ranking",
}
_AGREEMENT = {"llm": "an LLM", "unstated": "labels of unstated origin"}
_MOST_LISTED = 5
_NEARLY_ALWAYS = 0.95


def count(number: int, noun: str) -> str:
    plural = "people" if noun == "person" else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def number(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def p_text(p_value: float | None, prefix: str = "") -> str | None:
    """With the prefix "p ", a phrase such as "p = 0.012"; without, a table cell."""
    if p_value is None:
        return None
    return f"{prefix}< 0.001" if p_value < 0.001 else f"{prefix and prefix + '= '}{p_value:.3f}"


def shown(figure: Estimate, digits: int = 3) -> str:
    """A figure with its interval, or the reason why there is none."""
    if figure.value is None:
        return TOO_SMALL if figure.reason == TOO_SMALL else f"undefined: {figure.reason}"
    if figure.low is None:
        return number(figure.value, digits)
    high = "no limit" if figure.high is None else number(figure.high, digits)
    return f"{number(figure.value, digits)} [{number(figure.low, digits)}, {high}]"


def population(board: Scoreboard) -> str:
    return (
        f"{SCOPE_NAMES[board.scope]} ({count(board.rows, 'row')}, {count(board.people, 'person')})"
    )


def headline(summary: EvaluateSummary) -> str:
    if not summary.tasks:
        return "nothing to evaluate"
    parts = []
    for task in summary.tasks:
        metric = KEY_METRICS[task.spec.type][0]
        scores = task.boards[0].scores(task.chosen or "") or task.boards[0].models[0]
        value = scores.metrics[metric].value
        figure = "undefined" if value is None else number(value)
        parts.append(f"{task.spec.name} {METRIC_NAMES[metric]} {figure}")
    audits = [audit for task in summary.tasks for audit in task.audits]
    compared, flagged = sum(a.compared for a in audits), sum(a.flagged for a in audits)
    fairness = f"{flagged:,} of {count(compared, 'group comparison')} flagged"
    return ", ".join(parts) + "; " + (fairness if compared else "no groups to compare")


def performance_sentences(summary: EvaluateSummary) -> Iterator[str]:
    for task in summary.tasks:
        board, name = task.boards[0], task.spec.name
        if not (scores := board.scores(task.chosen or "")):
            yield f"{name}: only the trivial baseline was scored."
            continue
        first, *others = KEY_METRICS[task.spec.type]
        if (reason := scores.metrics[first].reason) is not None:
            yield f"{name}: {population(board)}, {METRIC_NAMES[first]} is undefined: {reason}."
            continue
        bar = max(s.metrics[first].value or 0 for s in board.models if s.trivial)
        relation = {
            "beats": "which beats",
            "unclear": "which cannot be told apart from",
            "no": "which does not beat",
        }[scores.verdicts[first]]
        sentence = (
            f"{name}: {population(board)}, {scores.model} has {METRIC_NAMES[first]} "
            f"{shown(scores.metrics[first])}, {relation} the trivial baseline's {number(bar)}."
        )
        if behind := [METRIC_NAMES[m] for m in others if scores.verdicts.get(m) == "no"]:
            listed = " and ".join(filter(None, [", ".join(behind[:-1]), behind[-1]]))
            sentence += f" A trivial answer does as well or better on {listed}."
        for whole in (s for s in board.models if s.reads_respondent and s is not scores):
            sentence += (
                f" Reading all of a person's answers, {whole.model} has {METRIC_NAMES[first]} "
                f"{shown(whole.metrics[first])}."
            )
        if source := _AGREEMENT.get(task.spec.truth):
            sentence += f" These scores are agreement with {source}, not accuracy."
        yield sentence


def fairness_sentences(summary: EvaluateSummary) -> Iterator[str]:
    audits = [(task, audit) for task in summary.tasks for audit in task.audits]
    compared, flagged = sum(a.compared for _, a in audits), sum(a.flagged for _, a in audits)
    if not compared:
        yield (
            "Nothing can be told about fairness: no attribute divides the scored rows into groups "
            f"of at least {summary.min_group} people."
        )
        return
    test = f"a permutation test that allows a {SIGNIFICANCE:.0%} chance of any false finding"
    verb = "survives" if flagged < 2 else "survive"
    yield f"Of {count(compared, 'comparison')} between groups, {flagged or 'none'} {verb} {test}."
    yield from _findings([(t, c) for t, audit in audits for c in audit.comparisons if c.flags])
    yield from _one_answer_models(summary)
    widths = sorted(
        (figure.high - figure.low) / 2
        for _, audit in audits
        for figure in (c.true_positive_gap for c in audit.comparisons if c.leading)
        if figure.low is not None and figure.high is not None
    )
    if widths:
        yield (
            "An unflagged group is not shown to be treated fairly: a typical gap in true-positive "
            f"rates is known only to within {100 * widths[len(widths) // 2]:.0f} points either way."
        )
    small = max(sum(g.too_small for g in audit.groupings) for _, audit in audits)
    if small:
        yield (
            f"{count(small, 'group')} with fewer than {summary.min_group} people "
            f"{'is' if small == 1 else 'are'} {TOO_SMALL}."
        )
    if unopposed := [g.depth or 0 for g in audits[0][1].groupings if g.extremes_too_small]:
        yield (
            f"In {count(len(unopposed), 'intersection')}, of up to {max(unopposed)} attributes, "
            "too few people are privileged on every count, or on none, to compare the two."
        )


def _one_answer_models(summary: EvaluateSummary) -> Iterator[str]:
    """A model can rank well, and so go unmarked, while it gives nearly everyone one answer."""
    for task in summary.tasks:
        board = task.boards[0]
        if task.spec.type != "multi" and (scores := board.scores(task.chosen or "")):
            rows, label = max(zip(scores.predicted, task.labels, strict=True))
            if rows >= _NEARLY_ALWAYS * board.rows:
                yield (
                    f"{task.spec.name}: {scores.model} answers “{label}” for "
                    f"{rows / board.rows:.0%} of rows, so equal rates of that answer say little."
                )


def _findings(flagged: list[tuple[TaskResults, Comparison]]) -> Iterator[str]:
    """The surest finding about each of the first few groups."""

    def priority(finding: tuple[TaskResults, Comparison]) -> tuple[bool, float, int]:
        # Of two mirrored labels, the rarer is the one that people ask about.
        task, own = finding
        rows = task.boards[0].models[0].classes[task.labels.index(own.label)].rows
        return not own.leading, own.p_value, rows

    surest: dict[tuple[str, str, str], tuple[TaskResults, Comparison]] = {}
    for task, own in sorted(flagged, key=priority):
        surest.setdefault((task.spec.name, own.grouping, own.group), (task, own))
    for task, own in list(surest.values())[:_MOST_LISTED]:
        measure, side = next(iter(own.flags.items()))
        yield (
            f"{task.spec.name}: for the label “{own.label}”, {own.model} gives the group "
            f"“{own.group}” ({own.grouping}; {count(own.people, 'person')}) a {side} "
            f"{_MEASURES[measure]} than {own.against}, for like true labels ({flag_name(measure)} "
            f"{shown(getattr(own, measure), GROUP_DIGITS)}; corrected {p_text(own.p_value, 'p ')})."
        )


def flag_name(measure: str) -> str:
    return {
        "true_positive_gap": "TPR gap",
        "false_positive_gap": "FPR gap",
        "disparate_impact": "disparate impact",
        "delta_xauc": "ΔxAUC",
    }[measure]


def error_sentences(summary: EvaluateSummary) -> Iterator[str]:
    fits = [(t, fit) for t in summary.tasks for fit in t.regressions if not fit.interactions]
    terms = [(task, fit, c) for task, fit in fits for c in fit.coefficients]
    tested = [term for term in terms if term[2].corrected_p is not None]
    found = [term for term in tested if (term[2].corrected_p or 0) <= SIGNIFICANCE]
    if tested and not found:
        yield "No single feature is shown to go with the errors, once p-values are corrected."
    for task, fit, own in sorted(found, key=lambda term: term[2].corrected_p or 0)[:_MOST_LISTED]:
        value = own.value or 0
        if task.spec.type == "continuous":
            effect = f"{'under' if value > 0 else 'over'}-predicts by {number(abs(value))} more"
        else:
            effect = f"has an error {number(abs(value))} {'larger' if value > 0 else 'smaller'}"
        yield (
            f"{task.spec.name}: {fit.model} {effect} on texts with the feature "
            f"“{own.features[0]}” (standard error {number(own.standard_error or 0)})."
        )
    never = {c.features[0] for *_, c in terms} - {c.features[0] for *_, c in tested}
    if never:
        yield f"These features are too rare, or collinear, to estimate: {', '.join(sorted(never))}."
