"""The command line. Each command imports its work only when it runs, so --help is instant."""

import errno
import sys
from typing import Annotated

import typer

from mavuno import __version__
from mavuno.cli import (
    annotate,
    audit,
    diff,
    export,
    forget,
    hydrate,
    init,
    predict,
    publish,
    stages,
    themes,
)
from mavuno.errors import MavunoError

_DISK_ADVICE = {
    errno.ENOSPC: "Free some space (`make clean` is safe) and run again; finished work is kept.",
    errno.EROFS: "Run from a folder that you can write to.",
    errno.EACCES: "Check its permissions, or run from a folder that you can write to.",
}

app = typer.Typer(
    help="From Kenyan posts and surveys to a versioned, audited Hugging Face dataset.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"mavuno {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None: ...


app.command()(init.init)
app.command()(audit.audit)
stages.register(app)
app.command()(themes.themes)
app.command()(annotate.annotate)
app.command()(predict.predict)
app.command()(export.export)
app.command()(diff.diff)
app.command()(publish.publish)
app.command()(forget.forget)
app.command()(hydrate.hydrate)


def main() -> None:
    """Run a command. Exit status: 0 done, 1 a check stopped the run, 2 bad input or recipe."""
    try:
        app(prog_name="mavuno")
    except MavunoError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. {_DISK_ADVICE.get(error.errno or 0, '')}", 2)


def _fail(message: str, status: int) -> None:
    from mavuno.runtime.executor import stop_resident
    from mavuno.runtime.progress import say

    stop_resident()  # Python would wait for it to finish its imports
    say(f"Error: {message}", style="red")
    sys.exit(status)
