"""What the APIs that are read page by page, X's and YouTube's, have in common."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel

from mavuno.errors import InputError, damaged, newer_format

FORMAT = 1
TIMEOUT_SECONDS = 30.0


class Stopped(Exception):
    """No more can be fetched for now. The message completes "It was cut short: ..."."""


class BadCursor(Exception):
    """The API no longer accepts the token of the next page."""


@dataclass(frozen=True)
class Api:
    name: str
    url: str
    url_variable: str  # not a recipe key, or a shared recipe could send the secret elsewhere
    secret_name: str
    secret_variable: str

    @property
    def secret(self) -> str:
        return os.environ.get(self.secret_variable, "").strip()

    def connect(self, header: str, prefix: str = "") -> httpx2.Client:
        """In a header, the secret stays out of addresses, and so out of logs."""
        if not re.fullmatch(r"[!-~]+", self.secret):
            raise InputError(
                f"The {self.name} API needs your {self.secret_name}, alone, in the variable "
                f"{self.secret_variable}."
            )
        parts = urlsplit(url := os.environ.get(self.url_variable) or self.url)
        if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise InputError(
                f"{self.url_variable} must start with https://, or your {self.secret_name} "
                "travels in clear."
            )
        headers = {header: prefix + self.secret}
        return httpx2.Client(base_url=url, headers=headers, timeout=TIMEOUT_SECONDS)


def json_object(reply: httpx2.Response) -> dict[str, Any] | None:
    try:
        body = reply.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


class Stored(BaseModel):
    """A versioned JSON file in the vault."""

    format: int = FORMAT


S = TypeVar("S", bound=Stored)


def load(path: Path, kind: type[S]) -> S:
    content = path.read_bytes()
    try:
        stored_format = Stored.model_validate_json(content).format
        if stored_format <= FORMAT:
            return kind.model_validate_json(content)
    except ValueError as error:
        raise damaged(path) from error
    raise newer_format(path, stored_format, FORMAT)
