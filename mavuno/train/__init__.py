"""Baselines, neural models and semi-supervised training."""

from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Any

from mavuno.recipe import Recipe
from mavuno.runtime.stage import Stage
from mavuno.runtime.workspace import Workspace
from mavuno.train.summary import TrainSummary


def _adapts(recipe: Recipe) -> bool:
    """Whether the machine, or what was fitted on another, decides which models there are."""
    automatic = (getattr(model, "pretrain", None) == "auto" for model in recipe.train.listed)
    return bool(recipe.train.preset) or any(automatic)


def _settings(recipe: Recipe) -> dict[str, Any]:
    machine = _adapts(recipe) and [bool(find_spec("torch")), bool(which("nvidia-smi"))]
    return recipe.model_dump(include={"train"}) | {"machine": machine}


def _kept_fits(recipe: Recipe, workspace: Workspace) -> list[Path]:
    return sorted(workspace.work.glob("fits/*/.seal")) if _adapts(recipe) else []


STAGE = Stage("train", TrainSummary, _settings, vault_parts=("llm",), products=_kept_fits)
