"""Fetches the text of a release that shares ids, from the user's dumps or the X API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import data_files, stream_posts
from mavuno.io.paged import Stopped
from mavuno.io.x.lookup import look_up, most_cost
from mavuno.recipe.release import ReleaseSettings
from mavuno.release.card_header import as_yaml, card_header
from mavuno.release.diff import label_names
from mavuno.release.manifest import Manifest, listed_files, open_release
from mavuno.release.masks import MASKS, MASKS_FILE, as_curated
from mavuno.release.prose import Prose
from mavuno.release.schema import TEXT_COLUMN, part_name, write_parquet
from mavuno.runtime.atomic import replacing_folder, sweep
from mavuno.runtime.progress import say, track
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.tables import among, read_shard, scan, shard_path, shards, write_shard

MISSING_FILE = "missing.csv"
_ANSWERS = ".answers"  # what X was paid for: each id with its text, or null if the post is gone
_TEXTS = {"id": pl.String, "text": pl.String}
_Redactor = Callable[[pl.DataFrame], pl.DataFrame]
_NOTICE = "A private copy with the posts' text. X's terms do not allow passing it on."


@dataclass(frozen=True)
class Hydration:
    counts: pl.DataFrame  # split, task, label, rows and missing; task is null for a whole split
    gone: int  # X says that they no longer exist, may not be seen, or have other words now
    not_found: int  # in no dump, and X was not asked
    cut_short: str | None


def hydrate(release: Path, output: Path, dumps: Sequence[Path], budget: float | None) -> Hydration:
    """Write a copy of the release with text, redacted as the maintainer's was."""
    manifest = open_release(release)
    files = [(split, name) for split in manifest.splits for name in manifest.files_of(split)]
    wanted = pl.concat(_without_text(read_shard(release / name))["id"] for _, name in files)
    if wanted.is_empty():
        raise InputError(f"{release} has the text of every row, so there is nothing to fetch.")
    dump_files = [file for dump in dumps for file in data_files(dump)]
    answers = _prepare(output)
    if not (dump_files or budget or shards(answers)):
        raise InputError(
            "Say where the text comes from: --dump FILE for posts that you have, or --budget "
            f"DOLLARS for the X API, where {len(wanted):,} posts cost up to "
            f"${most_cost(len(wanted)):,.2f}."
        )
    masks = read_shard(release / MASKS_FILE) if MASKS_FILE in manifest.files else MASKS.to_frame()
    redact = partial(_redacted, manifest, masks)
    with TemporaryDirectory(dir=answers, prefix=".", suffix=".aside") as scratch:
        dumped = Path(scratch)
        _read_dumps(dump_files, wanted, dumped, redact)
        known = pl.concat([scan(dumped), *([scan(answers)] if shards(answers) else [])])
        unknown = wanted.filter(~wanted.is_in(known.select("id").collect().to_series().implode()))
        cut_short = _ask_x(unknown, budget, answers, redact) if budget and len(unknown) else None
        # X's answer comes first: a post that it calls gone stays gone.
        texts = pl.concat([*([scan(answers)] if shards(answers) else []), scan(dumped)])
        counts, missing = _write_copy(release, output, manifest, texts)
    write_csv(missing, output / MISSING_FILE)
    gone = missing.filter(status="gone").height
    return Hydration(counts, gone, missing.height - gone, cut_short)


def _without_text(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("text").is_null()) if "text" in rows.columns else rows


def _prepare(output: Path) -> Path:
    answers = output / _ANSWERS
    if output.exists() and not answers.is_dir() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} holds other files. Name a new or empty folder as --output.")
    answers.mkdir(parents=True, exist_ok=True)
    sweep(output)
    sweep(answers)
    (output / ".gitignore").write_text("*\n")
    return answers


def _redacted(manifest: Manifest, masks: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    posts = pl.DataFrame({"id": posts["platform_id"], "text": posts["text"]}, _TEXTS)
    return posts.with_columns(text=as_curated(posts, manifest.recipe.get("curate", {}), masks))


def _read_dumps(files: list[Path], wanted: pl.Series, table: Path, redact: _Redactor) -> None:
    write_shard(pl.DataFrame(schema=_TEXTS), shard_path(table, 0))
    wanted, written = wanted.sort(), 0
    for file in track(files, "Reading dumps"):
        log = FileLog(file)
        for rows in stream_posts(file, log=log):
            posts = rows.cells.filter(pl.col("text") != "").drop_nulls("platform_id")
            places = wanted.search_sorted(posts["platform_id"]).clip(0, len(wanted) - 1)
            posts = posts.filter(wanted.gather(places) == posts["platform_id"])
            written += 1
            write_shard(redact(posts).drop_nulls(), shard_path(table, written))
        for message in log.messages():
            say(f"warning: {message}", style="yellow")


def _ask_x(ids: pl.Series, budget: float, answers: Path, redact: _Redactor) -> str | None:
    """Store each answer before the next is bought. Returns why it ended early, if it did."""
    most = min(budget, most_cost(len(ids)))
    say(f"Asking X for {len(ids):,} posts. This run spends ${most:,.2f} at most.")
    first = max((int(file.stem) + 1 for file in shards(answers)), default=0)
    try:
        for index, found in enumerate(track(look_up(ids.to_list(), budget), "Asking X"), first):
            gone = pl.DataFrame({"id": found.gone, "text": [None] * len(found.gone)}, _TEXTS)
            answered = pl.concat([redact(found.posts), gone])
            write_shard(answered, shard_path(answers, index))
    except Stopped as stopped:
        return str(stopped)
    return None


def _write_copy(
    release: Path, output: Path, manifest: Manifest, texts: pl.LazyFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The wanted rows counted by split and label, and those left out for want of text."""
    first, *others = (column for column in manifest.columns if column.name != "text")
    columns = [first, TEXT_COLUMN, *others]
    counts, missing, splits = [], [], dict.fromkeys(manifest.splits, 0)
    with replacing_folder(output / "data") as data:
        for split in manifest.splits:
            names = manifest.files_of(split)
            for index, name in enumerate(names):
                released = read_shard(release / name).with_columns(split=pl.lit(split))
                rows = _with_texts(released, texts)
                counts += _count(rows.join(_without_text(released), on="id", how="semi"), manifest)
                status = pl.when("is known").then(pl.lit("gone")).otherwise(pl.lit("not found"))
                missing.append(_without_text(rows).select("id", "split", status=status))
                if (kept := rows.drop_nulls("text")).height:
                    write_parquet(kept, columns, data / part_name(split, index, len(names)))
                    splits[split] += kept.height
    update = {
        "columns": columns,
        "splits": {split: rows for split, rows in splits.items() if rows},
        "files": {f"data/{name}": file for name, file in listed_files(output / "data").items()},
        "votes": 0,
    }
    header = card_header(manifest.model_copy(update=update), ReleaseSettings(), Prose(), [], [])
    (output / "README.md").write_bytes(f"{as_yaml(header)}\n\n{_NOTICE}\n".encode())
    totals = pl.concat(counts).group_by("split", "task", "label", maintain_order=True).sum()
    return totals, pl.concat(missing)


def _with_texts(rows: pl.DataFrame, texts: pl.LazyFrame) -> pl.DataFrame:
    known = among(texts, rows["id"]).collect()
    known = known.unique("id", keep="first").rename({"text": "fetched text"})
    rows = rows.join(known.with_columns(pl.lit(True).alias("is known")), on="id", how="left")
    shared = ["text"] if "text" in rows.columns else []
    return rows.with_columns(text=pl.coalesce(*shared, "fetched text")).sort("id")


def _count(rows: pl.DataFrame, manifest: Manifest) -> list[pl.DataFrame]:
    nothing = pl.lit(None, pl.String)
    labelled = [rows.select("split", "text", task=nothing, label=nothing)]
    for task in (task for task in manifest.tasks if task.labels):
        own = rows.explode(task.name) if task.type == "labels" else rows
        label = label_names(task.model_copy(update={"type": "label"}))
        own = own.select("split", "text", task=pl.lit(task.name), label=label)
        labelled.append(own.drop_nulls("label").sort("label"))
    tally = {"rows": pl.len(), "missing": pl.col("text").null_count()}
    return [
        f.group_by("split", "task", "label", maintain_order=True).agg(**tally) for f in labelled
    ]
