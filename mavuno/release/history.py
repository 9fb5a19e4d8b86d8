"""What the vault remembers of each version, so that the next needs no earlier release folder."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mavuno.release.manifest import Manifest, read_manifest
from mavuno.runtime.atomic import replacing, write_durably
from mavuno.runtime.tables import scan_files
from mavuno.runtime.vault import Vault, version_order

_DEMOGRAPHICS = "demographics.parquet"


@dataclass(frozen=True)
class History:
    vault: Vault

    def _file(self, version: str, name: str) -> Path:
        return self.vault.part("manifests") / version / name

    def manifest_file(self, version: str) -> Path:
        return self._file(version, "manifest.json")

    def index_file(self, version: str) -> Path:
        """A version's ids, splits, labels and row digests. It holds no text."""
        return self._file(version, "index.parquet")

    def versions(self) -> list[str]:
        """Oldest first."""
        found = self.vault.part("manifests").glob("[0-9]*/manifest.json")
        return sorted((file.parent.name for file in found), key=version_order)

    def before(self, version: str) -> list[str]:
        return [v for v in self.versions() if version_order(v) < version_order(version)]

    def manifest(self, version: str) -> Manifest:
        return read_manifest(self.manifest_file(version))

    def index(self, version: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.index_file(version), glob=False)

    def forgotten_rows(self, version: str) -> int:
        """How many of a version's rows were withdrawn after it was released."""
        return self.manifest(version).rows - self.index(version).select(pl.len()).collect().item()

    def record(self, manifest: Manifest, index: pl.LazyFrame) -> None:
        """Store a version. It exists once its manifest does, so that is written last."""
        with replacing(self.index_file(manifest.version)) as aside:
            index.sink_parquet(aside)
        write_durably(self.manifest_file(manifest.version), manifest.encoded())

    def record_demographics(self, version: str, folder: Path, names: Collection[str]) -> None:
        """Store what a version's files say of each respondent, which later ones may not add to."""
        file = self._file(version, _DEMOGRAPHICS)
        if names and (files := sorted((folder / "data").glob("*.parquet"))):
            rows = scan_files(files)
            with replacing(file) as aside:
                rows.select("id", "respondent", *names).drop_nulls("respondent").sink_parquet(aside)
        else:
            file.unlink(missing_ok=True)

    def demographics_before(self, version: str) -> list[pl.DataFrame]:
        files = (self._file(earlier, _DEMOGRAPHICS) for earlier in self.before(version))
        return [pl.read_parquet(file, glob=False) for file in files if file.exists()]

    def published_to(self, version: str) -> list[str]:
        file = self._file(version, "published.json")
        return json.loads(file.read_bytes())["repos"] if file.exists() else []

    def mark_published(self, version: str, repo: str) -> None:
        repos = sorted({*self.published_to(version), repo})
        write_durably(self._file(version, "published.json"), json.dumps({"repos": repos}).encode())


def remember_demographics(vault: Vault) -> None:
    """A migration: format 1 kept them only in the release folders, and under this description."""
    history, about = History(vault), "Self-reported and k-anonymous. Null where refused or blanked."
    for version in history.versions():
        names = [c.name for c in history.manifest(version).columns if c.description == about]
        history.record_demographics(version, vault.releases / version, names)
