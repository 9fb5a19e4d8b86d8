"""Baselines, neural models and semi-supervised training."""

from importlib.util import find_spec
from shutil import which
from typing import Any

from mavuno.recipe import Recipe
from mavuno.runtime.stage import Stage
from mavuno.train.summary import TrainSummary


def _settings(recipe: Recipe) -> dict[str, Any]:
    """Where the machine decides what is fitted, a move to another machine makes the stage stale."""
    train = recipe.train
    adapts = train.preset or any(getattr(m, "pretrain", None) == "auto" for m in train.listed)
    machine = adapts and [bool(find_spec("torch")), bool(which("nvidia-smi"))]
    return recipe.model_dump(include={"train"}) | {"machine": machine}


STAGE = Stage("train", TrainSummary, _settings, vault_parts=("llm",))
