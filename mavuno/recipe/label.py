"""The recipe's `label` section."""

from mavuno.recipe.base import Settings


class LabelSettings(Settings):
    """The label stage."""

    seed: int = 42
    """Seeds every random choice of this stage."""
