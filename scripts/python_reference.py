"""Write docs/python.md from the docstrings: `python -m scripts.python_reference [PAGE]`."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mavuno
from mavuno.api.audit import AuditResult

PAGE = Path(__file__).parent.parent / "docs" / "python.md"

INTRODUCTION = """\
# Python reference

These are the names that `import mavuno` offers. Tables are pandas DataFrames. A wrong file or
argument raises `mavuno.errors.InputError`, and a check that stops a run raises
`mavuno.errors.CheckFailed`. This page is generated from the docstrings.
"""

# Classes whose members are listed under a public name, with the variable that holds one.
_MEMBERS = {"Project": ("project", mavuno.Project), "audit": ("found", AuditResult)}
_WIDTH = 80


def _call(name: str, function: Any) -> str:
    """The call as a user types it: names and defaults, without types or `self`."""
    arguments = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].args
    arguments.args = [argument for argument in arguments.args if argument.arg != "self"]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    for defaults in (arguments.defaults, arguments.kw_defaults):
        for place, node in enumerate(defaults):
            if isinstance(node, ast.Name) and node.id.isupper():
                defaults[place] = ast.Constant(function.__globals__[node.id])
    typed = ast.unparse(arguments).replace("'", '"')
    call = textwrap.fill(f"{name}({typed})", _WIDTH, subsequent_indent="    ")
    return f"```python\n{call}\n```"


def _members(variable: str, owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if name.startswith("_") or not (inspect.isfunction(member) or isinstance(member, property)):
            continue
        yield f"### `{variable}.{name}`\n"
        if inspect.isfunction(member):
            yield _call(f"{variable}.{name}", member) + "\n"
        yield f"{inspect.getdoc(member)}\n"


def _entries() -> Iterator[str]:
    for name in mavuno.__all__:
        public = getattr(mavuno, name)
        variable, owner = _MEMBERS.get(name, (None, None))
        called = f"{variable} = mavuno.{name}" if variable else f"mavuno.{name}"
        call = _call(called, public.__init__ if inspect.isclass(public) else public)
        yield f"## `mavuno.{name}`\n\n{call}\n\n{inspect.getdoc(public)}\n"
        if owner:
            yield from _members(variable, owner)


if __name__ == "__main__":
    page = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    page.write_text("\n".join([INTRODUCTION, *_entries()]), encoding="utf-8")
