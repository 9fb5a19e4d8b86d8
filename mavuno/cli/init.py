"""`mavuno init`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mavuno.errors import InputError
from mavuno.text.wording import printable

if TYPE_CHECKING:
    from mavuno.collect.init.proposal import Choice, Proposal

_WIDEST_HEADER = 36


def _show_roles(proposal: "Proposal") -> None:
    from mavuno.collect.init.draft import role_table

    table = [("COLUMN", "ROLE", "SAMPLES"), *role_table(proposal)]
    headers, roles = (max(len(row[part]) for row in table) for part in (0, 1))
    headers = min(headers, _WIDEST_HEADER)
    for header, role, samples in table:
        typer.echo(f"{header[:headers]:<{headers}}  {role:<{roles}}  {samples}".rstrip())
    typer.echo(f"\nRead {proposal.rows:,} rows, as {proposal.kind}.")
    for remark in proposal.remarks:
        typer.echo(printable(remark))


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _ask(choice: "Choice") -> Any:

    answers = {str(number): said for number, said in enumerate(choice.options, start=1)}
    typer.echo(f"\n{printable(choice.question)}")
    typer.echo("\n".join(f"  {number}. {printable(said)}" for number, said in answers.items()))
    while (typed := typer.prompt("Your answer").strip()) not in answers:
        typer.echo(f"Type a number from 1 to {len(answers)}.")
    return choice.options[answers[typed]]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")],
    template: Annotated[
        Literal["tweets", "survey"] | None,
        typer.Option(help="The sample to start from. Default: tweets."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Draft the recipe from your export or dump."),
    ] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The header of the text, if it is not recognised.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The file's encoding, such as cp1252, if it is not UTF-8.")
    ] = None,
) -> None:
    """Start a project, from a sample or from your own file."""
    from mavuno.collect.init import scaffold

    if file and template:
        raise InputError("Give --template or --from, not both: a file's kind is recognised.")
    if file:
        from mavuno.collect.init.roles import propose
        from mavuno.recipe import UNDECIDED

        proposal = propose(file, text_column, encoding)
        _show_roles(proposal)
        if _at_terminal():
            proposal.decide(_ask)
        written = scaffold.from_file(folder, file, proposal)
        first = "Check the roles above, then"
        if choices := proposal.choices:
            typer.echo("\n".join(f"To choose: {printable(c.question)}" for c in choices))
            first = f"Replace each {UNDECIDED} in recipe.yaml, then"
    else:
        written = scaffold.from_template(folder, template or "tweets")
        first = "Next"
    typer.echo(f"Wrote {', '.join(written)} in {folder}.")
    typer.echo(f"{first}: cd {shlex.quote(str(folder))} && make collect curate release")
