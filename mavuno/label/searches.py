"""Picks that seek out some kind of row. Each gives its candidates, the most promising first.

They take training rows only: a test set of sought-out rows would say nothing about the corpus.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.label.order import Order
from mavuno.label.picking import Picker
from mavuno.runtime.progress import say
from mavuno.stats.label_errors import disputed_classes, disputed_labels, disputed_scores
from mavuno.tasks import HIGH, VALUE, Task
from mavuno.text.cells import folded
from mavuno.votes.merge import RULING, TIE

# A model's scores for some texts, once it has learnt a task from rows with a `value`.
Scorer = Callable[[Task, pl.DataFrame, pl.Series], np.ndarray]

_MOST_SCORED = 50_000  # a random part of a larger corpus holds enough of the rows that are sought
_FOLDS = 5
_RARE_SHARE_OF_EVEN = 0.5  # a class is rare below this part of an even share


@dataclass(frozen=True)
class BatchSearch:
    picker: Picker
    order: Order
    scorer: Scorer

    def rows(self) -> pl.DataFrame:
        """The batch: the best candidates within the cap for each author, and a random control."""
        order, errors = self.order, self.order.pick == "errors"
        frame = self._unchecked() if errors else self.picker.open().filter(group_split="train")
        # Drawn before the search has taken anything, or it would lack the rows that are sought.
        control = frame.head(round(order.control_share * order.size))
        searches = {
            "uncertain": self._uncertain,
            "llm-disagreements": self._llm_disagreements,
            "rare": self._rare,
            "words": self._words,
            "errors": self._errors,
        }
        found = searches[order.pick](frame) if frame.height else frame
        found = found.select(frame.columns).head(_MOST_SCORED)
        if found.is_empty():
            return found.with_columns(control=False)
        control = control.head(found.height)
        found = found.join(control, "id", "anti", maintain_order="left")
        authors = self.picker.corpus.details(found["id"], "author").select("id", "author")
        turn = pl.int_range(pl.len()).over(pl.coalesce("author", "id"))
        found = found.join(authors, "id", maintain_order="left").filter(turn < order.per_author)
        picked = found.drop("author").head(order.size - control.height)
        return pl.concat([picked.with_columns(control=False), control.with_columns(control=True)])

    def _with_texts(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.head(_MOST_SCORED)
        texts = self.picker.corpus.details(rows["id"], "clean_text").select("id", "clean_text")
        return rows.join(texts, on="id", maintain_order="left")

    def _known(self, task: Task) -> pl.DataFrame:
        """Labelled training rows, people's first. No validation or test label guides a pick."""
        labels = self.picker.merged.filter(task=task.name).drop_nulls("value")
        rows = self.picker.rows.filter(split="train").join(labels, "id", maintain_order="left")
        return self._with_texts(rows.sort(pl.col("origin") == "llm", "order"))

    def _scored(self, rows: pl.DataFrame) -> Iterator[tuple[Task, np.ndarray, np.ndarray]]:
        """Each task that can be learnt, which of the rows it wants, and their scores."""
        for task in self.picker.tasks.values():
            known, wanted = self._known(task), rows["tasks"].list.contains(task.name)
            if known["value"].n_unique() > 1 and wanted.any():
                texts = rows["clean_text"].filter(wanted)
                yield task, wanted.to_numpy(), self.scorer(task, known, texts)

    def _uncertain(self, rows: pl.DataFrame) -> pl.DataFrame:
        """By the model's narrowest margin, times the confidence of any label that the row has."""
        rows = self._with_texts(rows)
        margins = np.ones(rows.height)
        for task, wanted, scores in self._scored(rows):
            own = scores[:, [HIGH]] if task.type == "continuous" else scores
            gaps = np.diff(np.sort(own)[:, -2:]) if task.type == "single" else np.abs(2 * own - 1)
            margins[wanted] = np.minimum(margins[wanted], gaps.min(axis=1))
        if (margins == 1).all():
            say("Too few training rows have a label yet, so all rows are equally uncertain.")
        of_votes = self.picker.merged.group_by("id").agg(pl.col("confidence").min())
        rows = rows.join(of_votes, on="id", how="left", maintain_order="left")
        return rows.sort(pl.col("confidence").fill_null(1.0) * pl.Series(margins), "order")

    def _llm_disagreements(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The most evenly divided first. Scores disagree when they span a quarter of the scale."""
        value, parts = pl.col("value"), []
        for task in self.picker.tasks.values():
            own = rows.filter(pl.col("tasks").list.contains(task.name))
            votes = self.picker.votes.filter(task=task.name, kind="llm").join(own, "id", "semi")
            dissent = 1 - value.unique_counts().max() / pl.len()
            if task.range:
                span = value.cast(pl.Float64).max() - value.cast(pl.Float64).min()
                dissent = span / (task.range[1] - task.range[0]) - 0.25
            parts.append(votes.group_by("id").agg(dissent=dissent))
        divided = pl.concat(parts).filter(pl.col("dissent") > 0).group_by("id").max()
        return rows.join(divided, on="id").sort(-pl.col("dissent"), "order")

    def _rare(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The likeliest rows of each sought class in turn, by the model and the LLMs' votes."""
        sought, rows = self._sought_labels(), self._with_texts(rows)
        best = np.full(rows.height, np.inf)
        for task, wanted, scores in self._scored(rows):
            said = self.picker.votes.filter(task=task.name, kind="llm")
            for label in sought.get(task.name, []):
                chose = said.with_columns(share=task.classes(said["value"]).list.contains(label))
                shares = rows.filter(wanted).join(
                    chose.group_by("id").agg(pl.mean("share")), "id", "left", maintain_order="left"
                )["share"]
                likelihood = shares.fill_null(0) + scores[:, task.labels.index(label)]
                best[wanted] = np.minimum(best[wanted], likelihood.rank("ordinal", descending=True))
        if np.isinf(best).all():
            raise InputError(_NO_EXAMPLE.format("another class"))
        return rows.with_columns(rank=best).filter(pl.col("rank").is_finite()).sort("rank", "order")

    def _sought_labels(self) -> dict[str, list[str]]:
        counts: dict[tuple[str, str], int] = {}
        sought = []
        for task in (task for task in self.picker.tasks.values() if task.labels):
            chosen = task.classes(self._known(task)["value"]).explode().drop_nulls()
            own = {(task.name, label): int((chosen == label).sum()) for label in task.labels}
            seen = [count for count in own.values() if count]
            limit = max(min(seen, default=0), _RARE_SHARE_OF_EVEN * sum(seen) / len(own))
            sought += [key for key, count in own.items() if 0 < count <= limit]
            counts |= own
        sought = [] if self.order.labels else sought
        for name in self.order.labels:
            if not (meant := [key for key in counts if folded(key[1]) == folded(name)]):
                hint = did_you_mean(name, [label for _, label in counts])
                raise InputError(f"There is no label {name!r}. {hint}")
            if not any(map(counts.get, meant)):
                raise InputError(_NO_EXAMPLE.format(repr(name)))
            sought += filter(counts.get, meant)
        if not sought:
            raise InputError(_NO_EXAMPLE.format("any class"))
        say(f"Seeking {', '.join(label for _, label in sought)}.")
        return {task: [label for own, label in sought if own == task] for task, _ in sought}

    def _words(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows with one of the words or phrases, in any case. `-bonga` matches that ending."""
        entries = [
            (r"\w*" if word.startswith("-") else "")
            + r"\s+".join(map(pl.escape_regex, word.lstrip("-").split()))
            for word in self.order.words
        ]
        pattern = rf"(?i)(?:^|\W)(?:{'|'.join(entries)})(?:\W|$)"
        found = self.picker.corpus.records.filter(pl.col("clean_text").str.contains(pattern))
        return rows.join(found.select("id").collect(), "id", "semi", maintain_order="left")

    def _unchecked(self) -> pl.DataFrame:
        """Labelled training rows on which nobody has ruled, or been asked to."""
        labels = self.picker.merged.filter(~pl.col("method").is_in([RULING, TIE]))
        labels = labels.join(self.picker.standing.filter(pick="errors"), ["id", "task"], "anti")
        return self.picker.with_earlier_votes(labels).filter(split="train")

    def _errors(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Labels that a model which never saw their group confidently disputes."""
        parts = [pl.DataFrame(schema={"id": pl.String, "margin": pl.Float64})]
        for task in self.picker.tasks.values():
            known = self._known(task)
            if known["group"].n_unique() < _FOLDS or known["value"].n_unique() < 2:
                continue
            folds = (pl.col("order").min().over("group").rank("dense") % _FOLDS).alias("fold")
            known = known.with_columns(folds).sort("fold", "order")
            scores = np.vstack(
                [
                    self.scorer(task, known.filter(pl.col("fold") != fold), own["clean_text"])
                    for (fold,), own in known.group_by("fold", maintain_order=True)
                ]
            )
            disputed, margins = _disputed(task, known, scores)
            parts.append(known[disputed].select("id", margin=pl.Series(margins, dtype=pl.Float64)))
        found = rows.join(pl.concat(parts).group_by("id").max(), on="id")
        return found.sort(-pl.col("margin"), "order")


_NO_EXAMPLE = (
    "No training row has {} yet, so there is nothing to learn from. Find a first few with "
    "`--pick words` or `--pick random`."
)


def _disputed(task: Task, known: pl.DataFrame, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if task.type == "continuous":
        return disputed_scores(task.encode(known["value"])[:, VALUE], scores[:, VALUE])
    if task.type == "single":
        return disputed_classes(task.encode(known["value"]) == 1, scores)
    truth = task.encode(known["value"], known["codebook"])
    return disputed_labels(np.where(np.isnan(truth), scores >= 0.5, truth == 1), scores)
