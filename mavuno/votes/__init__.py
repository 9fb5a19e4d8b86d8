"""Votes: reading them, checking them against their task, and merging them into labels."""
