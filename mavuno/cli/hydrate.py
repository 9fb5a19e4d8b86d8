"""`mavuno hydrate`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from mavuno.errors import CheckFailed, InputError
from mavuno.text.wording import printable


def hydrate(
    release: Annotated[
        Path, typer.Argument(metavar="RELEASE", help="A release's folder, built or downloaded.")
    ],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the copy with text goes.")],
    dump: Annotated[
        list[Path] | None, typer.Option(help="Posts that you have: a file or folder; repeatable.")
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(min=0, metavar="DOLLARS", help="Ask the X API for the rest, up to this."),
    ] = None,
) -> None:
    """Fetch the text of a release that shares ids, and report what is gone."""
    from mavuno.release import hydrate as hydrating

    if budget is not None and not math.isfinite(budget):
        raise InputError("--budget must be a number of US dollars, such as 20.")
    result = hydrating.hydrate(release, output, dump or [], budget)
    counts = result.counts.rows()
    names = [f"  {task}: {label}" if task else split for split, task, label, *_ in counts]
    width = max(map(len, names))
    for name, (*_, rows, missing) in zip(names, counts, strict=True):
        line = f"{name:<{width}}{missing:>10,} of {rows:,} missing ({missing / rows:.1%})"
        typer.echo(printable(line))
    if result.gone or result.not_found:
        typer.echo(
            f"Left out: {result.gone:,} gone from X or changed, and {result.not_found:,} that no "
            "dump has as they were labelled and X was not asked for. "
            f"{output / hydrating.MISSING_FILE} lists them."
        )
    if result.cut_short:
        raise CheckFailed(
            f"It was cut short: {result.cut_short}. Run it again with the same --output to go on; "
            "nothing is bought twice."
        )
    if result.counts["rows"].sum() == result.counts["missing"].sum():
        raise CheckFailed(
            "None of the release's posts was found. Check that the dump has post ids."
        )
    # A bare name such as "text" or "csv" would be one of the library's own loaders.
    folder = output.as_posix() if len(output.parts) > 1 else f"./{output}"
    typer.echo(f"datasets.load_dataset({json.dumps(folder, ensure_ascii=False)})")
