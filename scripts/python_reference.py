"""Write docs/python.md from the docstrings: `python -m scripts.python_reference`."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mavuno

PAGE = Path(__file__).parent.parent / "docs" / "python.md"

INTRODUCTION = """\
# Python reference

These are the names that `import mavuno` offers. Tables are pandas DataFrames. A wrong file or
argument raises `mavuno.errors.InputError`, and a check that stops a run raises
`mavuno.errors.CheckFailed`. This page is generated from the docstrings.
"""


def _call(name: str, function: Any) -> str:
    """The call as a user types it: names and defaults, without types or `self`."""
    arguments = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].args
    arguments.args = [argument for argument in arguments.args if argument.arg != "self"]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"```python\n{name}({ast.unparse(arguments)})\n```"


def _entries() -> Iterator[str]:
    for name in mavuno.__all__:
        public = getattr(mavuno, name)
        is_class = inspect.isclass(public)
        call = _call(f"mavuno.{name}", public.__init__ if is_class else public)
        yield f"## `{name}`\n\n{call}\n\n{inspect.getdoc(public)}\n"
        for method, function in vars(public).items() if is_class else ():
            if inspect.isfunction(function) and not method.startswith("_"):
                call = _call(f"{name.lower()}.{method}", function)
                yield f"### `{name}.{method}`\n\n{call}\n\n{inspect.getdoc(function)}\n"


if __name__ == "__main__":
    PAGE.write_text("\n".join([INTRODUCTION, *_entries()]), encoding="utf-8")
