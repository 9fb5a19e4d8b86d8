"""The card's YAML, which the Hub indexes and `load_dataset` follows."""

from collections.abc import Sequence
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from mavuno.recipe.licences import hub_name
from mavuno.recipe.release import ReleaseSettings
from mavuno.release.manifest import Manifest
from mavuno.release.prose import Prose
from mavuno.release.schema import VOTE_COLUMNS, card_feature
from mavuno.release.summary import Column

_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B")


def card_header(
    manifest: Manifest,
    settings: ReleaseSettings,
    prose: Prose,
    languages: Sequence[str],
    tags: Sequence[str],
) -> dict[str, Any]:
    """The prose's own keys replace the descriptive ones, but never the licence or the layout."""
    header: dict[str, Any] = {
        "pretty_name": prose.title or manifest.name,
        "language": list(languages),
        "tags": list(tags),
        "task_categories": ["text-classification"] if manifest.tasks else [],
        "size_categories": [_size_category(manifest.rows)],
        **prose.header,
        "license": manifest.license,
        "license_name": settings.license_name and hub_name(settings.license_name),
        "license_link": settings.license_link or (settings.license_file and "LICENSE"),
    }
    splits = {split: (rows, manifest.files_of(split)) for split, rows in manifest.splits.items()}
    configs = [_config(manifest, "default", manifest.columns, splits)]
    if manifest.votes:
        votes = {"train": (manifest.votes, manifest.vote_files)}
        configs.append(_config(manifest, "votes", VOTE_COLUMNS, votes))
    header["configs"], header["dataset_info"] = map(list, zip(*configs, strict=True))
    return {key: value for key, value in header.items() if value}


def as_yaml(header: dict[str, Any]) -> str:
    yaml, content = YAML(), StringIO()
    yaml.width = 10_000
    yaml.dump(_quoted(header), content)
    return f"---\n{content.getvalue()}---"


def _config(
    manifest: Manifest,
    name: str,
    columns: Sequence[Column],
    splits: dict[str, tuple[int, list[str]]],
) -> tuple[dict[str, Any], dict[str, Any]]:
    config = {
        "config_name": name,
        # `datasets` keys its cache of a local folder on this header, not on the files.
        "description": f"{manifest.name} {manifest.version}, data {manifest.data_digest[:32]}",
        "data_files": [
            {"split": split, "path": f"{files[0].partition('-')[0]}-*.parquet"}
            for split, (_, files) in splits.items()
        ],
    }
    sizes = [
        {
            "name": split,
            "num_bytes": sum(manifest.files[file].bytes for file in files),
            "num_examples": rows,
        }
        for split, (rows, files) in splits.items()
    ]
    features = [card_feature(column) for column in columns]
    return config, {"config_name": name, "features": features, "splits": sizes}


def _size_category(rows: int) -> str:
    step = len(str(rows)) - 4
    return "n<1K" if step < 0 else f"{_SIZES[step]}<n<{_SIZES[step + 1]}"


def _quoted(value: Any) -> Any:
    """YAML's versions disagree on bare words: a class named `no` must not load as false."""
    if isinstance(value, dict):
        return {key: _quoted(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_quoted(inner) for inner in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) else value
