"""The evaluate stage's sections: what was found, then the pictures, then the tables."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.report.fairness import depth_table, fairness_tables
from mavuno.evaluate.report.findings import fairness_sentences
from mavuno.evaluate.report.scores import MARKS_NOTE, marked, score_tables
from mavuno.evaluate.report.shares import share_blocks
from mavuno.evaluate.report.words import (
    AUTOMATIC_FLAGS,
    error_sentences,
    model_sentence,
    on_rows,
    p_text,
    performance_sentences,
)
from mavuno.evaluate.summary import FEWEST_RESAMPLED, Coefficient, EvaluateSummary, TaskResults
from mavuno.runtime.blocks import (
    Block,
    Bullets,
    Cell,
    Figure,
    Heading,
    Paragraph,
    RowList,
    Section,
    Table,
)
from mavuno.stats.estimate import number
from mavuno.text.wording import count


def sections(summary: EvaluateSummary, *, public: bool) -> list[Section]:
    summary = summary.public() if public else summary
    parts = {
        "Shares": share_blocks(summary, public),
        "Baselines": _baselines(summary),
        "Fairness": _fairness(summary, public),
        "Error analysis": _error_analysis(summary),
        "Likely label errors": _label_errors(summary),
    }
    found = []
    for title, part in parts.items():
        if blocks := list(part):
            pictures = (picture for picture in summary.figures if picture.section == title)
            blocks[1:1] = [Figure(f"figures/{own.name}.png", own.caption) for own in pictures]
            found.append(Section(title, blocks, rests_on_votes=True))
    return found


def _baselines(summary: EvaluateSummary) -> Iterator[Block]:
    if not summary.tasks:
        return
    yield Bullets(list(performance_sentences(summary)))
    yield Paragraph(model_sentence(summary))
    resampled = "people, not of rows" if summary.unit == "person" else "texts"
    yield Paragraph(
        f"Brackets hold 95% intervals from {summary.resamples:,} resamples of {resampled}; a "
        "figure without them was the same in every resample, or rests on under "
        f"{count(FEWEST_RESAMPLED, summary.unit)}. {MARKS_NOTE}"
    )
    for task in summary.tasks:
        yield Heading(task.spec.name)
        yield from score_tables(task)
    if summary.timings:
        rows: list[Sequence[Cell]] = [
            [t.model, t.train_seconds, t.predict_seconds_per_1000] for t in summary.timings
        ]
        yield Heading("Time")
        yield Table(["Model", "Seconds to train", "Seconds to predict 1,000 texts"], rows)


def _fairness(summary: EvaluateSummary, public: bool) -> Iterator[Block]:
    if not summary.tasks:
        return
    yield Bullets(list(fairness_sentences(summary)))
    if any(audit.compared for task in summary.tasks for audit in task.audits):
        yield Paragraph(
            "In each comparison the group named first is taken as privileged. ΔxAUC above 0, or "
            "disparate impact below 1, means that it gets the label more readily. Adjusted "
            "disparate impact divides by the same ratio of true labels. The violation is the "
            "largest gap between a group's true-positive rate (TPR) and the overall one; FPR is "
            "the false-positive rate. A trivial answer has ΔxAUC 0 and no gaps, so a model marked "
            "† or ‡ may be fair only because it has learnt nothing. Intervals are not corrected "
            "for the number of comparisons, and flags are. Rows with a missing or refused "
            "attribute are left out of its comparisons. A word list finds the groups that a text "
            "names, so it misses slurs and code words. A text with no known author counts once, "
            "together with its duplicates. "
            + (
                "Groups' sizes are rounded to tens, and a large group's figures are withheld where "
                "subtraction would show a small group's. results.json has the other models and "
                "labels."
                if public
                else "fairness.csv, in the evaluate folder, has every comparison."
            )
        )
    yield from depth_table(summary.tasks)
    for task in summary.tasks:
        if tables := list(fairness_tables(task, public, summary.unit)):
            yield Heading(task.spec.name)
            yield from tables


def _error_analysis(summary: EvaluateSummary) -> Iterator[Block]:
    if not (sentences := list(error_sentences(summary))):
        return
    yield Bullets([*sentences, AUTOMATIC_FLAGS[summary.human_flags]])
    yield Paragraph(
        "Least squares of human minus model on whether a text has each feature. For a score, a "
        "positive coefficient is under-prediction. For labels, the error is the probability that "
        "the model withheld from the right answer. Standard errors, in parentheses, are clustered "
        f"by {summary.unit}, and p-values have Holm's correction over all tasks and models."
    )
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
        caption = f"{task.spec.name}, {kind}, {on_rows(scope)} ({count(own[0].rows, 'row')})"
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
        "will be its own mistakes."
    )
    for task in tasks:
        caption = f"{task.spec.name}, disputed by {task.chosen}"
        yield RowList(str(task.label_errors), caption, folded=True)
