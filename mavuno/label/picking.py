"""Which rows the next batch holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from mavuno.label.assignment import PEOPLE
from mavuno.label.corpus import SPLITS, Corpus
from mavuno.label.groups import shuffled
from mavuno.recipe import Recipe
from mavuno.runtime import tables
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task
from mavuno.votes.assignments import read_assignments
from mavuno.votes.merge import TIE
from mavuno.votes.values import with_todays_codebooks

_LARGEST_NEW_GROUP = 20  # moving a larger group out of training would cost too many rows


def batch_folder(recipe: Recipe, number: int) -> Path:
    return recipe.votes.batches.parent / f"batch-{number:03d}"


@dataclass(frozen=True)
class Picker:
    """Each method gives rows, best first, with `id`, `group_split` and the `tasks` wanted."""

    recipe: Recipe
    workspace: Workspace
    tasks: Mapping[str, Task]
    corpus: Corpus
    rows: pl.DataFrame
    every_label: pl.DataFrame
    votes: pl.DataFrame
    assigned: pl.DataFrame

    @classmethod
    def load(cls, recipe: Recipe, workspace: Workspace, tasks: Mapping[str, Task]) -> "Picker":
        corpus = Corpus.load(workspace.folder("curate") / "records")
        splits, merged, votes = (
            tables.scan(workspace.folder("label") / name) for name in ("splits", "merged", "votes")
        )
        placed = splits.select("split", "reserved").collect()
        meant = {**dict(zip(SPLITS, SPLITS, strict=True)), "unlabelled": "train", "withheld": None}
        split = pl.col("split").replace_strict(meant, default="test")  # as is a further split
        rows = corpus.rows.with_columns(
            shuffled(corpus.rows["hash"], recipe.label.seed, "batch"),
            placed.select(group_split=pl.coalesce("reserved", split)).to_series(),
            placed["split"],
        )
        rows = rows.drop_nulls("group_split").sort("order")
        assigned = read_assignments(workspace.vault)
        return cls(
            recipe, workspace, tasks, corpus, rows, merged.collect(), votes.collect(), assigned
        )

    @cached_property
    def merged(self) -> pl.DataFrame:
        """The labels of the tasks that the batch is for."""
        return self.every_label.filter(pl.col("task").is_in(list(self.tasks)))

    @cached_property
    def standing(self) -> pl.DataFrame:
        """The assignments of the batches whose files have not been deleted."""
        numbers = self.assigned["batch"].unique()
        kept = [
            number for number in numbers if any(batch_folder(self.recipe, number).glob("[!.]*"))
        ]
        return self.assigned.filter(
            pl.col("batch").is_in(kept), pl.col("task").is_in(list(self.tasks))
        )

    @property
    def _by_people(self) -> pl.DataFrame:
        return self.every_label.filter(pl.col("origin").is_in(PEOPLE))

    def open(self) -> pl.DataFrame:
        """Rows that lack a person's vote, and are in no batch."""
        taken = pl.concat(frame.select("id", "task") for frame in (self._by_people, self.standing))
        wanted = [
            pl.when(
                self.corpus.scope(name, task, self.votes),
                ~pl.col("id").is_in(taken.filter(task=name)["id"].implode()),
            ).then(pl.lit(name))
            for name, task in self.tasks.items()
        ]
        rows = self.rows.with_columns(tasks=pl.concat_list(wanted).list.drop_nulls())
        return rows.filter(pl.col("tasks").list.len() > 0)

    def _groups_of(self, chosen: pl.DataFrame) -> pl.Expr:
        return pl.col("group").is_in(self.rows.join(chosen, "id", "semi")["group"].implode())

    def random(self, size: int) -> pl.DataFrame:
        """The reserved rows first. Without any training label, training gets its share too."""
        settings, rows = self.recipe.label, self.open()
        held_out = settings.test + settings.validation
        drawn = self.assigned.filter(pick="random")
        # Rows beside a human label that was not drawn at random lean towards prolific authors.
        unbiased = ~self._groups_of(self._by_people.join(drawn, on="id", how="anti"))
        reserved = rows.filter(pl.col("group_split") != "train", unbiased)
        needs_no_examples = any(not llm.shots for llm in settings.llms)
        has_training = needs_no_examples or (self.rows["split"] == "train").any()
        wanted = size if has_training else round(size * held_out)
        scopes = (self.corpus.scope(name, task, self.votes) for name, task in self.tasks.items())
        in_scope = self.rows.filter(pl.any_horizontal(scopes))
        evaluation = in_scope.filter(pl.col("group_split") != "train")
        known = evaluation.join(pl.concat([self._by_people[["id"]], drawn[["id"]]]), "id", "semi")
        target = min(settings.reserve, round(held_out * in_scope.height))
        known = known.join(reserved, "id", "anti")  # a deleted batch's rows are open again
        short = min(wanted, target - known.height) - reserved.height
        first = reserved.head(wanted)
        if short > 0 and not (self.rows["official"] == "test").any():
            first = pl.concat([first, self._newly_reserved(rows).head(short)])
        rest = rows.join(first, on="id", how="anti").update(
            first["group", "group_split"].unique(), "group"
        )
        return pl.concat([first, rest.sort(pl.col("group_split") != "train", "order")]).head(size)

    def _newly_reserved(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Training rows that nothing ties to training, moved to validation or test."""
        settings = self.recipe.label
        released = self.workspace.vault.ledger().filter(split="train").select("id").collect()
        bound = [released, self.assigned, self._by_people, self.rows.drop_nulls("official")]
        sizes = self.rows.group_by("group").agg(pl.col("hash").min(), size=pl.len())
        draw = shuffled(sizes["hash"], settings.seed, "new side") / 2**64  # its wording seeds it
        to_test = draw * (settings.test + settings.validation) < settings.test
        splits = sizes.with_columns(
            group_split=to_test.replace_strict({True: "test", False: "validation"})
        )
        free = rows.filter(*(~self._groups_of(each) for each in bound), group_split="train").drop(
            "group_split"
        )
        small = splits.filter(pl.col("size") <= _LARGEST_NEW_GROUP).select("group", "group_split")
        return free.join(small, on="group", maintain_order="left").select(rows.columns)

    def uncoded(self) -> pl.DataFrame:
        """Rows that people labelled before some label existed, the evaluation rows first."""
        asked = with_todays_codebooks(
            self.standing.filter(pick="uncoded"), self.tasks, self.assigned
        )
        labels = self.merged.filter(pl.col("origin") != "llm").drop_nulls("codebook")
        labels = labels.join(asked.filter(pl.col("codebook").is_null()), ["id", "task"], "anti")
        rows = self.rows.join(labels.sort("task").group_by("id").agg(tasks="task"), on="id")
        return rows.sort(pl.col("group_split") == "train", "order")

    def disagreements(self) -> pl.DataFrame:
        """Open ties, those that hold up the test set first."""
        rows = self.with_earlier_votes(self.merged.filter(pl.col("origin") != "llm", method=TIE))
        return rows.sort(pl.col("group_split") == "train", "order")

    def with_earlier_votes(self, labels: pl.DataFrame) -> pl.DataFrame:
        """The labels' rows, with the `earlier` votes that decided them and their `voters`."""
        decided = labels.select("id", "task", by_llm=pl.col("origin") == "llm")
        said = self.votes.with_columns(by_llm=pl.col("kind") == "llm").join(
            decided, decided.columns
        )
        values = said.group_by("id", "task").agg(
            pl.col("value").sort().str.join(" / "), voters="annotator"
        )
        by_row = (
            values.sort("task")
            .group_by("id")
            .agg(
                tasks="task",
                earlier=pl.concat_str("task", "value", separator=": ").str.join("; "),
                voters=pl.col("voters").explode(),
            )
        )
        return self.rows.join(by_row, on="id").sort("order")
