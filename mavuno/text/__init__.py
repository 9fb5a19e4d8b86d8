"""Knowledge of Kenyan text, as pure functions."""
