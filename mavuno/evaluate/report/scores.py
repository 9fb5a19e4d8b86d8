"""One task's tables of scores."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.report.words import on_rows, p_text, population
from mavuno.evaluate.summary import ModelScores, Scoreboard, Standing, TaskResults
from mavuno.runtime.blocks import Block, Cell, Paragraph, Table
from mavuno.runtime.handover import TRIVIAL
from mavuno.stats.estimate import number, shown
from mavuno.text.wording import count

MARKS_NOTE = (
    "† marks a score that is no better than the best trivial answer's, and ‡ one that is better "
    "by less than its paired interval. Beside a model's name, they refer to macro F1, or for a "
    "score to AUC."
)
_MARKS: dict[Standing | None, str] = {"no": " †", "unclear": " ‡", "beats": "", None: ""}


def marked(task: TaskResults, scope: str, model: str) -> str:
    """A model's name, with a mark unless it beats the trivial baseline on those rows."""
    scores = next(board for board in task.boards if board.scope == scope).scores(model)
    if scores is None:
        return model
    answers = [label for label, rows in zip(task.labels, scores.predicted, strict=True) if rows]
    if model == TRIVIAL and len(answers) == 1:
        return f"{model} (baseline: always {answers[0]})"
    if scores.trivial:
        return f"{model} (baseline)"
    name = f"{model} (reads all of a person's answers)" if scores.reads_respondent else model
    return name + _MARKS[scores.verdicts.get(key_metrics(task.spec.type)[0])]


def score_tables(task: TaskResults) -> Iterator[Block]:
    spec, quoted = task.spec, task.boards[0]
    if spec.type == "continuous":
        rule = "at or above" if spec.ties == "high" else "above"
        yield Paragraph(
            f"“High” is a score {rule} the median, {spec.median:.4g} (ties: {spec.ties})."
        )
    for board in task.boards:
        yield from _main_tables(task, board)
    yield _by_class(task, quoted)
    more = [n for n, m in METRICS.items() if spec.type in m.types and spec.type not in m.key_for]
    yield _metrics(task, quoted, quoted.models, more, "More scores", True)
    for board in task.boards:
        yield from _spreads(task, board)
        if board.differences and board.scope != "validation":
            yield _differences(task, board)


def _main_tables(task: TaskResults, board: Scoreboard) -> Iterator[Block]:
    keys, folded = key_metrics(task.spec.type), board.scope == "validation"
    folded &= board is not task.boards[0]
    one_text = [scores for scores in board.models if not scores.reads_respondent]
    yield _metrics(task, board, one_text, keys, "Scores", folded)
    if len(one_text) < len(board.models):
        whole = [scores for scores in board.models if scores.trivial or scores.reads_respondent]
        title = "A separate setting: scores from all of a person's answers"
        yield _metrics(task, board, whole, keys, title, folded)
    if not folded:
        yield from _unanswered(board)


def _unanswered(board: Scoreboard) -> Iterator[Block]:
    for scores in board.models:
        if scores.unanswered:
            yield Paragraph(
                f"{scores.model} gave no prediction for {count(scores.unanswered, 'row')} "
                f"{on_rows(board.scope)}, which count as the trivial answer."
            )


def score_cell(scores: ModelScores | None, metric: str) -> Cell:
    figure = scores.metrics.get(metric) if scores else None
    if not scores or figure is None or (scores.trivial and figure.value is None):
        return None
    return shown(figure) + _MARKS[scores.verdicts.get(metric)]


def _metrics(
    task: TaskResults,
    board: Scoreboard,
    models: list[ModelScores],
    metrics: Sequence[str],
    title: str,
    folded: bool,
) -> Table:
    rows = [
        [marked(task, board.scope, scores.model), *(score_cell(scores, name) for name in metrics)]
        for scores in models
    ]
    columns = ["Model", *(METRICS[metric].wording for metric in metrics)]
    return Table(columns, rows, f"{title} {population(board)}", folded=folded)


def _by_class(task: TaskResults, board: Scoreboard) -> Table:
    rows: list[Sequence[Cell]] = [
        [
            own.label,
            own.rows,
            marked(task, board.scope, scores.model),
            shown(own.precision),
            shown(own.recall),
            shown(own.f1) + _MARKS[own.verdict],
            shown(own.auc),
        ]
        for index in range(len(task.labels))
        for scores in board.models
        for own in [scores.classes[index]]
    ]
    columns = ["Label", "Rows", "Model", "Precision", "Recall", "F1", "AUC"]
    return Table(columns, rows, f"By label, {population(board)}", folded=True)


def _spreads(task: TaskResults, board: Scoreboard) -> Iterator[Block]:
    keys = key_metrics(task.spec.type)
    for over in ("folds", "seeds"):
        spreads = {scores.model: getattr(scores, f"over_{over}") for scores in board.models}
        if runs := max((s.count for own in spreads.values() for s in own.values()), default=0):
            rows = [
                [
                    marked(task, board.scope, model),
                    *(
                        s and f"{number(s.mean)} ± {number(s.deviation)}"
                        for s in map(own.get, keys)
                    ),
                ]
                for model, own in spreads.items()
            ]
            caption = f"Mean and standard deviation over {runs} {over}, {population(board)}"
            yield Table(
                ["Model", *(METRICS[key].wording for key in keys)], rows, caption, folded=True
            )


def _differences(task: TaskResults, board: Scoreboard) -> Table:
    rows: list[Sequence[Cell]] = [
        [
            METRICS[own.metric].wording,
            marked(task, board.scope, own.first),
            marked(task, board.scope, own.second),
            shown(own.difference),
            p_text(own.bootstrap_p),
            p_text(own.folds_p),
        ]
        for own in board.differences
    ]
    columns = ["Metric", "Model", "Minus", "Difference", "Paired bootstrap p", "Fold t-test p"]
    caption = f"Paired comparisons {population(board)}, with Holm's correction for each metric"
    return Table(columns, rows, caption, folded=True)
