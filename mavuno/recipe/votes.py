"""The recipe's `votes`."""

from pathlib import Path

from mavuno.recipe.base import RecipePath, Settings


class VoteSettings(Settings):
    """Votes that are not columns of a source."""

    batches: RecipePath = Path("annotations/{name}/filled")
    """The folder that filled batches are dropped into."""
