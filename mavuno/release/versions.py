"""Versions are immutable, and a new one appears whole or not at all."""

import re
import shutil

from mavuno.release.diff import Diff, Version, compare
from mavuno.release.draft import Draft
from mavuno.release.history import History
from mavuno.release.manifest import MANIFEST_FILE, Manifest
from mavuno.release.respondents import demographic_columns
from mavuno.runtime.atomic import replacing_folder
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.vault import version_order


def changed_rows(history: History, new: Version) -> Diff | None:
    """How the rows differ from those already released under this number, if they do."""
    if new.manifest.version not in history.versions():
        return None
    old = Version.in_vault(history, new.manifest.version)
    if old.manifest.data_digest == new.manifest.data_digest:
        return None
    # Another Parquet writer gives other bytes for the same rows.
    diff = compare(old, new)
    return diff if diff.data_changes else None


def version_findings(context: Context, changed: Diff | None, since: Diff | None) -> list[Finding]:
    """Why this number may not be used. `since` compares with the version before."""
    history, version = History(context.vault), context.recipe.version
    known = history.versions()
    for folder in context.workspace.releases.glob("[0-9]*"):
        if re.fullmatch(r"\d+\.\d+\.\d+", folder.name) and folder.name not in known:
            return _stop(
                f"{folder} exists, but the vault has no record of it, so its splits and "
                "withdrawals may be unknown here. Restore the newest vault, or move the folder."
            )
    latest = known[-1] if known else version
    if version not in known and version_order(version) < version_order(latest):
        return _stop(f"Version {latest} exists already. Set a higher `version` than {version}.")
    replaceable = version == latest and not history.published_to(version)
    if context.replace and version in known and not replaceable:
        # This run drew its splits afresh, so its changes would call for the wrong number.
        return _stop(
            f"Version {version} is published or has a successor, so it cannot be replaced. "
            "Run again without --replace: if its rows changed, that names the version to use."
        )
    if changed and not context.replace:
        other_way = ", or add --replace while it is unpublished" if replaceable else ""
        state = "is published" if history.published_to(version) else "exists"
        return _stop(
            f"Version {version} {state} with other rows: {' '.join(changed.data_changes)} "
            f"Set `version: {changed.next_version(latest)}` in the recipe{other_way}."
        )
    if since and version_order(version) < version_order(
        due := since.next_version(since.old.version)
    ):
        message = f"The changes since {since.old.version} call for version {due}, not {version}."
        return [Finding(level="warn", message=message)]
    return []


def _stop(message: str) -> list[Finding]:
    return [Finding(level="stop", message=message)]


def put_in_place(context: Context, draft: Draft, manifest: Manifest) -> list[Finding]:
    """Write the ledger, then the vault's record, then the folder.

    After a kill between them, the vault knows of everything in releases/, the same rows are
    drawn again, and `publish` takes no folder that differs from the vault's record.
    """
    history, version = History(context.vault), manifest.version
    folder = context.workspace.releases / version
    if history.published_to(version) and _is_intact(history, context, version):
        if history.manifest(version).files == manifest.files:
            return []
        message = (
            f"Version {version} is published, so its folder is kept as it is. The rows are the "
            "same; to release the new card and scores, raise the last number of `version`."
        )
        return [Finding(level="warn", message=message)]
    if all(version_order(other) <= version_order(version) for other in history.versions()):
        context.vault.write_ledger(version, draft.ledger())
    history.record_demographics(version, draft.folder, demographic_columns(draft.outputs).values())
    history.record(manifest, draft.index())
    with replacing_folder(folder) as aside:
        for entry in draft.folder.iterdir():
            shutil.move(entry, aside)
    return []


def _is_intact(history: History, context: Context, version: str) -> bool:
    folder, manifest = context.workspace.releases / version, history.manifest(version)
    file = folder / MANIFEST_FILE
    listed = file.is_file() and file.read_bytes() == history.manifest_file(version).read_bytes()
    return listed and not manifest.damaged_in(folder)
