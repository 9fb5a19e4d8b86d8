"""`mavuno predict`: saved models' labels for every row of a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.recipe import Recipe
from mavuno.runtime.progress import say, track
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import HIGH, NO_LABELS, VALUE, Task
from mavuno.text.normalise import normalise
from mavuno.text.redaction import redact_column
from mavuno.train.examples import Examples, labelled
from mavuno.train.learner import Average, Learner, load
from mavuno.train.model import Setup
from mavuno.train.predict_input import Sheet
from mavuno.train.summary import TrainSummary

_ROWS_AT_ONCE = 25_000


@dataclass(frozen=True)
class Predictor:
    recipe: Recipe
    models: list[tuple[Learner | Average, list[Task]]]  # each with the tasks that it serves
    with_scores: bool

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
            model = load(folder / chosen, setup)
            models.append(
                (model, [task for task in model.tasks if serving.get(task.name) == chosen])
            )
        return cls(recipe, models, with_scores)

    @property
    def credits(self) -> str:
        return "; ".join(
            f"{t.name} by {m.settings.name}" for m, tasks in self.models for t in tasks
        )

    def labelled(self, sheet: Sheet) -> pl.DataFrame:
        """The sheet's rows with their labels. A row with no text gets none."""
        self._check(sheet)
        starts = range(0, max(sheet.cells.height, 1), _ROWS_AT_ONCE)
        labels = pl.concat([self._labels(sheet, start) for start in track(starts, "Predicting")])
        return _renamed_aside(sheet.cells, labels.columns).hstack(labels)

    def _check(self, sheet: Sheet) -> None:
        for model, tasks in self.models:
            if model.reads_respondent and None in sheet.texts:
                raise InputError(
                    f"{model.settings.name} reads all of a person's answers, so it needs a file "
                    "with the survey's question columns. Choose another --model."
                )
            for task in tasks:
                if not self._questions(task, sheet):
                    say(
                        f"warning: {task.name} is left blank: the file lacks its question.",
                        "yellow",
                    )

    def _questions(self, task: Task, sheet: Sheet) -> list[str | None]:
        """Which of a row's texts the task is about: the answer to its question, or else all."""
        asked = [name for s in self.recipe.sources if s.survey for name in s.survey.questions]
        question = self.recipe.tasks[task.name].question or task.name
        if question not in asked or None in sheet.texts:
            return list(sheet.texts)
        return [question] if question in sheet.texts else []

    def _labels(self, sheet: Sheet, start: int) -> pl.DataFrame:
        rows = sheet.answers(start, _ROWS_AT_ONCE)
        everyone = rows.select("group").unique(maintain_order=True)
        rows = rows.with_columns(text=self._cleaned(rows["text"]), person=pl.col("group"))
        examples = Examples(rows.filter(pl.col("text").str.contains(r"\S")))
        found = {}
        for model, tasks in self.models:
            wanted = {t.name: examples.answering(self._questions(t, sheet)) for t in tasks}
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
        return redact_column(natural, curate.keep_handles)["text"] if curate.redact else natural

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


def _renamed_aside(cells: pl.DataFrame, taken: list[str]) -> pl.DataFrame:
    """An input column that is named after a task keeps its values, under NAME_given."""
    names = {}
    for name in set(taken) & set(cells.columns):
        names[name] = f"{name}_given"
        while names[name] in [*cells.columns, *taken]:
            names[name] += "_"
    return cells.rename(names)
