"""The evaluate stage's sections: what was found, then the pictures, then the tables."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.report.fairness import fairness_tables
from mavuno.evaluate.report.scores import MARKS_NOTE, marked, score_tables
from mavuno.evaluate.report.words import (
    SCOPE_NAMES,
    count,
    error_sentences,
    fairness_sentences,
    number,
    p_text,
    performance_sentences,
)
from mavuno.evaluate.summary import FEWEST_RESAMPLED, Coefficient, EvaluateSummary, TaskResults
from mavuno.runtime.blocks import Block, Bullets, Cell, Figure, Heading, Paragraph, Section, Table

_SCORE_FIGURES = {
    "models": "The models with their 95% intervals. The dashed line is the best trivial answer.",
    "confusion": "Each label's rows, by what the chosen model predicted.",
    "predictions": "What each model predicts, beside the labels.",
    "calibration": "Stated probabilities against how often they came true.",
    "scores": "The distribution of the labels.",
}
_FAIRNESS_FIGURES = {
    "groups": "The people in each group that is large enough to audit.",
    "auc-xauc": "AUC against ΔxAUC, with 95% intervals. Above 0, the first group is ranked higher.",
    "auc-impact": "AUC against disparate impact. 95% intervals are cut at 3; the band is 0.8–1.25.",
    "depth": "Disparate impact by the number of attributes crossed. Each dot is an intersection.",
}
_ERROR_FIGURES = {"coefficients": "The chosen model's coefficients, with 95% intervals."}


def sections(summary: EvaluateSummary, *, public: bool) -> list[Section]:
    if not summary.tasks:
        return []
    summary = summary.public() if public else summary
    parts = {
        "Baselines": _baselines(summary, public),
        "Fairness": _fairness(summary, public),
        "Error analysis": _error_analysis(summary, public),
        "Likely label errors": _label_errors(summary),
    }
    listed = ((title, list(blocks)) for title, blocks in parts.items())
    return [
        Section(title, blocks, rests_on_votes=True, findings_first=True)
        for title, blocks in listed
        if blocks
    ]


def _figures(summary: EvaluateSummary, captions: dict[str, str]) -> Iterator[Block]:
    for name, caption in captions.items():
        if name in summary.figures:
            yield Figure(f"figures/{name}.png", caption)


def _baselines(summary: EvaluateSummary, public: bool) -> Iterator[Block]:
    yield Bullets(list(performance_sentences(summary)))
    yield from _figures(summary, _SCORE_FIGURES)
    yield Paragraph(
        f"Brackets hold 95% intervals from {summary.resamples:,} resamples of people, not of "
        f"rows; a figure without them was the same in every resample, or rests on under "
        f"{FEWEST_RESAMPLED} people. {MARKS_NOTE}"
        + (" results.json has scores by label, and paired comparisons." if public else "")
    )
    for task in summary.tasks:
        yield Heading(task.spec.name)
        yield from score_tables(task, public)
    if summary.timings:
        rows: list[Sequence[Cell]] = [
            [t.model, t.train_seconds, t.predict_seconds_per_1000] for t in summary.timings
        ]
        yield Heading("Time")
        yield Table(["Model", "Seconds to train", "Seconds to predict 1,000 texts"], rows)


def _fairness(summary: EvaluateSummary, public: bool) -> Iterator[Block]:
    yield Bullets(list(fairness_sentences(summary)))
    yield from _figures(summary, _FAIRNESS_FIGURES)
    if any(audit.compared for task in summary.tasks for audit in task.audits):
        yield Paragraph(
            "In each comparison the group named first is taken as privileged. ΔxAUC above 0, or "
            "disparate impact below 1, means that it gets the label more readily. Adjusted "
            "disparate impact divides by the same ratio of true labels. The violation is the "
            "largest gap between a group's true-positive rate (TPR) and the overall one; FPR is "
            "the false-positive rate. A trivial answer has ΔxAUC 0 and no gaps, so a model marked "
            "† or ‡ may be fair only because it has learnt nothing. Intervals are not corrected "
            "for the number of comparisons, and flags are. People with a missing or refused "
            "attribute are left out of its comparisons."
        )
        yield Paragraph(
            "The tables show the largest groups. results.json has more groups, models and "
            "labels, the intersections, and F1 and error by group."
            if public
            else "Every comparison is in fairness.csv, in the evaluate folder."
        )
    for task in summary.tasks:
        if tables := list(fairness_tables(task, public)):
            yield Heading(task.spec.name)
            yield from tables


def _error_analysis(summary: EvaluateSummary, public: bool) -> Iterator[Block]:
    if not (sentences := list(error_sentences(summary))):
        return
    yield Bullets(sentences)
    yield from _figures(summary, _ERROR_FIGURES)
    yield Paragraph(
        "Least squares of human minus model on whether a text has each feature. For a score, a "
        "positive coefficient is under-prediction. For labels, the error is the probability that "
        "the model withheld from the right answer. Standard errors are clustered by person, and "
        "p-values have Holm's correction over all tasks and models."
    )
    if public:
        yield Paragraph("results.json has every coefficient.")
        return
    yield Paragraph("Standard errors are in parentheses.")
    for interactions in (False, True):
        for task in summary.tasks:
            yield from _coefficients(task, interactions)


def _coefficients(task: TaskResults, interactions: bool) -> Iterator[Block]:
    fits = [fit for fit in task.regressions if fit.interactions == interactions]
    for scope in dict.fromkeys(fit.scope for fit in fits):
        own = [fit for fit in fits if fit.scope == scope]
        rows: list[Sequence[Cell]] = [
            [" × ".join(terms[0].features), terms[0].rows, *map(_coefficient, terms)]
            for terms in zip(*(fit.coefficients for fit in own), strict=True)
        ]
        kind = "with pairwise interactions" if interactions else "main effects"
        caption = f"{task.spec.name}, {kind}, {SCOPE_NAMES[scope]} ({count(own[0].rows, 'row')})"
        names = [marked(task, scope, fit.model) for fit in own]
        yield Table(["Feature", "Rows", *names], rows, caption, folded=interactions)


def _coefficient(term: Coefficient) -> str:
    if term.value is None:
        return f"not estimable: {term.reason}"
    p_value = p_text(term.corrected_p, "p ")
    return f"{number(term.value)} ({number(term.standard_error or 0)}), {p_value}"


def _label_errors(summary: EvaluateSummary) -> Iterator[Block]:
    if not (tasks := [task for task in summary.tasks if task.label_errors]):
        return
    yield Paragraph(
        "A model that never saw these rows disputes their labels. Where the model is weak, most "
        "will be its own mistakes. The whole list is label-errors.csv, in the evaluate folder."
    )
    for task in tasks:
        rows: list[Sequence[Cell]] = [
            [e.id, e.text, e.label, e.origin, e.suggested, e.margin] for e in task.label_errors
        ]
        yield Table(
            ["Record id", "Text", "Label", "From", f"{task.chosen} says", "Margin"],
            rows,
            f"{task.spec.name}: {len(rows):,} of {count(task.disputed, 'disputed row')}",
            searchable=True,
            folded=True,
        )
