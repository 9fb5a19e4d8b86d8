"""`mavuno audit`."""

from pathlib import Path
from typing import Annotated

import typer

from mavuno.errors import CheckFailed


def audit(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Tables, post dumps or their folders.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path(
        "audit.html"
    ),
    text: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The text's header, if it is misjudged.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as windows-1252. Default: UTF-8.")
    ] = None,
) -> None:
    """Write the review report for existing dataset files, with no recipe."""
    from mavuno.api.audit import audit as audit_files
    from mavuno.api.audit import check_page_name

    check_page_name(output)
    found = audit_files(files, text=text, encoding=encoding)
    typer.echo(f"Review report: {found.save(output)}")
    if found.failures:
        raise CheckFailed("\n  ".join(["The files fail a check:", *found.failures]))
