"""The other recipes in a folder, which decide what a dataset may take for its own."""

from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

_MOST_RECIPE_BYTES = 1 << 18


def dataset_names(folder: Path) -> set[str]:
    """The names that the recipes in a folder give their datasets."""
    names = set()
    for file in (*folder.glob("*.yaml"), *folder.glob("*.yml")):
        with suppress(OSError, YAMLError, ValueError, RecursionError):
            if file.stat().st_size < _MOST_RECIPE_BYTES:
                content = YAML(typ="safe", pure=True).load(file.read_bytes())
                if isinstance(content, dict) and {"name", "sources"} <= content.keys():
                    names.add(str(content["name"]))
    return names


def default_overrides(folder: Path, name: str) -> Path:
    """overrides.csv for a dataset that has its folder to itself, else overrides/NAME.csv."""
    own = folder / "overrides" / f"{name}.csv"
    return own if own.exists() or dataset_names(folder) - {name} else folder / "overrides.csv"
