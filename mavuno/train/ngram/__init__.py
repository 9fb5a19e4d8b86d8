"""The default model: ridge regression on n-grams, calibrated by a small second model."""
