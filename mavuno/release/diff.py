"""What changed between two versions, and which part of the version number that calls for."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mavuno.release.history import History
from mavuno.release.manifest import Manifest, open_release
from mavuno.release.summary import Column
from mavuno.runtime.vault import version_order
from mavuno.text.wording import count

LABEL = "label_"  # the prefix of a task's column in an index
_ROWS_AT_ONCE = 2_000_000
_VISIBLE_CHANGE = 0.0005  # anything smaller prints the same before and after


def row_digests(rows: pl.DataFrame) -> pl.Series:
    """A checksum of each row's values. Unlike Polars' hash, it is the same in every version."""
    cells = (pl.col(n).cast(pl.String).fill_null("\0") for n in sorted(rows.columns))
    joined = rows.select(pl.concat_str(cells, separator="\x1f").cast(pl.Binary)).to_series()
    return pl.Series(np.fromiter(map(zlib.crc32, joined.to_list()), np.uint32, rows.height))


def label_names(task: Column) -> pl.Expr:
    """A task's column as text, which stays comparable when class indices shift."""
    names = dict(enumerate(task.labels))
    column = pl.col(task.name)
    if task.type == "label":
        return column.replace_strict(names, default=None, return_dtype=pl.String)
    if task.type == "labels":
        named = pl.element().replace_strict(names, default=None, return_dtype=pl.String)
        return column.list.eval(named).list.sort().list.join(", ")
    return column.cast(pl.String)


def index_rows(rows: pl.DataFrame, split: str, columns: Sequence[Column]) -> pl.DataFrame:
    """All that a comparison needs from one released file."""
    tasks = [column for column in columns if column.is_task]
    others = [label_names(c) for c in columns if not c.is_task and c.name != "text"]
    return rows.select(
        "id",
        *(label_names(task).alias(LABEL + task.name) for task in tasks),
        split=pl.lit(split),
        text=row_digests(rows.select("text" if "text" in rows.columns else "id")),
        details=row_digests(rows.select(others)),
    )


@dataclass(frozen=True)
class Version:
    manifest: Manifest
    index: pl.LazyFrame

    @classmethod
    def in_folder(cls, folder: Path) -> "Version":
        manifest = open_release(folder)
        parts = [
            index_rows(pl.read_parquet(folder / name, glob=False), split, manifest.columns).lazy()
            for split in manifest.splits
            for name in manifest.files_of(split)
        ]
        return cls(manifest, pl.concat(parts))

    @classmethod
    def in_vault(cls, history: History, version: str) -> "Version":
        return cls(history.manifest(version), history.index(version))


@dataclass(frozen=True)
class Diff:
    old: Manifest
    new: Manifest
    rows: pl.DataFrame  # id, change, task, before, after

    def count(self, change: str) -> int:
        if change == "removed":  # forgotten rows are no longer in the vault's index
            return self.old.rows + self.count("added") - self.new.rows
        return self.rows.filter(change=change)["id"].n_unique()

    @property
    def data_changes(self) -> list[str]:
        """Sentences on what differs in the rows. Empty when they are the same."""
        wording = {
            "added": "added",
            "removed": "removed",
            "relabelled": "relabelled",
            "moved": "moved to another split",
            "text": "with changed text",
            "details": "changed in confidence, fold, tags or another detail",
        }
        counts = {words: self.count(change) for change, words in wording.items()}
        lines = [f"{count(n, 'row')} {words}." for words, n in counts.items() if n]
        if (self.old.votes, self.old.votes_digest) != (self.new.votes, self.new.votes_digest):
            lines.append(f"Votes changed: {self.old.votes:,} before, {self.new.votes:,} now.")
        return lines + [line for line, _ in _schema_changes(self.old, self.new)]

    def sentences(self) -> list[str]:
        lines = self.data_changes or ["No row changed."]
        if self.old.license != self.new.license:
            lines.append(f"Licence: {self.old.license} to {self.new.license}.")
        return lines + _share_changes(self.old, self.new) + _score_changes(self.old, self.new)

    def next_version(self, after: str) -> str:
        """Major when code that read the old version breaks, minor for new data, else patch."""
        major, minor, patch = version_order(after)
        schema = _schema_changes(self.old, self.new)
        moved = self.rows.filter(pl.col("before") != "unlabelled", change="moved")
        moved = moved.filter(pl.col("after") != "unlabelled")
        if moved.height or any(breaks for _, breaks in schema):
            return f"{major + 1}.0.0"
        if schema or self.count("added") or self.count("moved"):
            return f"{major}.{minor + 1}.0"
        return f"{major}.{minor}.{patch + 1}"


def compare(old: Version, new: Version) -> Diff:
    old_names, new_names = ({c.name for c in v.manifest.columns} for v in (old, new))
    tasks = {t.name for t in old.manifest.tasks} & {t.name for t in new.manifest.tasks}
    compared = {"split": "moved", **{LABEL + task: "relabelled" for task in sorted(tasks)}}
    if "text" in old_names & new_names:
        compared["text"] = "text"
    if old_names == new_names:  # otherwise every row's digest differs, and the schema says why
        compared["details"] = "details"
    differs = {name: pl.col(name).ne_missing(pl.col(f"{name} now")) for name in compared}
    changed = pl.concat(
        both.filter(pl.any_horizontal(differs.values())).collect(engine="streaming")
        for both in _side_by_side(old, new)
    )
    was, now = pl.col("split").is_not_null(), pl.col("split now").is_not_null()
    rows = [_listed(changed.filter(~was), "added"), _listed(changed.filter(~now), "removed")]
    for name, change in compared.items():
        shown = name if change == "relabelled" else "split"
        rows.append(_listed(changed.filter(was, now, differs[name]), change, shown))
    return Diff(old.manifest, new.manifest, pl.concat(rows).sort("change", "id", "task"))


def _side_by_side(old: Version, new: Version) -> Iterator[pl.LazyFrame]:
    """The two indexes joined by id, in portions that bound the memory."""
    portions = max(old.manifest.rows, new.manifest.rows) // _ROWS_AT_ONCE + 1
    for portion in range(portions):
        before, now = (
            v.index.filter(pl.col("id").hash() % portions == portion) for v in (old, new)
        )
        yield before.join(now, on="id", how="full", suffix=" now", coalesce=True)


def _listed(rows: pl.DataFrame, change: str, column: str = "split") -> pl.DataFrame:
    task = None if column == "split" else column.removeprefix(LABEL)
    return rows.with_columns(change=pl.lit(change), task=pl.lit(task, pl.String)).select(
        "id", "change", "task", before=column, after=f"{column} now"
    )


def _schema_changes(old: Manifest, new: Manifest) -> list[tuple[str, bool]]:
    """Each change in words, and whether it breaks code written for the old version."""
    before, after = ({c.name: c for c in m.columns} for m in (old, new))
    changes = [(f"Column {name} added.", False) for name in after if name not in before]
    for name, was in before.items():
        now = after.get(name)
        if now is None:
            changes.append((f"Column {name} removed.", True))
        elif now.type != was.type:
            changes.append((f"Column {name} changed from {was.type} to {now.type}.", True))
        elif now.labels != was.labels:
            line = f"Classes of {name}: {', '.join(was.labels)} became {', '.join(now.labels)}."
            changes.append((line, now.labels[: len(was.labels)] != was.labels))
    return changes


def _shares(by_label: dict[str, dict[str, int]]) -> dict[str, float]:
    totals = {label: sum(by_split.values()) for label, by_split in by_label.items()}
    return {label: count / max(1, sum(totals.values())) for label, count in totals.items()}


def _share_changes(old: Manifest, new: Manifest) -> list[str]:
    lines = []
    for task in filter(old.classes.__contains__, new.classes):
        before, after = _shares(old.classes[task]), _shares(new.classes[task])
        moves = [
            f"{label} {before.get(label, 0):.1%} to {after.get(label, 0):.1%}"
            for label in before | after
            if abs(before.get(label, 0) - after.get(label, 0)) >= _VISIBLE_CHANGE
        ]
        if moves:
            lines.append(f"Class shares of {task}: {'; '.join(moves)}.")
    return lines


def _score_changes(old: Manifest, new: Manifest) -> list[str]:
    before = {(s.task, s.model, s.scope, s.metric): s.value for s in old.scores}
    moves: dict[str, list[str]] = {}
    for score in new.scores:
        was = before.get((score.task, score.model, score.scope, score.metric), score.value)
        if abs(was - score.value) >= _VISIBLE_CHANGE:
            subject = f"Scores of {score.model} on {score.task} ({score.scope})"
            moves.setdefault(subject, []).append(f"{score.metric} {was:.3f} to {score.value:.3f}")
    return [f"{subject}: {'; '.join(changes)}." for subject, changes in moves.items()]
