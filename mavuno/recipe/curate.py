"""The recipe's `curate` section."""

from pathlib import Path

from mavuno.recipe.base import RecipePath, Settings


class CurateSettings(Settings):
    """Filters, redaction, duplicates and validation."""

    countries: list[str] = []
    """Keep only these countries (ISO codes, or `unknown`). Empty keeps all."""
    languages: list[str] = []
    """Keep only these languages (codes, or `unknown`). Empty keeps all."""
    keep_handles: list[str] = []
    """Handles of brands and public figures, which stay in the text."""
    overrides: RecipePath = Path("overrides.csv")
    """The maintainer's rulings on single rows."""
