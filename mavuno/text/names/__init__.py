"""Finds people's names in running text, and tells public figures from private people."""
