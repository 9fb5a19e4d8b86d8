"""The little that the dataset card says of the evaluation. REPORT.md has the rest."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.report.findings import fairness_sentences
from mavuno.evaluate.report.scores import score_cell
from mavuno.evaluate.report.shares import METHODS, share_cell
from mavuno.evaluate.report.words import (
    AUTOMATIC_FLAGS,
    best_trivial,
    error_sentences,
    model_sentence,
    performance_sentences,
)
from mavuno.evaluate.summary import OVERALL, EvaluateSummary, Share
from mavuno.runtime.blocks import Block, Bullets, Cell, Paragraph, Section, Table
from mavuno.text.wording import listed

_MOST_TASKS = 6
_MOST_MODELS = 4
_MOST_CLASSES = 12
_MOST_SENTENCES = 14


def card_sections(public: EvaluateSummary) -> list[Section]:
    parts = {
        "Shares": _shares(public),
        "Baselines": _baselines(public),
        "Fairness": _fairness(public),
    }
    found = ((title, list(blocks)) for title, blocks in parts.items())
    return [Section(title, blocks, rests_on_votes=True) for title, blocks in found if blocks]


def _shares(public: EvaluateSummary) -> Iterator[Block]:
    """Only where weights or a correction make them differ from the counts of the labels."""
    overall: dict[tuple[str, str], list[Share]] = {}
    for share in public.shares:
        if share.by == OVERALL and (share.weighted or share.uncorrected is not None):
            overall.setdefault((share.task, share.population), []).append(share)
    sentences = [
        f"{task} in {population}{', weighted' * own[0].weighted}, {METHODS[own[0].method]}: "
        + listed(f"{s.label or 'mean'} {share_cell(s, True)}" for s in own[:_MOST_CLASSES])
        + "."
        for (task, population), own in overall.items()
    ]
    if sentences:
        yield Bullets(sentences[:_MOST_TASKS])


def _baselines(public: EvaluateSummary) -> Iterator[Block]:
    if not (tasks := public.tasks[:_MOST_TASKS]):
        return
    others = [s.model for task in tasks for s in task.boards[0].models if not s.trivial]
    bars = (best_trivial(t.boards[0], key_metrics(t.spec.type)[0]).model for t in tasks)
    models = [*bars, *(task.chosen for task in tasks if task.chosen), *others]
    models = list(dict.fromkeys(models))[:_MOST_MODELS]
    yield Paragraph(model_sentence(public, models))
    yield Bullets(list(performance_sentences(public))[:_MOST_TASKS])
    shown = [(t, m) for t in tasks for m in key_metrics(t.spec.type)[: 1 if len(tasks) > 2 else 3]]
    rows: list[Sequence[Cell]] = [
        [task.spec.name, METRICS[metric].wording, *cells]
        for task, metric in shown
        for cells in [[score_cell(task.boards[0].scores(model), metric) for model in models]]
    ]
    yield Table(["Task", "Metric", *models], rows, "Scores on those rows, with 95% intervals")
    verdicts = {s.verdicts.get(metric) for task, metric in shown for s in task.boards[0].models}
    if verdicts & {"no", "unclear"}:
        yield Paragraph("† is no better than a trivial answer, and ‡ is not clearly better.")
    if errors := list(error_sentences(public)):
        yield Paragraph(f"{errors[0]} {AUTOMATIC_FLAGS[public.human_flags]}")


def _fairness(public: EvaluateSummary) -> Iterator[Block]:
    if any(task.audits for task in public.tasks):
        sentences = list(fairness_sentences(public))
        more = ["The report has further findings."] * (len(sentences) > _MOST_SENTENCES)
        yield Paragraph(f"{sentences[0]} Groups' sizes are rounded to tens.")
        yield Bullets(sentences[1:_MOST_SENTENCES] + more)
