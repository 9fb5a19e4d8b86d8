"""One source's files, and everything learnt while reading them."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mavuno.collect.private_values import PrivateValueLog
from mavuno.collect.summary import ScoreDifference, SourceFacts
from mavuno.errors import InputError
from mavuno.io.files.download import fetch
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import data_files
from mavuno.recipe.sources import Source
from mavuno.recipe.sources_survey import consent_advice
from mavuno.runtime.fingerprints import sha256_of
from mavuno.runtime.summary import Finding

_ORIGINS = ("url", "x", "snscrape", "youtube")


@dataclass(frozen=True)
class RecordBatch:
    records: pl.DataFrame
    votes: pl.DataFrame


@dataclass
class SourceLog:
    source: Source
    facts: SourceFacts
    private: PrivateValueLog
    logs: list[FileLog] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    differences: list[ScoreDifference] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)  # those that the recipe names and it has
    lacks_consent: bool = False
    can_fetch_more: bool = False

    @classmethod
    def of(cls, source: Source, secret: bytes) -> "SourceLog":
        origin = next((key for key in _ORIGINS if getattr(source, key)), "file")
        facts = SourceFacts.model_validate({"name": source.name, "origin": origin})
        return cls(source, facts, PrivateValueLog(secret))

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(header for log in self.logs for header in log.headers))

    def open_logs(self, downloads: Path) -> list[FileLog]:
        """A log for each of the source's files, or for each named sheet in them."""
        source = self.source
        if source.path:
            files = data_files(source.path)
            if source.sha256 and list(map(sha256_of, files)) != [source.sha256.lower()]:
                raise InputError(
                    f"{source.path} is not the one file that its `sha256` describes. Restore the "
                    "file, or update the checksum."
                )
        else:
            files = [fetch(str(source.url), str(source.sha256), downloads)]
        self.logs = FileLog.of_files(files, source.sheet)
        return self.logs

    def warn(self, message: str) -> None:
        self.findings.append(Finding(level="warn", message=f"{self.source.name}: {message}"))

    def recover_ids(self, records: pl.DataFrame) -> None:
        by_file = records.select("file", "line").partition_by("file", as_dict=True)
        for log in self.logs if by_file else ():
            if (log.place,) in by_file:
                log.recover_ids(by_file[log.place,]["line"])

    def lack_consent(self) -> None:
        """The run goes on, so that the data can be looked at, but `release` refuses."""
        if not self.lacks_consent:
            self.warn(f"it cannot be released yet. {consent_advice(bool(self.source.survey))}")
        self.lacks_consent = True

    def count(self, records: pl.DataFrame) -> None:
        facts = self.facts
        facts.records += records.height
        if facts.kind == "text" and (records["kind"] == "post").any():
            facts.kind = "post"
        facts.platforms = sorted({*facts.platforms, *records["platform"].drop_nulls().unique()})
        times = records["created_at"]
        ends = pl.concat([times.drop_nulls().top_k(1), times.drop_nulls().bottom_k(1)]).dt.date()
        days = [day for day in (facts.first, facts.last, *ends) if day]
        facts.first, facts.last = min(days, default=None), max(days, default=None)
