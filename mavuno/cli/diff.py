"""`mavuno diff`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mavuno.cli.common import open_project
from mavuno.errors import InputError

if TYPE_CHECKING:
    from mavuno.release.diff import Diff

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
    from mavuno.runtime.spreadsheets import write_csv

    changes = _compared(*arguments)
    lines = [f"{changes.new.name} {changes.old.version} to {changes.new.version}"]
    lines += [f"  {sentence}" for sentence in changes.sentences()]
    shown = changes.rows.remove(change="details")  # they have no before and after to show
    for (change,), rows in shown.group_by("change", maintain_order=True):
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


def _compared(first: str, *others: str) -> Diff:
    from mavuno.release.diff import Version, compare

    is_recipe = Path(first).suffix in (".yaml", ".yml") or Path(first).is_file()
    if len(others) > 2 or not (is_recipe or len(others) == 1):
        raise InputError("Name two release folders, or a recipe and its version numbers.")
    if is_recipe:
        return open_project(Path(first)).diff(*others)
    return compare(*(Version.in_folder(Path(folder)) for folder in (first, *others)))
