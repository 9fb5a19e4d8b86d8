"""The recipe's `evaluate` section."""

from mavuno.recipe.base import Settings


class EvaluateSettings(Settings):
    """The evaluate stage."""

    seed: int = 42
    """Seeds every random choice of this stage."""
