"""The evaluate stage: scores, shares, the fairness audit, the error analysis and their pictures."""

from itertools import compress
from math import ceil

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.evaluate.attributes import Factors
from mavuno.evaluate.error_analysis import correct_p_values, regressions
from mavuno.evaluate.exports import file_label_errors, file_results, flat
from mavuno.evaluate.fairness_audit import Auditor, by_depth
from mavuno.evaluate.groupings import divisions
from mavuno.evaluate.label_review import disputed
from mavuno.evaluate.metrics import key_metrics
from mavuno.evaluate.outside import outside_predictions
from mavuno.evaluate.performance import scoreboard
from mavuno.evaluate.report import sections
from mavuno.evaluate.report.card import card_sections
from mavuno.evaluate.report.findings import flagged_findings
from mavuno.evaluate.report.words import headline
from mavuno.evaluate.rows import LabelledRows, labelled_rows, optional_table
from mavuno.evaluate.runs import ScoredSplit, scored_splits
from mavuno.evaluate.shares import file_shares
from mavuno.evaluate.summary import (
    FEWEST_RESAMPLED,
    EvaluateSummary,
    Scoreboard,
    TaskResults,
    Timing,
)
from mavuno.evaluate.swaps import flips, remedies
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.review.latex import write_tables
from mavuno.runtime.blocks import write_report
from mavuno.runtime.handover import CARD_FOLDER, RESULTS_FILE, TRIVIAL, Labelled, Score, Trained
from mavuno.runtime.progress import track
from mavuno.runtime.schemas import SWAPS, TAXONOMY, with_prefix
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import scan
from mavuno.stats.bootstrap import Bootstrap
from mavuno.text.cells import folded

_MOST_BINS = 15
_BACKGROUND = {"neither", "neutral", "none", "normal", "other", "others", "unrelated"}
_FEWEST_MAIN_SHARE = 0.05


def run(context: Context) -> EvaluateSummary:
    summary, out = evaluate(context), context.out
    public = summary.public()
    if summary.tasks or summary.shares:
        from mavuno.evaluate.figures import draw_figures

        summary.figures = public.figures = draw_figures(public, out / "figures")
    results = public.model_dump_json(include={"resamples", "min_group", "tasks", "shares"})
    (out / RESULTS_FILE).write_text(results, encoding="utf-8")
    write_tables(sections(summary, public=False), out / "tables")
    (out / CARD_FOLDER).mkdir(exist_ok=True)
    if lines := [flat(vars(share)) for share in public.shares]:
        write_csv(pl.DataFrame(lines, infer_schema_length=None), out / CARD_FOLDER / "shares.csv")
    write_report(card_sections(public), out / CARD_FOLDER, public=True)
    return summary


def evaluate(context: Context) -> EvaluateSummary:
    """Everything but the pictures and the published files."""
    workspace, settings = context.workspace, context.recipe.evaluate
    specs = workspace.summary("label", Labelled).tasks
    trained = workspace.summary("train", Trained)
    summary = EvaluateSummary(resamples=settings.resamples, min_group=settings.min_group)
    records = scan(workspace.folder("curate") / "records")
    _check_features(settings, records)
    if not records.select(pl.col("author").count()).collect().item():
        summary.unit = "text"
    factors = Factors(records, settings)
    swaps = optional_table(workspace, "swaps", SWAPS).collect()
    evaluator = Evaluator(settings, factors, trained, swaps)
    labelled = labelled_rows(workspace)
    own = scan(workspace.folder("train") / "predictions")
    outside, summary.findings = outside_predictions(context, specs, trained)
    doubts = []
    for spec in track(specs, "Evaluating", total=len(specs)):
        rows = LabelledRows(spec, labelled.filter(task=spec.name))
        predictions = pl.concat([own, outside.lazy()]).filter(task=spec.name).collect()
        if results := evaluator.task(rows, predictions):
            summary.tasks.append(results)
            doubts.append(disputed(rows.scorable(), predictions, results.chosen))
        summary.findings += _uncoded(rows)
        summary.findings += _unscored(spec.name, predictions, results)
        summary.findings += _flawless(results, set(outside["model"].unique()), settings.min_group)
    evaluator.auditor.conclude()
    correct_p_values([fit for task in summary.tasks for fit in task.regressions])
    file_results(summary.tasks, context.out)
    file_label_errors(summary.tasks, doubts, records, context.out)
    summary.shares = file_shares(context, specs, factors)
    summary.models = {
        model.name: f"{model.control}, also trained on copies with groups' names swapped"
        if model.control
        else model.description
        for model in trained.models
    }
    surveys = [source.survey for source in context.recipe.sources if source.survey]
    summary.human_flags = any(q.flags for survey in surveys for q in survey.questions.values())
    summary.timings = [
        Timing(model=model.name, **model.model_dump(include=set(Timing.model_fields)))
        for model in trained.models
    ]
    summary.findings += flagged_findings(summary)
    summary.scores, summary.headline = _headline_scores(summary), headline(summary)
    return summary


class Evaluator:
    """Evaluates tasks one at a time, into one audit."""

    def __init__(
        self, settings: EvaluateSettings, factors: Factors, trained: Trained, swaps: pl.DataFrame
    ) -> None:
        self._settings, self._factors, self._trained = settings, factors, trained
        self._swaps = swaps.filter(pl.col("attribute").is_in(settings.mentions))
        self.auditor = Auditor(settings)

    def task(self, rows: LabelledRows, predictions: pl.DataFrame) -> TaskResults | None:
        if not (found := scored_splits(rows, predictions)):
            return None
        settings = self._settings
        results = TaskResults(
            spec=rows.spec, labels=rows.labels, main_label=_main_label(rows), **_distribution(rows)
        )
        respondent = {model.name for model in self._trained.models if model.reads_respondent}
        # A phase of pseudo-labelling is scored, but the model that it became is the one audited.
        audited = {model.name for model in self._trained.models if model.phase_of}
        # A model is audited on the most rows that it never saw.
        for scored in sorted(found, key=lambda s: s.is_held_out):
            units = scored.rows.units
            resamples = settings.resamples if len(np.unique(units)) >= FEWEST_RESAMPLED else 0
            bootstrap = Bootstrap(units, resamples, settings.seed)
            results.boards.append(
                scoreboard(scored, bootstrap, np.array(results.edges), respondent)
            )
            if models := [model for model in scored.models if model not in audited]:
                audited.update(models)
                self._audit(results, scored, models, bootstrap, predictions)
        if rows.frame.filter(split="test")["official_split"].is_not_null().any():
            results.boards.sort(key=lambda board: board.scope != "test")
        if any(not scores.trivial for board in results.boards for scores in board.models):
            results.boards.sort(key=lambda board: all(scores.trivial for scores in board.models))
        results.chosen = self._chosen(results)
        return results

    def _audit(
        self,
        results: TaskResults,
        scored: ScoredSplit,
        models: list[str],
        bootstrap: Bootstrap,
        predictions: pl.DataFrame,
    ) -> None:
        settings, label = self._settings, results.main_label
        groupings = divisions(scored.rows, self._factors, settings)
        audit = self.auditor.audit(scored, models, groupings, bootstrap)
        audit.depths = by_depth(audit, label)
        swaps = self._swaps.filter(pl.col("model").is_in(models), task=results.spec.name)
        audit.flips = flips(scored, predictions, swaps, label, settings)
        controls = {model.name: model.control for model in self._trained.models if model.control}
        audit.remedies = remedies(results, audit, scored, bootstrap, controls)
        results.audits.append(audit)
        fewest = settings.min_group // 3
        results.regressions += regressions(scored, models, settings.features, fewest)

    def _chosen(self, results: TaskResults) -> str | None:
        """The model that `predict` serves, or else the best on validation, or else the first."""
        candidates = [scores.model for scores in results.boards[0].models if not scores.trivial]
        if (serving := self._trained.serving.get(results.spec.name)) in candidates:
            return serving
        validation = next((b for b in results.boards if b.scope == "validation"), None)
        metric = key_metrics(results.spec.type)[0]
        return max(candidates, key=lambda model: _score(validation, model, metric), default=None)


def _score(board: Scoreboard | None, model: str, metric: str) -> float:
    scores = board.scores(model) if board else None
    return (scores.metrics[metric].value or 0) if scores else 0


def _main_label(rows: LabelledRows) -> str:
    """A harmful class, or else "negative", or else the rarest that is common enough to judge."""
    spec = rows.spec
    if spec.type == "continuous":
        return "high"
    known = [folded(label) for label in spec.labels]
    for name in spec.harmful or []:
        if folded(name) not in known:
            hint = did_you_mean(name, spec.labels)
            raise InputError(f"tasks.{spec.name}.harmful: {name!r} is not a label. {hint}")
    shares = dict(zip(spec.labels, rows.scorable().shares, strict=True))
    harmful = spec.harmful_labels

    def priority(label: str) -> tuple[bool, ...]:
        rare, name = shares[label] < _FEWEST_MAIN_SHARE, folded(label)
        hate = label in harmful and "hate" in name
        return label not in harmful, not hate, name != "negative", name in _BACKGROUND, rare

    def rarity(label: str) -> float:
        return shares[label] if shares[label] >= _FEWEST_MAIN_SHARE else -shares[label]

    return min(spec.labels, key=lambda label: (*priority(label), rarity(label)))


def _headline_scores(summary: EvaluateSummary) -> list[Score]:
    """Each model's key metrics, on the rows that each task is quoted on."""
    return [
        Score(
            task=task.spec.name,
            model=scores.model,
            scope=task.boards[0].scope,
            metric=metric,
            value=figure.value,
            low=figure.low,
            high=figure.high,
        )
        for task in summary.tasks
        for scores in task.boards[0].models
        for metric in key_metrics(task.spec.type)
        if (figure := scores.metrics.get(metric)) and figure.value is not None
    ]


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


def _uncoded(rows: LabelledRows) -> list[Finding]:
    late = ", ".join(compress(rows.labels, (~rows.coded).sum(axis=0)))
    message = (
        f"Some rows of {rows.spec.name} are uncoded for {late}. Such a label is scored on the "
        "other rows, if they are at least half. `annotate --pick uncoded` assigns them again."
    )
    if untrained := ", ".join(compress(rows.labels, rows.untrained)):
        message += f" No training row is coded for {untrained}, so held-out scores omit that too."
    return [Finding(level="warn", message=message)] if late else []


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
