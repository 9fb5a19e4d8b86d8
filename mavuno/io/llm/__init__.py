"""Asks an OpenAI-compatible endpoint for labels, and never pays for an answer twice."""
