"""Writes the review report."""

from html import escape

from mavuno.recipe import Recipe
from mavuno.runtime.workspace import Workspace
from mavuno.summaries.base import Summary


def write_review(recipe: Recipe, workspace: Workspace, summaries: dict[str, Summary]) -> None:
    """Render the current stages' summaries, in order, to `workspace.review_page`."""
    lines = "".join(f"<p>{escape(summary.headline)}</p>" for summary in summaries.values())
    workspace.review_page.write_text(f"<h1>{escape(recipe.name)}</h1>{lines}", encoding="utf-8")
