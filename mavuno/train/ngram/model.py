"""The `ngram` model, and `respondent`, which is the same over all of a person's answers."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import NgramSettings
from mavuno.tasks import HIGH, VALUE, Task
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores, group_folds, labelled
from mavuno.train.model import Model
from mavuno.train.ngram.features import NgramVocabulary
from mavuno.train.ngram.ridge import Linear, fit_ridge
from mavuno.train.ngram.stack import Link, fit_stack, linked, tuned_shift

_INNER_FOLDS = 5
_NEVER = -20.0  # as a logit
_ENOUGH_HELD_OUT = 4_000  # rows that calibrate well, so a large set needs only one inner fold
_MOST_PSEUDO_WEIGHT = 0.5  # of one row; together they never outweigh the real labels


def _links(task: Task) -> list[Link]:
    if task.type == "continuous":
        return ["identity", "logistic"]
    return ["softmax" if task.type == "single" else "logistic"]


def _ridge_target(task: Task, target: np.ndarray) -> np.ndarray:
    """A continuous task is one column, which mixes its value with its side of the median."""
    if task.type != "continuous":
        return target
    scale = ScoreScaler.of(target)
    value = (target[:, [VALUE]] - scale.mean) / scale.spread
    return (value / 2 + target[:, [HIGH]]) / 2


class Ngram(Model[NgramSettings]):
    _questions: list[str]
    _vocabularies: list[NgramVocabulary]
    arrays: dict[str, np.ndarray]
    tunes_itself = True

    @property
    def reads_respondent(self) -> bool:
        return MODELS[self.settings.model].reads_respondent

    def fit(self, train: Examples, validation: Examples) -> None:
        self._fit(train, trusted=len(train))

    def refine(self, train: Examples, pseudo: Examples, epoch: int, epochs: int) -> None:
        self._fit(train.joined(pseudo), trusted=len(train))

    def _fit(self, examples: Examples, trusted: int) -> None:
        """Rows from `trusted` on have pseudo-labels, which teach the ridge but judge nothing."""
        self._questions = examples.rows["question"].drop_nulls().unique().sort().to_list()
        examples = Examples(
            examples.rows.with_columns(real=pl.int_range(pl.len()) < trusted), examples.targets
        )
        if self.reads_respondent:
            examples = _by_person(examples, self._questions)
        examples = examples.take(examples.labelled_for(self.tasks))
        real = examples.rows["real"].to_numpy()
        parts = [_ridge_target(task, examples.targets[task.name]) for task in self.tasks]
        task_of = np.repeat(range(len(parts)), [part.shape[1] for part in parts])
        folds = self._inner_folds(examples, real)
        weights = np.where(real, 1, min(_MOST_PSEUDO_WEIGHT, real.sum() / max((~real).sum(), 1)))
        original = real
        if "is_copy" in examples.rows.columns:  # name-swapped copies, which judge nothing either
            weights = weights * examples.rows["weight"].fill_null(1).to_numpy()
            original = ~examples.rows["is_copy"].fill_null(False).to_numpy()
        self._vocabularies, self.arrays, held_out = [], {}, []
        for index, features in enumerate(self.views(examples, learning=True)):
            solution = fit_ridge(
                features, np.hstack(parts), weights, folds, task_of, self.settings.penalty
            )
            self.arrays[f"ridge {index}"] = np.ascontiguousarray(solution.weights)
            held_out.append(solution.held_out)
        columns = np.arange(len(held_out) * len(task_of)).reshape(len(held_out), -1)
        for index, task in enumerate(self.tasks):
            target = examples.targets[task.name]
            judged = (folds >= 0) & labelled(target) & original
            own = columns[:, task_of == index]
            self._calibrate(task, np.hstack(held_out)[judged], own, target[judged], target)

    def _inner_folds(self, examples: Examples, real: np.ndarray) -> np.ndarray:
        folds = np.where(real, group_folds(examples.groups, _INNER_FOLDS, self.setup.seed), -1)
        fewest = min((labelled(examples.targets[t.name]) & real).sum() for t in self.tasks)
        needed = np.ceil(_ENOUGH_HELD_OUT * _INNER_FOLDS / max(fewest, 1))
        return np.where(folds < needed, folds, -1)

    def _calibrate(
        self,
        task: Task,
        scores: np.ndarray,
        own: np.ndarray,
        target: np.ndarray,
        whole: np.ndarray,
    ) -> None:
        if task.type == "continuous":
            scale = ScoreScaler.of(whole)
            # The ridge's target has about half the spread of a z-score.
            unit = 2 * scale.spread
            value = (
                fit_stack("identity", scores, own, (target[:, [VALUE]] - scale.mean) / unit) * unit
            )
            value[-1] += scale.mean
            stack = np.hstack([value, fit_stack("logistic", scores, own, target[:, [HIGH]])])
        else:
            (link,) = _links(task)
            stack = fit_stack(link, scores, own, target)
            if self.settings.balance == "tuned" and len(scores):
                stack[-1] += tuned_shift(link, linked(link, scores @ stack[:-1] + stack[-1]))
        if self.settings.balance == "weights":
            stack[-1] += _even_odds(task, target)
        stack[-1, np.isnan(whole).all(axis=0)] = _NEVER  # no row was coded for these labels
        self.arrays[f"stack {task.name}"] = stack

    def views(self, examples: Examples, learning: bool) -> Iterator[Linear]:
        """The sets of features that each get a ridge."""
        for index, texts in enumerate(self.readings(examples)):
            if learning:
                vocabulary, features = NgramVocabulary.learn(texts)
                self._vocabularies.append(vocabulary)
                yield features
            else:
                yield self._vocabularies[index].features(texts)

    def readings(self, examples: Examples) -> Iterator[pl.Series]:
        yield self.read(examples.texts)
        if self.reads_respondent:
            for index in range(len(self._questions)):
                yield self.read(examples.rows[f"answer {index}"])

    def predict(self, examples: Examples) -> Scores:
        rows: np.ndarray | slice = slice(None)
        if self.reads_respondent:
            rows = _people(examples)
            examples = _by_person(examples, self._questions)
        scores = np.hstack(
            [
                features.scores(self.arrays[f"ridge {index}"])
                for index, features in enumerate(self.views(examples, learning=False))
            ]
        )
        found = {}
        for task in self.tasks:
            stack, links = self.arrays[f"stack {task.name}"], _links(task)
            parts = np.split(scores @ stack[:-1] + stack[-1], len(links), axis=1)
            found[task.name] = np.hstack(list(map(linked, links, parts)))[rows]
        return found

    def shift(self, task: Task, offsets: np.ndarray) -> None:
        self.arrays[f"stack {task.name}"][-1] += offsets

    def save(self, folder: Path) -> None:
        save_file(self.arrays, folder / "weights.safetensors")
        (folder / "questions.json").write_text(json.dumps(self._questions))
        for index, vocabulary in enumerate(self._vocabularies):
            vocabulary.save(folder / f"vocabulary-{index}.parquet")

    def restore(self, folder: Path) -> None:
        self.arrays = load_file(folder / "weights.safetensors")
        self._questions = json.loads((folder / "questions.json").read_text())
        readings = range(1 + len(self._questions) * self.reads_respondent)
        self._vocabularies = [
            NgramVocabulary.load(folder / f"vocabulary-{i}.parquet") for i in readings
        ]


def _even_odds(task: Task, target: np.ndarray) -> np.ndarray:
    """The change of intercepts that class weights amount to in a calibrated model."""
    rows = (~np.isnan(target)).sum(axis=0)
    share = (np.nansum(target, axis=0).clip(0, rows) + 0.5) / (rows + 1)
    shift = -np.log(share if task.type == "single" else share / (1 - share))
    return shift * [0, 1] if task.type == "continuous" else shift


def _people(examples: Examples) -> np.ndarray:
    """Numbers each row's person in order of appearance; a row with none is its own person."""
    position = pl.int_range(pl.len())
    first = (
        pl.when(pl.col("person").is_null())
        .then(position)
        .otherwise(pl.col("at").min().over("person"))
    )
    return (
        examples.rows.with_columns(at=position)
        .select(first.rank("dense") - 1)
        .to_series()
        .to_numpy()
    )


def _by_person(examples: Examples, questions: list[str]) -> Examples:
    """One row a person: all their answers as the text, each answer apart, and all their labels."""
    people, text = _people(examples), pl.col("text")
    answers = (
        text.filter(pl.col("question") == question).str.join(" ").alias(f"answer {index}")
        for index, question in enumerate(questions)
    )
    rows = (
        examples.rows.with_columns(person=people)
        .sort("person", "question", maintain_order=True)
        .group_by("person", maintain_order=True)
        .agg(text.str.join(" "), *answers, pl.exclude("text").first())
    )
    targets = {}
    for name, target in examples.targets.items():
        targets[name] = np.full((rows.height, target.shape[1]), np.nan)
        targets[name][people[labelled(target)]] = target[labelled(target)]
    return Examples(rows, targets)
