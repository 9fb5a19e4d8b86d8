"""Every file of a release that is not a table, and last the manifest that lists them all."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.errors import InputError
from mavuno.recipe import Recipe
from mavuno.recipe.licences import hub_name
from mavuno.release.card import MOST_WORDS, REPORT_FILE, Card
from mavuno.release.card_header import as_yaml, card_header
from mavuno.release.croissant import croissant
from mavuno.release.draft import Draft
from mavuno.release.history import History
from mavuno.release.hub_check import LICENCE_FILE
from mavuno.release.manifest import MANIFEST_FILE, Manifest, listed_files
from mavuno.release.prose import read_text
from mavuno.release.quotes import without_quotes
from mavuno.review.markdown import render
from mavuno.runtime.blocks import Bullets
from mavuno.runtime.handover import RESULTS_FILE, Curated
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import scan

_NOTABLE_SHARE = 0.02  # of the rows, for a language or tag to be listed on the Hub


def hub_header(context: Context, card: Card) -> dict[str, Any]:
    languages, tags = _languages(context)
    tags += ["synthetic"] * bool(card.warnings)
    return card_header(card.manifest, card.recipe.release, card.prose, languages, tags)


def write_licence(recipe: Recipe, folder: Path) -> None:
    """The maintainer's terms or, for a licence that the Hub does not know, their address."""
    settings = recipe.release
    if file := settings.license_file:
        if not file.is_file():
            raise InputError(f"release.license_file: there is no file at {file}.")
        (folder / LICENCE_FILE).write_bytes(read_text(file).encode())
    elif settings.license_link and hub_name(recipe.license) == "other":
        terms = f"{recipe.name} is released under the terms at {settings.license_link}\n"
        (folder / LICENCE_FILE).write_bytes(terms.encode())


def length_findings(card: Card, folder: Path) -> list[Finding]:
    body = (folder / "README.md").read_text(encoding="utf-8").partition("\n---\n")[2]
    words = sum(any(map(str.isalnum, word)) for word in body.split())
    message = (
        f"The card has {words:,} words, of which {len(card.prose.text.split()):,} are from "
        f"{card.recipe.release.card.name}. Few people read past {MOST_WORDS:,}."
    )
    return [Finding(level="warn", message=message)] * (words > MOST_WORDS)


def write_documents(context: Context, draft: Draft, card: Card, header: dict[str, Any]) -> Manifest:
    """Returns the manifest, which now lists these files too."""
    card = without_quotes(context, draft, card)
    workspace, folder, summary = context.workspace, draft.folder, card.summary
    curation = workspace.summary("curate", Curated)
    about = _about(card, header.get("language", []))
    results = card.manifest.model_dump(include={"name", "version", "splits", "classes", "scores"})
    results["evaluation"] = json.loads((workspace.folder("evaluate") / RESULTS_FILE).read_bytes())
    suites = [*curation.suites, *filter(None, [summary.suite])]
    validation = {
        "gate": [check.model_dump() for check in summary.checks],
        "waivers": summary.waivers,
        "suites": [s.model_dump() for s in suites],
        "anonymity": summary.anonymity and summary.anonymity.model_dump(),
    }
    contents = {
        "README.md": f"{as_yaml(header)}\n\n{card.markdown(workspace)}\n",
        REPORT_FILE: f"{card.report(workspace, folder)}\n",
        "CHANGELOG.md": _changelog(History(context.vault), card.manifest),
        "results.json": _json(results),
        "validation.json": _json(validation),
        "croissant.json": _json(croissant(card.manifest, card.recipe.release, about)),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content.encode())
    manifest = card.manifest.model_copy(update={"files": listed_files(folder)})
    (folder / MANIFEST_FILE).write_bytes(manifest.encoded())
    return manifest


def _json(content: object) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _languages(context: Context) -> tuple[list[str], list[str]]:
    """ISO codes, commonest first, and tags for what has no code."""
    records = scan(context.workspace.folder("curate") / "records")
    counts = records.group_by("language").len().collect(engine="streaming")
    notable = counts.filter(
        pl.col("len") >= _NOTABLE_SHARE * pl.col("len").sum(),
        ~pl.col("language").is_in(["other", "und"]),
    )
    codes = notable.sort("len", "language", descending=[True, False])["language"].to_list()
    shares = records.select("sheng", pl.col("code_switched").alias("code-switching")).mean()
    tags = [s.name for s in shares.collect().get_columns() if (s.item() or 0) >= _NOTABLE_SHARE]
    return codes, [*tags, "mavuno"]


def _changelog(history: History, manifest: Manifest) -> str:
    earlier = [history.manifest(version) for version in history.before(manifest.version)]
    entries = [
        f"## {entry.version} ({entry.date})\n\n{render([Bullets(entry.changes)])}"
        for entry in [manifest, *reversed(earlier)]
    ]
    return "\n\n".join(["# Changelog", *entries]) + "\n"


def _about(card: Card, languages: list[str]) -> dict[str, Any]:
    summary = card.summary
    sources = [f"{s.name} ({s.credit})" if s.credit else s.name for s in summary.sources]
    origins = [f"{task.name}: evaluated on {task.truth} labels" for task in card.labelled.tasks]
    about = {
        "description": card.prose.first_paragraph or f"{card.title}, built with Mavuno.",
        "inLanguage": languages,
        "citeAs": card.bibtex,
        "rai:dataCollection": f"Sources: {'; '.join(sources)}.",
        "rai:dataAnnotationProtocol": "; ".join(origins),
        "rai:dataLimitations": [
            *card.warnings,
            *filter(None, [card.content_warning, card.prose.limits]),
            *card.limits,
        ],
        "rai:personalSensitiveInformation": [
            f"{check.detail} ({check.status})"
            for check in summary.checks
            if check.check in ("personal_data", "anonymity", "withdrawn")
        ],
    }
    return {key: value for key, value in about.items() if value}
