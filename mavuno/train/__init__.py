"""Baselines, neural models and semi-supervised training."""
