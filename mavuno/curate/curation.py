"""One curation in progress: what its steps read, and what they leave for the later ones."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from mavuno.curate.decisions import Decisions
from mavuno.curate.summary import Overlap
from mavuno.curate.votes import MovedVotes, own_votes
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan
from mavuno.runtime.validation.suite import Validation
from mavuno.votes.values import canonical_votes


@dataclass(frozen=True)
class Folders:
    collected: Path
    out: Path

    @property
    def scratch(self) -> Path:
        return self.out / "scratch"


@dataclass
class Curation:
    context: Context
    folders: Folders
    finished: list[Path]  # each shard's folder from the second pass
    decisions: Decisions
    validations: list[Validation]  # of the raw and the cleaned rows
    public_names: dict[str, int]  # that stay because so many authors write them
    duplicates: pl.DataFrame = field(default_factory=pl.DataFrame)
    leaks: pl.DataFrame = field(default_factory=pl.DataFrame)
    overlaps: list[Overlap] = field(default_factory=list)
    surveyed: int = 0
    made: pl.DataFrame = field(init=False)  # this and the next are set after the last step
    other_texts: pl.Series = field(init=False)  # rows under an id that stands for another text
    moved_votes: MovedVotes = field(init=False)

    @cached_property
    def collected_votes(self) -> pl.DataFrame:
        return scan(self.folders.collected / "votes").collect()

    @cached_property
    def votes(self) -> pl.DataFrame:
        """The votes that count. Read it only once repeated ids are settled."""
        astray = pl.col("row").is_in(self.other_texts.implode()).fill_null(False)
        return own_votes(self.collected_votes.filter(~astray), self.decisions, self.context.recipe)

    @cached_property
    def comparable_votes(self) -> pl.DataFrame:
        return canonical_votes(self.votes, self.context.recipe.tasks)
