"""Versioned JSON files in the vault."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from mavuno.errors import InputError

FORMAT = 1


class Stored(BaseModel):
    format: int = FORMAT


S = TypeVar("S", bound=Stored)


def load(path: Path, kind: type[S]) -> S:
    content = path.read_bytes()
    try:
        stored_format = Stored.model_validate_json(content).format
        if stored_format <= FORMAT:
            return kind.model_validate_json(content)
    except ValueError as error:
        raise InputError(f"{path} is damaged. Restore it from a backup.") from error
    raise InputError(
        f"{path} has format {stored_format}, and this Mavuno reads up to {FORMAT}. Upgrade Mavuno."
    )
