"""Finds a dataset's work/, vault/ and releases/ from its recipe, wherever a command is typed."""

import os
from collections.abc import Iterable
from pathlib import Path

from mavuno.errors import CheckFailed
from mavuno.recipe.neighbours import dataset_names
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.workspace import Workspace

_RECIPES = "recipes"
_NEW_VAULT = "A new vault would change ids and splits, and release people who were forgotten."


def find_workspace(recipe: Path, name: str) -> Workspace:
    """The nearest folders that the dataset has, or else new ones beside the recipe or recipes/."""
    home = recipe.resolve().parent
    pointer = home / f".{name}.folder"
    if pointer.is_file():
        workspace = Workspace((home / pointer.read_text("utf-8").strip()).resolve(), name)
        if not workspace.vault.identity.exists():
            raise CheckFailed(
                f"{pointer} says that the vault is {workspace.vault.root}, and it is not there. "
                "Correct the path in that file, or move the vault beside the recipe and delete it."
            )
        return workspace
    roots = _roots(home)
    found = [w for root in roots if _is_ours(w := Workspace(root, name), home)]
    used = [workspace for workspace in found if workspace.is_used] or found
    if len(used) > 1 and used[1].is_used:
        raise CheckFailed(
            f"{name} has two vaults, {used[0].vault.root} and {used[1].vault.root}, each with its "
            "own ids, splits and withdrawals. Move the one that you do not want out of the way, "
            "with its releases, and repeat any `forget` that only it knew of."
        )
    if not used:
        new = Workspace(home.parent if home.name == _RECIPES else home, name)
        _refuse_renamed(roots, home, new)
        return new
    if not home.is_relative_to(used[0].root):
        write_durably(pointer, os.path.relpath(used[0].root, home).encode())
    return used[0]


def workspace_in(folder: Path, name: str, sources: Iterable[Path]) -> Workspace:
    """The folders of a recipe that has no file, unless starting them here would lose a vault.

    One that is found elsewhere is not taken up, since its rulings and batches would stay behind.
    """
    here = Workspace(folder, name)
    if here.vault.root.exists() or here.releases.exists():
        return here
    pointer = folder / f".{name}.folder"
    pointed = [folder / pointer.read_text("utf-8").strip()] if pointer.is_file() else []
    roots = [*pointed, *folder.parents, *sorted(folder.glob("[!.]*/"))]
    for source in map(Path.resolve, sources):
        roots += source.parents
        # A folder beside this one is the same project's only if they share their sources.
        if source.is_relative_to(folder.parent) and not source.is_relative_to(folder):
            roots += sorted(folder.parent.glob("[!.]*/"))
    for root in dict.fromkeys(roots):
        # Unlike Path.exists, this passes over a folder that may not be read.
        if os.path.exists(Workspace(root, name).vault.identity):
            raise CheckFailed(
                f"{name} has its vault in {root.resolve()}, and a recipe given as a dict uses the "
                f"current folder. {_NEW_VAULT} Run from that folder, for example after "
                f"os.chdir({str(root.resolve())!r}). If this is another dataset, create the "
                f"folder {here.vault.root}."
            )
    _refuse_renamed([folder], folder, here)
    return here


def nearby_workspaces(recipe: Path) -> list[Workspace]:
    """Every dataset that has a cache where this recipe's could be."""
    roots = _roots(recipe.resolve().parent)
    return [Workspace(root, work.name) for root in roots for work in root.glob("work/*/")]


def _roots(home: Path) -> list[Path]:
    """Format 1 put the folders wherever the command was typed."""
    return list(dict.fromkeys([home, *home.parents, Path.cwd().resolve()]))


def _names_in(root: Path) -> set[str]:
    return dataset_names(root) | dataset_names(root / _RECIPES)


def _is_ours(workspace: Workspace, home: Path) -> bool:
    """A project in an outer folder may have a dataset of the same name."""
    root = workspace.root
    if not (workspace.vault.root.exists() or workspace.releases.exists()):
        return False
    return home in (root, root / _RECIPES) or workspace.name not in _names_in(root)


def _refuse_renamed(roots: list[Path], home: Path, new: Workspace) -> None:
    """A vault that no recipe names any more most likely belongs to this one."""
    name = new.name
    for root in roots:
        vaults = sorted(root.glob("vault/*/vault.json"))
        named = _names_in(root) | dataset_names(home) if vaults else set()
        for old in (file.parent.name for file in vaults):
            if old in named or not Workspace(root, old).is_used:
                continue
            # Only format 1 made a recipe's vault in any other folder.
            is_old = Workspace(root, old).vault.description().first_format == 1
            if home not in (root, root / _RECIPES) and (not is_old or _is_named_below(root, old)):
                continue
            raise CheckFailed(
                f"{name} has no vault, and no recipe file names {old}, which has one in {root}. "
                f"{_NEW_VAULT} If you renamed the dataset, rename {old} to {name} under vault/, "
                f"releases/, annotations/ and overrides/. If {name} is another dataset, create "
                f"the folder {new.vault.root}."
            )


def _is_named_below(root: Path, name: str) -> bool:
    return any(name in dataset_names(folder) for folder in root.glob("[!.]*/"))
