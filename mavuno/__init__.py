"""Kenyan posts and surveys, from collection to a versioned dataset."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mavuno.api.audit import audit
    from mavuno.api.find_duplicates import find_duplicates
    from mavuno.api.group_fairness import group_fairness
    from mavuno.api.identify_language import identify_language
    from mavuno.api.locate import locate
    from mavuno.api.merge_votes import merge_votes
    from mavuno.api.read_posts import read_posts
    from mavuno.api.redact import redact
    from mavuno.api.tag_words import tag_words
    from mavuno.project import Project

__version__ = "0.2.0"

# Libraries may not report usage on our users' behalf.
_NO_TELEMETRY = {
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}

os.environ.update(
    _NO_TELEMETRY | {name: os.environ[name] for name in _NO_TELEMETRY if name in os.environ}
)

__all__ = [
    "Project",
    "audit",
    "find_duplicates",
    "group_fairness",
    "identify_language",
    "locate",
    "merge_votes",
    "read_posts",
    "redact",
    "tag_words",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without pandas.
    if name not in __all__:
        raise AttributeError(f"module 'mavuno' has no attribute {name!r}")
    return getattr(
        import_module("mavuno.project" if name == "Project" else f"mavuno.api.{name}"), name
    )


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
