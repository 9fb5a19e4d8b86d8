"""Uploads one released version to the Hugging Face Hub. Every step can be run again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from mavuno.errors import CheckFailed, InputError
from mavuno.io.hub import Access, Repository, hub_errors
from mavuno.recipe.release import REPO_PATTERN
from mavuno.release.history import History
from mavuno.release.manifest import MANIFEST_FILE, Manifest
from mavuno.release.schema import VOTE_COLUMNS, datasets_features
from mavuno.runtime.fingerprints import sha256_of
from mavuno.runtime.vault import version_order
from mavuno.runtime.workspace import Workspace

_OUR_FOLDERS = ("data/", "votes/", "figures/", "tables/")  # other files are the maintainer's


@dataclass(frozen=True)
class Upload:
    version: str
    repo: str
    public: bool = False
    gated: Literal["auto", "manual"] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(REPO_PATTERN, self.repo):
            raise InputError(
                "Name the Hub repository: --repo OWNER/NAME, or release.repo in the recipe."
            )
        if self.gated not in (None, "auto", "manual"):
            raise InputError(f"`gated` is 'auto' or 'manual', not {self.gated!r}.")

    @property
    def access(self) -> Access:
        return Access(private=not self.public, gated=self.gated)


def dry_run(workspace: Workspace, request: Upload) -> Iterator[str]:
    """What would go up. It makes every local check, and sends nothing."""
    manifest = _publishable(workspace, request.version)
    _check_quotes(History(workspace.vault), request, request.access)
    yield f"Would publish {request.version} to {request.repo} ({request.access}), in one commit:"
    for name in [*manifest.files, MANIFEST_FILE]:
        size = (workspace.releases / request.version / name).stat().st_size
        yield f"  {name} ({size:,} bytes)"
    yield f"Other files under {', '.join(_OUR_FOLDERS)} would be deleted. Nothing was sent."


def publish(workspace: Workspace, request: Upload) -> Iterator[str]:
    """Do it, saying what each step did. The caller holds the workspace open."""
    version, folder = request.version, workspace.releases / request.version
    manifest, history = _publishable(workspace, version), History(workspace.vault)
    with hub_errors(request.repo), TemporaryDirectory(dir=workspace.work) as cache:
        repository = Repository(request.repo, Path(cache))
        access = repository.create_private()
        _check_access(history, request, access)
        _check_quotes(history, request, access)
        tagged = _tagged_already(repository, folder, version)
        if request.gated and request.gated != access.gated:
            repository.gate(request.gated)
        commit = tagged or _commit(repository, folder, manifest)
        yield f"{'Found' if tagged else 'Uploaded'} the files in commit {commit[:8]}."
        _load_back(repository, commit, manifest)
        yield f"Loaded {manifest.rows:,} rows back, and they match the manifest."
        # From here on people may depend on the version, so it can no longer be replaced.
        history.mark_published(version, request.repo)
        if not tagged:
            repository.tag(version, commit)
        if request.public and access.private:
            repository.make_public()
    now = Access(private=not request.public, gated=request.gated or access.gated)
    yield f"Published {request.repo} ({now})."
    yield f'datasets.load_dataset("{request.repo}", revision="{version}")'


def _publishable(workspace: Workspace, version: str) -> Manifest:
    """The manifest, if the folder is exactly what passed the gate."""
    history, folder = History(workspace.vault), workspace.releases / version
    if version not in history.versions() or not (folder / MANIFEST_FILE).is_file():
        raise InputError(f"There is no release in {folder}. Run `mavuno release` first.")
    manifest = history.manifest(version)
    damaged = manifest.damaged_in(folder)
    if (folder / MANIFEST_FILE).read_bytes() != history.manifest_file(version).read_bytes():
        damaged = [MANIFEST_FILE]
    if damaged:
        raise CheckFailed(
            f"{folder / damaged[0]} is not the file that passed the gate. Make your change in the "
            "recipe or the card's prose, and run `mavuno release` again."
        )
    if forgotten := history.forgotten_rows(version):
        raise CheckFailed(
            f"Version {version} holds withdrawn rows ({forgotten:,}), so it may not be published. "
            "Run `mavuno release` for a version without them."
        )
    return manifest


def _check_access(history: History, request: Upload, access: Access) -> None:
    if access.openness > request.access.openness:
        flags = "--public" + (f" --gated {access.gated}" if access.gated else "")
        raise CheckFailed(
            f"{request.repo} exists and is {access}, which is more open than {request.access}. "
            f"Nothing was uploaded. Restrict it on the Hub, or publish with {flags}."
        )
    if access.private and request.public:
        held = [v for v in history.versions() if request.repo in history.published_to(v)]
        if exposed := [version for version in held if history.forgotten_rows(version)]:
            raise CheckFailed(
                f"Making {request.repo} public would open its history, where {', '.join(exposed)} "
                "still holds withdrawn rows. Publish to a new repository instead."
            )


def _check_quotes(history: History, request: Upload, access: Access) -> None:
    """Anyone can read the card of a gated dataset, in every version."""
    if not (request.gated or access.gated):
        return
    held = [v for v in history.versions() if request.repo in history.published_to(v)]
    quoting = [v for v in [*held, request.version] if history.manifest(v).examples]
    if request.version in quoting and quoting[0] not in held:
        way_out = "and run `mavuno release` again"
    elif request.version in quoting or (quoting and request.public and access.private):
        way_out = "release a new version, and publish it to a new repository"
    else:
        return
    raise CheckFailed(
        f"The card of {quoting[0]} quotes rows, and anyone can read a gated dataset's card. "
        f"Nothing was uploaded. Set `release.examples: 0`, {way_out}."
    )


def _tagged_already(repository: Repository, folder: Path, version: str) -> str | None:
    """The commit of this very release, if an earlier run got as far as tagging it."""
    tags = repository.tags()
    if commit := tags.get(version):
        theirs = repository.download(MANIFEST_FILE, commit)
        if theirs is None or theirs.read_bytes() != (folder / MANIFEST_FILE).read_bytes():
            raise CheckFailed(
                f"{repository.name} has the tag {version} on another commit ({commit[:8]}), with "
                "other files. Tags never move: raise `version` in the recipe and release again."
            )
        return commit
    versions = [tag for tag in tags if re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", tag)]
    if newer := [tag for tag in versions if version_order(tag) > version_order(version)]:
        raise CheckFailed(
            f"{repository.name} has {newer[0]} already, and {version} would take its place as the "
            "default. Publish a higher version."
        )
    return None


def _commit(repository: Repository, folder: Path, manifest: Manifest) -> str:
    files = {name: folder / name for name in [*manifest.files, MANIFEST_FILE]}
    parent, existing = repository.head()
    stale = [name for name in existing if name.startswith(_OUR_FOLDERS) and name not in files]
    return repository.commit(f"Release {manifest.version}", files, stale, parent)


def _load_back(repository: Repository, commit: str, manifest: Manifest) -> None:
    for name, listed in manifest.files.items():
        file = repository.download(name, commit)
        if file is None or sha256_of(file) != listed.sha256:
            raise _mismatch(repository, f"{name} is missing or differs")
    configs = {"default": (manifest.splits, manifest.columns)}
    if manifest.votes:
        configs["votes"] = ({"train": manifest.votes}, list(VOTE_COLUMNS))
    for config, (splits, columns) in configs.items():
        loaded = repository.load(config, commit)
        if {split: len(rows) for split, rows in loaded.items()} != splits:
            raise _mismatch(repository, f"the {config} config loads other splits or row counts")
        if any(rows.features.to_dict() != datasets_features(columns) for rows in loaded.values()):
            raise _mismatch(repository, f"the {config} config loads other columns")


def _mismatch(repository: Repository, problem: str) -> CheckFailed:
    return CheckFailed(
        f"What {repository.name} returns does not match the manifest: {problem}. "
        "The version was not tagged. Run `mavuno publish` again."
    )
