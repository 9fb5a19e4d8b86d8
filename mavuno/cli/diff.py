"""`mavuno diff`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavuno.cli.common import open_project
from mavuno.errors import InputError

if TYPE_CHECKING:
    from mavuno.release.diff import Version

_SHOWN_ROWS = 5


def diff(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="OLD NEW | RECIPE [OLD [NEW]]",
            help="Two release folders, or a recipe and version numbers (default: the last two).",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option(help="Write every changed row to this CSV.")
    ] = None,
) -> None:
    """Show what changed between two versions: rows, labels, schema, class shares and scores."""
    from mavuno.release.diff import compare
    from mavuno.runtime.spreadsheets import write_csv

    changes = compare(*_versions(arguments))
    lines = [f"{changes.new.name} {changes.old.version} to {changes.new.version}"]
    lines += [f"  {sentence}" for sentence in changes.sentences()]
    for (change,), rows in changes.rows.group_by("change", maintain_order=True):
        lines.append(f"{change}:")
        for key, _, task, before, after in rows.head(_SHOWN_ROWS).iter_rows():
            values = dict.fromkeys(v or "no label" for v in (before, after) if v or task)
            lines.append(f"  {key}  {task + ': ' if task else ''}{' -> '.join(values)}")
        if rows.height > _SHOWN_ROWS:
            lines.append(f"  and {rows.height - _SHOWN_ROWS:,} more (--output FILE lists them all)")
    for line in lines:
        typer.echo("".join(filter(str.isprintable, line)))
    if output:
        write_csv(changes.rows, output)


def _versions(arguments: list[str]) -> list[Version]:
    from mavuno.release.diff import Version
    from mavuno.release.history import History

    first, *numbers = arguments
    if Path(first).suffix not in (".yaml", ".yml") and not Path(first).is_file():
        if len(arguments) != 2:
            raise InputError("Name two release folders, or a recipe and its version numbers.")
        return [Version.in_folder(Path(folder)) for folder in arguments]
    project = open_project(Path(first))
    recipe, workspace = project.recipe, project.workspace
    history = History(workspace.vault)
    known = history.versions()
    chosen = [*numbers, *known[len(numbers) - 2 :]] if len(numbers) < 2 else numbers
    if len(chosen) != 2 or not set(chosen) <= set(known):
        raise InputError(
            f"Name two released versions of {recipe.name}. It has: {', '.join(known) or 'none'}."
        )
    workspace.vault.key()  # refuses a newer format
    return [Version.in_vault(history, version) for version in chosen]
