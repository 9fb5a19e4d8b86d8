"""The recipe's `release` section."""

from pathlib import Path

from mavuno.recipe.base import RecipePath, Settings


class ReleaseSettings(Settings):
    """What leaves, and where it is published."""

    card: RecipePath = Path("dataset_cards/{name}.md")
    """The maintainer's prose for the card."""
