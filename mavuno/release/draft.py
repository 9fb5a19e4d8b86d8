"""Writes a release's Parquet files, a shard or a file at a time, sorted by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.io.private import PrivateIndex, Settled, index_private_values
from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.release import sharing
from mavuno.release.columns import Output, label_field, plan_columns, task_outputs
from mavuno.release.diff import index_rows, row_digests
from mavuno.release.further import further_columns
from mavuno.release.masks import MASKS_FILE, find_masks
from mavuno.release.personal import Handles, forgotten_handles
from mavuno.release.respondents import describe_respondents
from mavuno.release.schema import (
    ROWS_PER_FILE,
    UNLABELLED,
    VOTE_COLUMNS,
    part_name,
    polars_schema,
    released_splits,
    write_parquet,
)
from mavuno.release.summary import Anonymity, Column, SharedSource
from mavuno.runtime.atomic import replacing
from mavuno.runtime.schemas import LEDGER
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import read_shard, scan, scan_files, shards, write_shard
from mavuno.runtime.vault import Vault
from mavuno.tasks import Task
from mavuno.votes.annotators import public_names

# Small, so that the writer of one file can skip most of every staged shard.
_STAGED_GROUP_ROWS = 4_096


@dataclass(frozen=True)
class Draft:
    """A release being written, beside the private tables that checking it needs."""

    scratch: Path
    outputs: Sequence[Output]
    splits: Sequence[str]
    handles: Handles
    private: PrivateIndex
    anonymity: Anonymity | None

    @property
    def folder(self) -> Path:
        return self.scratch / "release"

    @property
    def columns(self) -> list[Column]:
        return [output.column for output in self.outputs]

    @property
    def files(self) -> dict[str, list[Path]]:
        """The data files by split. An empty split has none, and is left out."""
        found = {s: sorted((self.folder / "data").glob(f"{s}-*.parquet")) for s in self.splits}
        return {split: files for split, files in found.items() if files}

    @property
    def data_files(self) -> list[Path]:
        return [file for files in self.files.values() for file in files]

    @property
    def vote_files(self) -> list[Path]:
        return shards(self.folder / "votes")

    @property
    def is_small(self) -> bool:
        """Whether it is done before a worker process could start."""
        return len(shards(self.scratch / "keys")) < 2

    def written(self, splits: Sequence[str] | None = None) -> pl.LazyFrame:
        """The rows as the files hold them, with their `split`."""
        parts = [
            scan_files(files).with_columns(split=pl.lit(split))
            for split, files in self.files.items()
            if splits is None or split in splits
        ]
        schema = polars_schema(self.columns) | {"split": pl.String}
        return pl.concat(parts) if parts else pl.LazyFrame(schema=schema)

    def keys(self) -> pl.LazyFrame:
        """Each `released id` with its record's ledger entry, row and duplicate group."""
        return scan(self.scratch / "keys")

    def ledger(self) -> pl.DataFrame:
        """A further split is held out as the test set is, which is what the ledger must keep."""
        further = {*self.splits} - {*OFFICIAL_SPLITS, UNLABELLED}
        split = pl.col("split").replace(dict.fromkeys(further, "test"))
        return self.keys().select(*LEDGER).with_columns(split).collect()

    def index(self) -> pl.LazyFrame:
        return scan(self.scratch / "index")


@dataclass(frozen=True)
class _Staging:
    draft: Draft
    vault: Vault
    sources: Sequence[SharedSource]
    splits: Path
    collected: Path
    curation: dict[str, Any]


@dataclass(frozen=True)
class _Part:
    split: str
    name: str
    first_id: str
    next_id: str | None


def rows_with_splits(context: Context) -> pl.LazyFrame:
    splits = scan(context.workspace.folder("label") / "splits").select("row", "split", "fold")
    return scan(context.workspace.folder("curate") / "records").join(splits, on="row")


def plan_draft(
    context: Context, scratch: Path, sources: Sequence[SharedSource], tasks: Sequence[Task]
) -> Draft:
    """Settle everything that needs the whole table: columns, k-anonymity and known handles."""
    rows = rows_with_splits(context).filter(sharing.is_released(sources))
    respondents = describe_respondents(context, rows.filter(sharing.shares_text(sources)))
    write_shard(respondents.by_row.sort("row"), scratch / "respondents.parquet")
    labels = _labels_by_row(context, tasks)
    write_shard(labels, scratch / "labels.parquet")
    further, further_outputs = further_columns(context)
    write_shard(further, scratch / "further.parquet")
    handles = Handles.store(
        scan(context.workspace.folder("collect") / "records"),
        context.recipe.curate.keep_handles,
        scratch / "known.parquet",
        forgotten_handles(context.vault, scan(context.workspace.folder("curate") / "records")),
        [word for task in tasks for word in (task.name, *task.labels)],
    )
    recipe, folder = context.recipe, context.workspace.folder
    public = Settled.read(folder("curate")).public
    private = index_private_values(
        folder("collect"), scratch / "private", context.vault.key(), public
    )
    beside_text = [*respondents.outputs, *further_outputs]
    outputs = plan_columns(recipe, rows, sources, task_outputs(tasks, labels), beside_text)
    return Draft(scratch, outputs, released_splits(recipe), handles, private, respondents.anonymity)


def _labels_by_row(context: Context, tasks: Sequence[Task]) -> pl.DataFrame:
    folder = context.workspace.folder("label")
    labels = scan(folder / "labels")
    wide = scan(folder / "splits").select("row", "id").join(labels, on="id", how="semi")
    for task in tasks:
        fields = {
            name: label_field(name, task.name)
            for name in ("value", "origin", "confidence", "codebook")
        }
        own = labels.filter(pl.col("task") == task.name).select("id", *fields).rename(fields)
        wide = wide.join(own, on="id", how="left")
    return wide.drop("id").sort("row").collect(engine="streaming")


def write_rows(context: Context, draft: Draft, sources: Sequence[SharedSource]) -> None:
    folder = context.workspace.folder
    splits, collected = folder("label") / "splits", folder("collect") / "records"
    curation = context.recipe.curate.model_dump(include={"redact", "keep_handles", "keep_names"})
    staging = _Staging(draft, context.vault, sources, splits, collected, curation)
    records = shards(folder("curate") / "records")
    context.executor.map(partial(_stage, staging), records, "Preparing rows")
    if shards(draft.scratch / "masks"):
        masks = scan(draft.scratch / "masks").sort("id").collect()
        write_shard(masks.rechunk(), draft.folder / MASKS_FILE)
    parts = _parts(draft)
    context.executor.map(partial(_write_part, draft), parts, "Writing files", draft.is_small)


def _stage(staging: _Staging, shard: Path) -> None:
    draft, rows = staging.draft, read_shard(shard)
    nearby = pl.col("row").is_between(pl.lit(rows["row"].min()), pl.lit(rows["row"].max()))
    for table in (
        scan(staging.splits).select("row", "split", "fold", "reserved"),
        pl.scan_parquet(draft.scratch / "labels.parquet", glob=False),
        pl.scan_parquet(draft.scratch / "respondents.parquet", glob=False),
        pl.scan_parquet(draft.scratch / "further.parquet", glob=False),
    ):
        rows = rows.join(table.filter(nearby).collect(), on="row", how="left")
    rows = rows.filter(sharing.is_released(staging.sources))
    if (posts := rows.filter(~sharing.shares_text(staging.sources))).height:
        raw = scan(staging.collected).filter(nearby).select("row", "text").collect()
        posts = posts.select("row", "clean_text", id="platform_id").join(raw, on="row")
        if (masks := find_masks(posts, staging.curation)).height:
            write_shard(masks, draft.scratch / "masks" / shard.name)
    shared = pl.when(sharing.shares_text(staging.sources))
    ids, texts = rows.select(shared.then("id"), shared.then("clean_text")).get_columns()
    opaque = pl.lit(sharing.opaque_ids(staging.vault, ids))
    rows = rows.with_columns(texts, opaque.fill_null(pl.col("platform_id")).alias("released id"))
    keys = rows.select(*LEDGER, "released id", "row", "duplicate_group")
    write_shard(keys, draft.scratch / "keys" / shard.name)
    types = polars_schema(draft.columns)
    values = (o.value.cast(types[o.column.name]).alias(o.column.name) for o in draft.outputs)
    with replacing(draft.scratch / "staged" / shard.name) as aside:
        staged = rows.select("split", *values).sort("split", "id")
        staged.write_parquet(aside, compression="lz4", row_group_size=_STAGED_GROUP_ROWS)


def _parts(draft: Draft) -> list[_Part]:
    """Cut each split's sorted ids into files of a fixed size, whatever the shards were."""
    parts = []
    for split in draft.splits:
        ids = draft.keys().filter(pl.col("split") == split).select("released id").collect()
        starts = ids.to_series().sort().gather_every(ROWS_PER_FILE).to_list()
        for index, (first, following) in enumerate(zip(starts, [*starts[1:], None], strict=False)):
            parts.append(_Part(split, part_name(split, index, len(starts)), first, following))
    return parts


def _write_part(draft: Draft, part: _Part) -> None:
    inside = (pl.col("split") == part.split) & (pl.col("id") >= part.first_id)
    if part.next_id is not None:
        inside &= pl.col("id") < part.next_id
    rows = scan(draft.scratch / "staged").filter(inside).collect().sort("id")
    write_parquet(rows, draft.columns, draft.folder / "data" / part.name)
    write_shard(index_rows(rows, part.split, draft.columns), draft.scratch / "index" / part.name)


def write_votes(context: Context, draft: Draft) -> tuple[int, int]:
    """Write the votes on released rows. Returns their number and a digest of them."""
    if not context.recipe.release.votes:
        return 0, 0
    votes = scan(context.workspace.folder("label") / "votes")
    votes = draft.keys().select("id", "released id").join(votes, on="id")
    frame = votes.collect(engine="streaming")
    frame = frame.with_columns(id="released id", annotator=public_names(context.vault, frame))
    names = [column.name for column in VOTE_COLUMNS]
    parts = list(frame.select(names).sort(names).iter_slices(ROWS_PER_FILE))
    for index, part in enumerate(parts):
        file = draft.folder / "votes" / part_name("train", index, len(parts))
        write_parquet(part, VOTE_COLUMNS, file)
    return frame.height, sum(int(row_digests(part).cast(pl.UInt64).sum()) for part in parts)


def count_splits(draft: Draft) -> dict[str, int]:
    return {s: draft.written([s]).select(pl.len()).collect().item() for s in draft.files}


def count_classes(draft: Draft) -> dict[str, dict[str, dict[str, int]]]:
    """Rows by task, class and split, from the written files."""
    classes = {}
    for task in draft.columns:
        if not task.is_task or not task.labels:
            continue
        labels = draft.written().select("split", label=pl.col(task.name)).drop_nulls()
        labels = labels.explode("label") if task.type == "labels" else labels
        counts = labels.group_by("label", "split").len().collect()
        found = {(label, split): count for label, split, count in counts.iter_rows()}
        classes[task.name] = {
            label: {split: found[index, split] for split in draft.splits if (index, split) in found}
            for index, label in enumerate(task.labels)
        }
    return classes
