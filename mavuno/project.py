"""The one object that the command line, the review app and notebooks drive."""

from __future__ import annotations

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from mavuno import pipeline
from mavuno.recipe import Recipe, load_recipe
from mavuno.runtime.summary import Summary
from mavuno.runtime.workspace import Workspace

if TYPE_CHECKING:
    from mavuno.label.batches import Batch, Order
    from mavuno.review.page import Page


class Project:
    """One dataset, from its recipe to its release."""

    def __init__(
        self,
        recipe: str | PathLike[str],
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        shard_rows: int | None = None,
    ) -> None:
        self.recipe: Recipe = load_recipe(Path(recipe))
        self.workspace = Workspace(Path.cwd(), self.recipe.name)
        self._options = partial(
            pipeline.Options, workers=workers, scheduler=scheduler, shard_rows=shard_rows
        )

    def run(self, stage: str = "release", *, replace: bool = False) -> Summary:
        """Run a stage, and whatever upstream is stale. Only this call may spend money."""
        options = self._options(spend=True, replace=replace)
        return pipeline.run(self.recipe, self.workspace, stage, options)[stage]

    def update(self, stage: str) -> Summary:
        """As `run`, but it replays the vault and never spends."""
        return pipeline.run(self.recipe, self.workspace, stage, self._options())[stage]

    def review(self) -> Page:
        """The review report, which displays itself in a notebook."""
        from mavuno.review.page import Page

        self.update("curate")
        return Page(self.workspace.review_page)

    def annotate(self, order: Order) -> Batch:
        """Write the next batch of rows for people to label."""
        from mavuno.label.batches import write_batch
        from mavuno.train.certainty import certainty

        with self.workspace.opened():
            self.update("label")
            margins = partial(certainty, self.workspace, order.tasks)
            return write_batch(self.recipe, self.workspace, order, margins)
