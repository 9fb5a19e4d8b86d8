"""Writes a new project: recipe, data, card prose, Makefile and .gitignore."""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mavuno.errors import InputError

if TYPE_CHECKING:
    from mavuno.collect.init.proposal import Proposal

_TEMPLATES = Path(__file__).parent / "templates"


def from_template(folder: Path, template: str) -> list[str]:
    """A project that runs on the bundled sample. Returns the files written."""
    name, origin = _dataset_name(folder), _TEMPLATES / template
    recipe, card = (
        (origin / file).read_text(encoding="utf-8").replace("{name}", name)
        for file in ("recipe.yaml", "card.md")
    )
    samples = [*origin.glob("*.jsonl"), *origin.glob("*.csv")]
    return _write(folder, recipe, card, {f"data/{f.name}": f.read_bytes() for f in samples})


def from_file(folder: Path, file: Path, proposal: "Proposal") -> list[str]:
    """A project whose recipe is drafted from the maintainer's own export or dump."""
    from mavuno.collect.init.draft import draft_recipe

    name = _dataset_name(folder)
    return _write(folder, draft_recipe(proposal, file, name, folder), f"# {name}\n", {})


def _dataset_name(folder: Path) -> str:
    words = re.findall(r"[A-Za-z0-9]+", folder.resolve().name)
    return "-".join(words).lower()[:64].rstrip("-") or "dataset"


def _write(folder: Path, recipe: str, card: str, data: dict[str, bytes]) -> list[str]:
    python = shlex.quote(sys.executable).replace("$", "$$").replace("#", "\\#")
    files = data | {
        "recipe.yaml": recipe.encode(),
        f"dataset_cards/{_dataset_name(folder)}.md": card.encode(),
        "Makefile": (_TEMPLATES / "Makefile").read_bytes(),
        "local.mk": f"MAVUNO ?= {python} -m mavuno\n".encode(),
    }
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists, and is left as it is. Name a new folder.")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    with (folder / ".gitignore").open("ab") as ignored:  # a fresh repository may have its own
        ignored.write(b"\n" * bool(ignored.tell()) + (_TEMPLATES / "gitignore").read_bytes())
    return sorted([*files, ".gitignore"])
