"""Metrics, fairness and error analysis."""
