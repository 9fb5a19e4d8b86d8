"""Models that need the `neural` extra."""
