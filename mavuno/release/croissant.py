"""Croissant 1.0 metadata, with the Responsible AI extension."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mavuno.recipe.licences import licence_url
from mavuno.recipe.release import ReleaseSettings
from mavuno.release.manifest import Manifest
from mavuno.release.schema import VOTE_COLUMNS
from mavuno.release.summary import Column

_PARQUET = "application/x-parquet"
_DATA_TYPES = {"string": "sc:Text", "bool": "sc:Boolean", "float64": "sc:Float"}
_TERMS = """
citeAs column equivalentProperty extract field fileProperty fileObject fileSet format includes
isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace
samplingRate separator source subField transform
"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(
    manifest: Manifest, settings: ReleaseSettings, about: dict[str, Any]
) -> dict[str, Any]:
    """One record set for each split, and one for the votes. `about` adds the descriptive keys."""
    tables = {split: (manifest.files_of(split), manifest.columns) for split in manifest.splits}
    if manifest.votes:
        tables["votes"] = (manifest.vote_files, list(VOTE_COLUMNS))
    distribution, record_sets = [], []
    for name, (files, columns) in tables.items():
        distribution += [_file_object(file, manifest.files[file].sha256) for file in files]
        source = {"fileObject": {"@id": files[0]}}
        if len(files) > 1:
            distribution.append(_file_set(f"{name}-files", files))
            source = {"fileSet": {"@id": f"{name}-files"}}
        record_sets.append(_record_set(name, columns, source))
    creators = [{"@type": "sc:Person", "name": name} for name in settings.authors]
    maintainers = {"@type": "sc:Organization", "name": f"The maintainers of {manifest.name}"}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.name,
        "version": manifest.version,
        "datePublished": manifest.date,
        "license": settings.license_link or licence_url(manifest.license),
        "url": f"https://huggingface.co/datasets/{settings.repo}" if settings.repo else "README.md",
        "creator": creators or maintainers,
        **about,
        "distribution": distribution,
        "recordSet": record_sets,
    }


def _file_object(file: str, sha256: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": file,
        "name": file,
        "contentUrl": file,
        "encodingFormat": _PARQUET,
        "sha256": sha256,
    }


def _file_set(name: str, files: list[str]) -> dict[str, Any]:
    pattern = f"{files[0].partition('-')[0]}-*.parquet"
    return {
        "@type": "cr:FileSet",
        "@id": name,
        "name": name,
        "encodingFormat": _PARQUET,
        "includes": pattern,
    }


def _record_set(name: str, columns: Sequence[Column], source: dict[str, Any]) -> dict[str, Any]:
    fields = []
    for column in columns:
        classes = ", ".join(f"{index} = {label}" for index, label in enumerate(column.labels))
        identifier = f"{name}/{quote(column.name, safe='')}"
        fields.append(
            {
                "@type": "cr:Field",
                "@id": identifier,
                "name": identifier,
                "description": f"{column.description} {classes}".strip(),
                "dataType": _DATA_TYPES.get(column.type, "sc:Integer"),
                **({"repeated": True} if column.type == "labels" else {}),
                "source": {**source, "extract": {"column": column.name}},
            }
        )
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
