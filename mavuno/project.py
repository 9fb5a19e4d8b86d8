"""The one object that the command line, the review app and notebooks drive."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mavuno import pipeline
from mavuno.errors import CheckFailed, InputError, MavunoError, did_you_mean
from mavuno.recipe import Recipe, load_recipe, parse_recipe
from mavuno.runtime.folders import find_workspace, nearby_workspaces, workspace_in
from mavuno.runtime.handover import Labelled
from mavuno.runtime.progress import say
from mavuno.runtime.summary import Summary
from mavuno.runtime.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd
    from datasets import DatasetDict

    from mavuno.evaluate.notebook import Gallery
    from mavuno.label.batches import Batch
    from mavuno.label.themes import Theme
    from mavuno.release.diff import Diff
    from mavuno.release.forget import Forgotten
    from mavuno.review.page import ReportPage


class Project:
    """One dataset, from its recipe to its release.

    `recipe` is a YAML file, or a dict of the same keys in which a source, or its `path`, may be a
    DataFrame. A dict's paths and folders are taken from the current folder. Every call reads the
    recipe again and runs the stages that it needs. Only `run` and `themes` can spend money.

    `workers` is the number of cores to use, `scheduler` the address of a Dask cluster, and
    `shard_rows` the rows in a shard. None of them changes a result.
    """

    def __init__(
        self,
        recipe: str | PathLike[str] | dict[str, Any],
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        shard_rows: int | None = None,
    ) -> None:
        self._given = recipe if isinstance(recipe, dict) else Path(recipe).expanduser()
        self._folder = Path.cwd()
        self._options = partial(
            pipeline.Options, workers=workers, scheduler=scheduler, shard_rows=shard_rows
        )
        self._load()

    def __repr__(self) -> str:
        return f"<mavuno.Project {self.recipe.name} {self.recipe.version}>"

    def _load(self) -> None:
        self._frames: dict[Path, object] = {}
        if isinstance(self._given, dict):
            self._load_dict(self._given)
            return
        file = self._folder / self._given
        here = Path.cwd() == self._folder  # messages then show the path as it was typed
        try:
            self.recipe: Recipe = load_recipe(self._given if here else file)
        except InputError as error:  # a recipe that cannot be read names no workspace
            pipeline.report_bad_recipe(nearby_workspaces(file), file, error)
            raise
        self.workspace: Workspace = find_workspace(file, self.recipe.name)

    def _load_dict(self, given: dict[str, Any]) -> None:
        from mavuno.io.files.frames import frames_as_paths

        named = Workspace(self._folder, str(given.get("name")))
        content, self._frames = frames_as_paths(given, named.work / "frames")
        try:
            self.recipe = parse_recipe(content, self._folder)
        except InputError as error:  # the name may be what went wrong
            pipeline.report_bad_recipe([getattr(self, "workspace", named)], None, error)
            raise
        sources = [source.path for source in self.recipe.sources if source.path]
        self.workspace = workspace_in(self._folder, self.recipe.name, sources)

    def _run(self, stage: str, **options: Any) -> Summary:
        if stage not in (names := [each.name for each in pipeline.STAGES]):
            raise InputError(f"There is no stage {stage!r}. {did_you_mean(str(stage), names)}")
        self._load()
        with self.workspace.opened():
            for path, frame in self._frames.items():
                from mavuno.io.files.frames import write_frame

                write_frame(frame, path)
            file = None if isinstance(self._given, dict) else self._folder / self._given
            chosen = self._options(recipe_file=file, **options)
            return pipeline.run(self.recipe, self.workspace, stage, chosen)[stage]

    def run(self, stage: str = "release", *, replace: bool = False) -> Summary:
        """Run a stage, after any earlier one that is out of date, and return its summary.

        The stages are collect, curate, label, train, evaluate and release. The named stage may
        spend within its budget. `replace` replaces an unpublished version.
        """
        return self._run(stage, spend=True, replace=replace)

    def update(self, stage: str) -> Summary:
        """Run a stage without spending money, using only what the vault already holds."""
        return self._run(stage)

    def records(self) -> pd.DataFrame:
        """The curated rows, with their split and a column of labels for each task.

        `text` is redacted and `raw_text` is not, so keep this table private.
        """
        from mavuno.runtime.frames import records

        self.update("curate")
        try:
            self.update("label")
        except CheckFailed as stop:
            say(f"These rows have no labels or splits, because {stop}", style="yellow")
            return records(self.workspace, None)
        return records(self.workspace, self.workspace.summary("label", Labelled).tasks)

    def removed(self) -> pd.DataFrame:
        """The rows that curation removed, with their raw text, step and reason."""
        from mavuno.runtime.frames import removed

        self.update("curate")
        return removed(self.workspace)

    def scores(self) -> pd.DataFrame:
        """The models' scores with 95% intervals, by task, set of rows, model and metric."""
        return self._evaluated("scores")

    def fairness(self) -> pd.DataFrame:
        """The fairness audit: a row for each two groups compared, by task, model and label."""
        return self._evaluated("fairness")

    def shares(self) -> pd.DataFrame:
        """Each class's share and each scale's mean, overall and by group, county and month.

        It holds small groups too: publish only the rows in which `public` is true.
        """
        return self._evaluated("shares")

    def _evaluated(self, table: str) -> pd.DataFrame:
        from mavuno.evaluate.notebook import tidy

        self.update("evaluate")
        return tidy(self.workspace, table)

    def figures(self) -> Gallery:
        """The figures by name, each with a `png`, `pdf` and `svg`. They display themselves."""
        from mavuno.evaluate.notebook import gallery

        self.update("evaluate")
        return gallery(self.workspace)

    def export(
        self, output: str | PathLike[str] | None = None, *, source: str | None = None
    ) -> pd.DataFrame:
        """Your own files, or one source's, with the final labels beside each row. Keep it private.

        `output` is a .csv, .xlsx or .parquet file to write it to as well.
        """
        from mavuno.collect.source_log import SourceLog
        from mavuno.evaluate import joined
        from mavuno.runtime.identity.exported import remember_export

        self.update("label")
        sources = joined.chosen_sources(self.recipe, source)
        downloads = self.workspace.work / "downloads"
        files = [
            (s, SourceLog.of(s, secret=b"").open_logs(downloads) if s.path or s.url else [])
            for s in sources
        ]
        table = joined.labelled_files(self.workspace, files)
        if output is not None:
            joined.write_export(table, Path(output), self.recipe, self.workspace)
            remember_export(self.workspace, Path(output), [each.name for each in sources])
        return table.to_pandas()

    def predict(
        self,
        texts: str | Iterable[str | None] | pd.DataFrame,
        *,
        model: str | None = None,
        scores: bool = False,
        column: str | None = None,
    ) -> pd.DataFrame:
        """Label new texts. They come back untouched, with a column of labels for each task.

        A DataFrame holds a column of text, which `column` may name, or the survey's questions.
        Each task uses its best model unless `model` names one. `scores` adds each label's score.
        """
        from mavuno.train.predict import Predictor, as_frame
        from mavuno.train.predict_input import TextTable

        self._load()
        frame = as_frame(texts)
        table = TextTable.of(frame, self.recipe, column)
        with self.workspace.opened():
            self.update("train")
            predictor = Predictor.open(self.recipe, self.workspace, model, scores)
            return predictor.labelled_frame(frame, table)

    def predict_file(
        self,
        file: str | PathLike[str],
        output: str | PathLike[str],
        *,
        model: str | None = None,
        scores: bool = False,
        column: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> tuple[int, str]:
        """Label a file into a CSV or Parquet file. Returns the row count and the models used."""
        from mavuno.train.predict import Predictor, check_output
        from mavuno.train.predict_input import TextTable

        self._load()
        check_output(Path(output), Path(file), self.recipe)
        table = TextTable.read(Path(file), self.recipe, column, sheet, encoding)
        with self.workspace.opened():
            self.update("train")
            predictor = Predictor.open(self.recipe, self.workspace, model, scores)
            predictor.write(table, Path(output))
        return table.cells.height, predictor.credits

    def dataset(self) -> DatasetDict:
        """The release, as `datasets.load_dataset` gives it to others."""
        from datasets import load_dataset

        self.update("release")
        release = self.workspace.releases / self.recipe.version
        # The library keeps a copy of the rows, which belongs where `forget` deletes it.
        return load_dataset(str(release), cache_dir=str(self.workspace.work / "datasets"))

    def review(self) -> ReportPage:
        """The review report, which displays itself in a notebook. A failed run has one too."""
        from mavuno.review.page import ReportPage

        self._load()
        try:
            self.update("curate")
        except MavunoError as stop:  # the report is where it gets mended
            if not self.workspace.review_page.exists():
                raise
            say(str(stop), style="yellow")
        return ReportPage(self.workspace.review_page)

    def annotate(self, **options: Any) -> Batch:
        """Write the next batch of rows for people to label.

        It takes the options of `mavuno annotate`: `pick`, `size`, `overlap`, `per_author`,
        `control`, `label_studio`, and the lists `annotators`, `tasks`, `labels` and `words`. For
        example, `project.annotate(annotators=["amina"], pick="rare", size=100)`.
        """
        from mavuno.label.batches import write_batch
        from mavuno.label.order import Order
        from mavuno.train.quick import quick_scores

        order = Order(**options)
        with self.workspace.opened():
            self.update("label")
            scorer = partial(quick_scores, self.recipe, self.workspace)
            return write_batch(self.recipe, self.workspace, order, scorer)

    def themes(
        self, question: str | None = None, count: int = 8, name: bool = False
    ) -> list[Theme]:
        """Propose a first codebook for a survey question's answers, or for posts.

        With `name`, the recipe's first LLM names the themes, which spends from its budget.
        """
        from mavuno.label.theme_names import named_by_llm
        from mavuno.label.themes import propose

        with self.workspace.opened():
            self.update("label")
            themes = propose(self.recipe, self.workspace, question, count)
            return named_by_llm(themes, self.recipe, self.workspace.vault) if name else themes

    def forget(
        self,
        *,
        posts: str | Iterable[str] = (),
        authors: str | Iterable[str] = (),
        respondents: str | Iterable[str] = (),
        dry_run: bool = False,
    ) -> Forgotten:
        """Remove posts or people for good, and keep them and their texts out of later runs.

        Nothing is forgotten unless every id, address or handle names something that was collected.
        """
        from mavuno.release.forget import forget
        from mavuno.release.subjects import Withdrawal

        named = [
            [str(value) for value in ([given] if isinstance(given, str | int) else given)]
            for given in (posts, authors, respondents)
        ]
        if not any(named):
            raise InputError("Name what to forget, with --post, --author or --respondent.")
        self._load()
        with self.workspace.opened():
            try:
                self.update("collect")
            except MavunoError as stop:  # what stops a release must not stop a withdrawal
                say(f"Going by what the vault already knows, because: {stop}", style="yellow")
            return forget(self.recipe, self.workspace, Withdrawal(*named), dry_run)

    def publish(
        self,
        repo: str | None = None,
        *,
        public: bool = False,
        gated: Literal["auto", "manual"] | None = None,
        dry_run: bool = False,
        tell: Callable[[str], object] = say,
    ) -> None:
        """Upload the released version to the Hugging Face Hub, check it and tag it.

        `repo` defaults to the recipe's `release.repo`, and `tell` is given a line for each step.
        """
        from mavuno.release import publish

        self._load()
        request = publish.Upload(
            self.recipe.version, repo or self.recipe.release.repo or "", public, gated
        )
        with self.workspace.opened():
            for line in (publish.dry_run if dry_run else publish.publish)(self.workspace, request):
                tell(line)

    def diff(self, old: str | None = None, new: str | None = None) -> Diff:
        """What changed between two released versions, by default the last two."""
        from mavuno.release.diff import Version, compare
        from mavuno.release.history import History

        self._load()
        history = History(self.workspace.vault)
        known = history.versions()
        new = new or next(reversed(known), "")
        old = old or next(reversed(history.before(new) if new in known else []), "")
        if not {old, new} <= set(known):
            raise InputError(
                f"Name two released versions of {self.recipe.name}. It has: "
                f"{', '.join(known) or 'none'}."
            )
        self.workspace.vault.description()  # refuses a newer format
        return compare(Version.in_vault(history, old), Version.in_vault(history, new))
