"""An LLM as a benchmark model, shown a few examples from the training rows."""

from hashlib import blake2b
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.io.llm.client import ask
from mavuno.io.llm.prompts import Prompt
from mavuno.recipe.train_models import FewShotSettings
from mavuno.tasks import HIGH, Task
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores
from mavuno.train.model import Model
from mavuno.train.trivial import Trivial

_YES, _NO = "Yes", "No"


class FewShot(Model[FewShotSettings]):
    """Answers one task. A text that has not been asked about yet gets NaN."""

    @property
    def task(self) -> Task:
        return self.tasks[0]

    @property
    def _yes_or_no(self) -> bool:
        return self.task.type == "continuous" and self.settings.objective == "classification"

    def fit(self, train: Examples, validation: Examples) -> None:
        target = train.targets[self.task.name]
        self._abstention = Trivial(self.settings, self.setup)
        self._abstention.fit(train, validation)
        self._scale = ScoreScaler.of(target) if self.task.type == "continuous" else None
        values = self.task.decode(target)
        if self._yes_or_no:
            values = pl.Series(np.where(target[:, HIGH] == 1, _YES, _NO))
        shots, kind = self.settings.llm.shots, pl.col("value")
        if self._scale and not self._yes_or_no:  # from low to high, in as many bands as shots
            kind = (kind.cast(pl.Float64).rank("min") - 1) * shots // pl.len()
        # Ordered by hash, the examples outlast most edits to the data, and so do paid answers.
        order = [_digest(f"{self.setup.seed} {text}") for text in train.texts]
        rows = train.rows.select("text", value=values, order=pl.Series(order))
        in_turn = (
            rows.with_columns(kind=kind)
            .sort("order")
            .sort(pl.int_range(pl.len()).over("kind"), "order")
        )
        self._examples = in_turn.head(shots).select("text", "value")

    def _question(self) -> Task:
        task = self.task
        if self._yes_or_no:
            question = f"Is the writer's {task.name} high? Answer {_YES} or {_NO}."
            guidelines = f"{task.guidelines}\n{question}".strip()
            return Task(name=task.name, labels=[_YES, _NO], guidelines=guidelines)
        bounds = task.range or (self._scale and (self._scale.lowest, self._scale.highest))
        return task.settled(task.name, range=bounds or None)

    def predict(self, examples: Examples) -> Scores:
        assert self.setup.vault
        rows = examples.rows
        ids = rows["id"] if "id" in rows.columns else pl.Series([_digest(t) for t in rows["text"]])
        answers = ask(
            self.settings.llm,
            Prompt(self._question(), self._examples.rows()),
            pl.DataFrame({"id": ids, "clean_text": rows["text"]}),
            self.setup.vault,
            account=self.settings.account,
            may_spend=self.setup.may_spend,
        )
        scores = self._abstention.predict(examples)[self.task.name]
        valid = answers["value"].is_not_null().to_numpy()
        scores[valid] = self._scores(answers["value"].drop_nulls())
        scores[~answers["answered"].to_numpy()] = np.nan
        return {self.task.name: scores}

    def _scores(self, values: pl.Series) -> np.ndarray:
        if not self._scale:
            return self.task.encode(values)
        if self._yes_or_no:
            return self._scale.scores(None, (values == _YES).cast(pl.Float64).to_numpy())
        return self._scale.scores(values.cast(pl.Float64).to_numpy(), None)

    def save(self, folder: Path) -> None:
        self._abstention.save(folder)
        self._examples.write_parquet(folder / "examples.parquet")
        if self._scale:
            (folder / "scale.json").write_text(self._scale.model_dump_json())

    def restore(self, folder: Path) -> None:
        self._abstention = Trivial(self.settings, self.setup)
        self._abstention.restore(folder)
        self._examples = pl.read_parquet(folder / "examples.parquet", glob=False)
        self._scale = None
        if self.task.type == "continuous":
            self._scale = ScoreScaler.model_validate_json((folder / "scale.json").read_bytes())


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()
