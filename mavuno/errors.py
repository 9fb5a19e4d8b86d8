"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path


class MavunoError(Exception):
    """Its message names the place, the cause and the fix, and echoes no personal data."""

    exit_status = 2


class InputError(MavunoError, ValueError):
    """A file, recipe or argument is wrong."""


class CheckFailed(MavunoError):
    """The input was readable, but a check stopped the run."""

    exit_status = 1


def damaged(file: Path) -> InputError:
    return InputError(f"{file} is damaged. Restore it from a backup.")


def newer_format(place: Path, found: int, known: int) -> InputError:
    return InputError(
        f"{place} has format {found}, and this Mavuno reads up to {known}. Upgrade Mavuno."
    )


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the closest choice, or all of them when none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"The choices are: {', '.join(by_folded.values()) or 'none'}."


def require(module: str, *, extra: str) -> None:
    """Stop with the install command unless an optional library is present."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs {module}, which comes with the {extra!r} extra. In Mavuno's folder, run "
            f'`pip install ".[{extra}]"`, or `make setup EXTRAS={extra}`.'
        )
