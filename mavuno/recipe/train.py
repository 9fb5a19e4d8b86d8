"""The recipe's `train` section."""

from mavuno.recipe.base import Settings


class TrainSettings(Settings):
    """The train stage."""

    seed: int = 42
    """Seeds every random choice of this stage."""
