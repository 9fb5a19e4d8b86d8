"""The evaluate stage: scores, the fairness audit, the error analysis and their pictures."""

from math import ceil

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.evaluate.attributes import Factors
from mavuno.evaluate.error_analysis import correct_p_values, regressions
from mavuno.evaluate.exports import file_comparisons, file_label_errors
from mavuno.evaluate.fairness_audit import Auditor
from mavuno.evaluate.groupings import divisions
from mavuno.evaluate.label_review import disputed
from mavuno.evaluate.outside import outside_predictions
from mavuno.evaluate.performance import scoreboard
from mavuno.evaluate.report.words import headline
from mavuno.evaluate.rows import LabelledRows, labelled_rows
from mavuno.evaluate.runs import ScoredSplit, scored_splits
from mavuno.evaluate.summary import (
    FEWEST_RESAMPLED,
    KEY_METRICS,
    EvaluateSummary,
    Scoreboard,
    TaskResults,
    Timing,
)
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.runtime.handover import RESULTS_FILE, TRIVIAL, Labelled, Trained
from mavuno.runtime.progress import track
from mavuno.runtime.schemas import TAXONOMY, with_prefix
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import scan
from mavuno.stats.bootstrap import Bootstrap

_MOST_BINS = 15


def run(context: Context) -> EvaluateSummary:
    summary = evaluate(context)
    if summary.tasks:
        from mavuno.evaluate.figures import draw_figures

        summary.figures = draw_figures(summary.public(), context.out / "figures")
    results = summary.public().model_dump_json(include={"resamples", "min_group", "tasks"})
    (context.out / RESULTS_FILE).write_text(results, encoding="utf-8")
    return summary


def evaluate(context: Context) -> EvaluateSummary:
    """Everything but the pictures."""
    workspace, settings = context.workspace, context.recipe.evaluate
    specs = workspace.summary("label", Labelled).tasks
    trained = workspace.summary("train", Trained)
    summary = EvaluateSummary(resamples=settings.resamples, min_group=settings.min_group)
    records = scan(workspace.folder("curate") / "records")
    _check_features(settings, records)
    evaluator = Evaluator(settings, Factors(records, settings), trained)
    labelled = labelled_rows(workspace)
    own = scan(workspace.folder("train") / "predictions")
    outside, summary.findings = outside_predictions(context, specs, trained)
    doubts = []
    for spec in track(specs, "Evaluating", total=len(specs)):
        rows = LabelledRows(spec, labelled.filter(task=spec.name))
        predictions = pl.concat([own, outside.lazy()]).filter(task=spec.name).collect()
        if results := evaluator.task(rows, predictions):
            summary.tasks.append(results)
            doubts.append(disputed(rows, predictions, results.chosen))
        summary.findings += _unscored(spec.name, predictions, results)
        summary.findings += _flawless(results, set(outside["model"].unique()), settings.min_group)
    evaluator.auditor.conclude()
    correct_p_values([fit for task in summary.tasks for fit in task.regressions])
    file_comparisons(summary.tasks, context.out)
    file_label_errors(summary.tasks, doubts, records, context.out)
    summary.timings = [
        Timing(model=model.name, **model.model_dump(include=set(Timing.model_fields)))
        for model in trained.models
    ]
    summary.scores = summary.headline_scores()
    summary.headline = headline(summary)
    return summary


class Evaluator:
    """Evaluates tasks one at a time, into one audit."""

    def __init__(self, settings: EvaluateSettings, factors: Factors, trained: Trained) -> None:
        self._settings, self._factors, self._trained = settings, factors, trained
        self.auditor = Auditor(settings)

    def task(self, rows: LabelledRows, predictions: pl.DataFrame) -> TaskResults | None:
        if not (found := scored_splits(rows, predictions)):
            return None
        settings = self._settings
        results = TaskResults(spec=rows.spec, labels=rows.labels, **_distribution(rows))
        respondent = {model.name for model in self._trained.models if model.reads_respondent}
        # A phase of pseudo-labelling is scored, but the model that it became is the one audited.
        audited = {model.name for model in self._trained.models if model.phase_of}
        for scored_split in sorted(found, key=_audit_order):
            units = scored_split.rows.units
            resamples = settings.resamples if len(np.unique(units)) >= FEWEST_RESAMPLED else 0
            bootstrap = Bootstrap(units, resamples, settings.seed)
            board = scoreboard(scored_split, bootstrap, np.array(results.edges), respondent)
            results.boards.append(board)
            if models := [model for model in scored_split.models if model not in audited]:
                audited.update(models)
                groupings = divisions(scored_split.rows, self._factors, settings)
                results.audits.append(
                    self.auditor.audit(scored_split, models, groupings, bootstrap)
                )
                fewest = settings.min_group // 3
                results.regressions += regressions(scored_split, models, settings.features, fewest)
        if rows.frame.filter(split="test")["official_split"].is_not_null().any():
            results.boards.sort(key=lambda board: board.scope != "test")
        if any(not scores.trivial for board in results.boards for scores in board.models):
            results.boards.sort(key=lambda board: all(scores.trivial for scores in board.models))
        results.chosen = self._chosen(results)
        return results

    def _chosen(self, results: TaskResults) -> str | None:
        """The model that `predict` serves, or else the best on validation, or else the first."""
        candidates = [scores.model for scores in results.boards[0].models if not scores.trivial]
        if (serving := self._trained.serving.get(results.spec.name)) in candidates:
            return serving
        validation = next((b for b in results.boards if b.scope == "validation"), None)
        metric = KEY_METRICS[results.spec.type][0]
        return max(candidates, key=lambda model: _score(validation, model, metric), default=None)


def _score(board: Scoreboard | None, model: str, metric: str) -> float:
    scores = board.scores(model) if board else None
    return (scores.metrics[metric].value or 0) if scores else 0


def _audit_order(scored_split: ScoredSplit) -> int:
    """A model is audited on the most rows that it never saw."""
    return ["cross-validation", "all labelled", "test", "validation"].index(scored_split.scope)


def _distribution(rows: LabelledRows) -> dict:
    if rows.spec.type != "continuous":
        return {"distribution": rows.truth.sum(axis=0).tolist()}
    distinct = np.unique(rows.values.round(6))
    step = np.diff(distinct).min() if len(distinct) > 1 else 1.0
    # Survey scores come in steps, and bins holding unequal numbers of them would draw false peaks.
    steps = round((distinct[-1] - distinct[0]) / step) + 1
    width = ceil(steps / _MOST_BINS)
    edges = distinct[0] + step * (width * np.arange(ceil(steps / width) + 1) - 0.5)
    counts = np.histogram(rows.values.clip(edges[0], edges[-1]), edges)[0]
    return {"distribution": counts.tolist(), "edges": edges.tolist()}


def _check_features(settings: EvaluateSettings, records: pl.LazyFrame) -> None:
    columns = with_prefix(records.collect_schema().names(), TAXONOMY)
    known = [column.removeprefix(TAXONOMY) for column in columns]
    for name in settings.features:
        if name not in known:
            hint = did_you_mean(name, known)
            raise InputError(f"evaluate.features: the taxonomy has no feature {name!r}. {hint}")


def _flawless(results: TaskResults | None, outside: set[str], fewest: int) -> list[Finding]:
    """A copy of the dataset, given as predictions, scores perfectly."""
    if results is None:
        return []
    board = max(results.boards, key=lambda board: board.rows)
    metric, best = ("mse", 0) if results.spec.type == "continuous" else ("accuracy", 1)
    return [
        Finding(
            level="warn",
            message=f"{scores.model} is right on every row of {results.spec.name}. If its file "
            "holds the labels too, name the predictions with `column` under evaluate.predictions.",
        )
        for scores in board.models
        if scores.model in outside and board.rows >= fewest and scores.metrics[metric].value == best
    ]


def _unscored(task: str, predictions: pl.DataFrame, results: TaskResults | None) -> list[Finding]:
    if results is None:
        message = f"{task} was not evaluated: it has no test, validation or cross-validation rows."
        return [Finding(level="warn", message=message)]
    scored = {scores.model for board in results.boards for scores in board.models}
    return [
        Finding(
            level="warn",
            message=f"{model} was not scored on {task}: it predicts under half of the test rows, "
            "and of every other set of rows.",
        )
        for model in sorted(set(predictions["model"].unique()) - scored - {TRIVIAL})
    ]
