"""`mavuno predict`: saved models' labels for every row of a user's file or DataFrame."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.json_values import as_text
from mavuno.io.overrides import Overrides, read_overrides
from mavuno.recipe import Recipe
from mavuno.runtime.atomic import replacing
from mavuno.runtime.progress import say, track
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.tables import scan
from mavuno.runtime.workspace import Workspace
from mavuno.settings import paths_in
from mavuno.tasks import HIGH, NO_LABELS, VALUE, Task
from mavuno.text.names.finder import mask
from mavuno.text.names.spans import merged, phrase_spans
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_column
from mavuno.train.examples import Examples, labelled
from mavuno.train.learner import Average, Learner, load
from mavuno.train.model import Setup
from mavuno.train.predict_input import TextTable
from mavuno.train.summary import TrainSummary

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 25_000


def as_frame(texts: Any) -> "pd.DataFrame":
    """A DataFrame as it is; a text, or any sequence of them, as the column `text`."""
    import pandas as pd

    if isinstance(texts, pl.DataFrame):
        return texts.to_pandas()
    if isinstance(texts, pd.DataFrame):
        return texts
    if isinstance(texts, pd.Series):
        return texts.to_frame("text")
    is_sequence = isinstance(texts, Iterable) and not isinstance(texts, Mapping | Set | bytes)
    rows = [texts] if isinstance(texts, str) else list(texts) if is_sequence else None
    if rows is None or not all(map(pd.api.types.is_scalar, rows)):
        raise InputError("predict takes a text, a list or Series of texts, or a DataFrame.")
    return pd.DataFrame({"text": pd.Series(rows, dtype=object)})


def check_output(output: Path, file: Path, recipe: Recipe) -> None:
    if output.suffix.lower() not in (".csv", ".parquet") or output.is_dir():
        raise InputError(
            f"The output is a CSV or Parquet file, so {output} cannot be it. Try OUT.csv."
        )
    inputs = [file, *paths_in(recipe.model_dump())]
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten. Name another file.")


@dataclass(frozen=True)
class Predictor:
    recipe: Recipe
    models: list[tuple[Learner | Average, list[Task]]]  # each with the tasks that it serves
    with_scores: bool
    overrides: Overrides
    rewritten: dict[str, str]  # texts that have a ruling of their own, as curation left them

    @classmethod
    def open(
        cls, recipe: Recipe, workspace: Workspace, name: str | None, with_scores: bool
    ) -> "Predictor":
        """Each task's best model, or the named one. Only an LLM that is named may spend."""
        summary = workspace.summary("train", TrainSummary)
        saved = {model.name: model.tasks for model in summary.models if not model.phase_of}
        if not saved:
            raise InputError(
                f"{recipe.name} has no model. Give the recipe a task with labelled rows."
            )
        if name is not None and name not in saved:
            raise InputError(f"There is no model called {name!r}. {did_you_mean(name, saved)}")
        serving = dict.fromkeys(saved[name], name) if name else summary.serving
        folder = workspace.folder("train") / "models"
        setup = Setup([], 0, folder, vault=workspace.vault, may_spend=bool(name))
        models = []
        for chosen in dict.fromkeys(serving.values()):
            model = load(folder / chosen, setup, recipe.train.listed)
            models.append(
                (model, [task for task in model.tasks if serving.get(task.name) == chosen])
            )
        overrides = read_overrides(recipe.curate.overrides)
        return cls(recipe, models, with_scores, overrides, _rewritten(workspace, overrides))

    @property
    def credits(self) -> str:
        return "; ".join(
            f"{t.name} by {m.settings.name}" for m, tasks in self.models for t in tasks
        )

    def labels(self, table: TextTable) -> pl.DataFrame:
        """A row of labels for each of the table's. A row with no text gets none."""
        self._check(table)
        starts = range(0, max(table.cells.height, 1), _ROWS_AT_ONCE)
        return pl.concat([self._labels(table, start) for start in track(starts, "Predicting")])

    def labelled_frame(self, frame: "pd.DataFrame", table: TextTable) -> "pd.DataFrame":
        """A copy of the DataFrame that `table` came from, with its labels."""
        labels = self.labels(table).to_pandas()
        found = frame.rename(columns=_names_aside(list(frame.columns), list(labels.columns)))
        return found.assign(**{name: labels[name].array for name in labels.columns})

    def write(self, table: TextTable, output: Path) -> None:
        labels = self.labels(table)
        rows = table.cells.rename(_names_aside(table.cells.columns, labels.columns)).hstack(labels)
        if output.suffix.lower() == ".parquet":
            with replacing(output) as aside:
                rows.write_parquet(aside)
        else:
            write_csv(
                rows.with_columns(
                    as_text(c.to_list()).alias(c.name) for c in rows if c.dtype.is_nested()
                ),
                output,
            )

    def _check(self, table: TextTable) -> None:
        for model, tasks in self.models:
            if model.reads_respondent and None in table.texts:
                raise InputError(
                    f"{model.settings.name} reads all of a person's answers, so it needs a file "
                    "with the survey's question columns. Choose another --model."
                )
            for task in tasks:
                if not self._questions(task, table):
                    say(
                        f"warning: {task.name} is left blank: the file lacks its question.",
                        "yellow",
                    )

    def _questions(self, task: Task, table: TextTable) -> list[str | None]:
        """Which of a row's texts the task is about: the answer to its question, or else all."""
        asked = [name for s in self.recipe.sources if s.survey for name in s.survey.questions]
        question = self.recipe.tasks[task.name].question or task.name
        if question not in asked or None in table.texts:
            return list(table.texts)
        return [question] if question in table.texts else []

    def _labels(self, table: TextTable, start: int) -> pl.DataFrame:
        rows = table.answers(start, _ROWS_AT_ONCE)
        everyone = rows.select("group").unique(maintain_order=True)
        rows = rows.with_columns(text=self._cleaned(rows["text"]), person=pl.col("group"))
        examples = Examples(rows.filter(pl.col("text").str.contains(r"\S")))
        found = {}
        for model, tasks in self.models:
            wanted = {t.name: examples.answering(self._questions(t, table)) for t in tasks}
            scores = model.predict(examples, wanted)
            for task in tasks:
                own = scores[task.name][wanted[task.name]]
                if not labelled(own).all():
                    raise InputError(
                        f"{model.settings.name} could not answer every row. Its answers so far "
                        "are kept: check its endpoint or raise its `budget`, and run again."
                    )
                groups = examples.rows["group"].filter(wanted[task.name])
                found[task.name] = self._placed(task, own, groups, everyone)
        return pl.DataFrame([c for name in self.recipe.tasks if name in found for c in found[name]])

    def _placed(
        self, task: Task, scores: np.ndarray, groups: pl.Series, everyone: pl.DataFrame
    ) -> pl.DataFrame:
        """The task's columns for every row. A row with several texts gets their mean."""
        means = pl.DataFrame(scores, orient="row").group_by(groups).mean().with_row_index("place")
        answers = pl.DataFrame(self._answers(task, means.drop("place", "group").to_numpy()))
        places = everyone.join(means, "group", "left", maintain_order="left")["place"]
        return answers.select(pl.all().gather(places))

    def _cleaned(self, texts: pl.Series) -> pl.Series:
        """As curation leaves the texts that the models learnt from."""
        curate, natural = self.recipe.curate, normalise(texts.fill_null(""))
        clean, kept = natural, [*curate.keep_names, *self.overrides.unmasked]
        if curate.redact:
            clean = redact_column(natural, curate.keep_handles, kept)["text"]
        clean = mask(clean, merged(phrase_spans(clean, self.overrides.masked)))
        return natural.replace_strict(self.rewritten, default=clean, return_dtype=pl.String)

    def _answers(self, task: Task, scores: np.ndarray) -> Iterator[pl.Series]:
        if task.type == "continuous":
            yield pl.Series(task.name, scores[:, VALUE].round(4))
            detail = {"high": scores[:, HIGH]}
        else:
            chosen = pl.DataFrame(task.decide(scores), orient="row")
            names = (
                pl.when(chosen[:, i]).then(pl.lit(label)) for i, label in enumerate(task.labels)
            )
            joined = pl.select(pl.concat_str(names, separator="; ", ignore_nulls=True)).to_series()
            yield joined.replace("", NO_LABELS).alias(task.name)
            detail = dict(zip(task.labels, scores.T, strict=True))
        if self.with_scores:
            yield from (pl.Series(f"{task.name}: {name}", p.round(4)) for name, p in detail.items())


def _rewritten(workspace: Workspace, overrides: Overrides) -> dict[str, str]:
    ruled = overrides.rows.filter(
        pl.any_horizontal(pl.col("mask", "unmask", "new_text").is_not_null())
    )
    curated = pl.concat(scan(workspace.folder("curate") / name) for name in ("removed", "records"))
    curated = curated.filter(pl.col("id").is_in(ruled["id"].implode())).select("row", "clean_text")
    raw = scan(workspace.folder("collect") / "records").select("row", "text")
    texts = curated.join(raw, on="row").sort("row").drop_nulls().collect(engine="streaming")
    return dict(zip(normalise(texts["text"]), texts["clean_text"], strict=True))


def _names_aside(headers: list[str], taken: list[str]) -> dict[str, str]:
    """An input column that is named after a task keeps its values, under NAME_given."""
    names = {}
    for name in set(taken) & set(headers):
        names[name] = f"{name}_given"
        while names[name] in [*headers, *taken]:
            names[name] += "_"
    return names
