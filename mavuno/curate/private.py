"""Finds what no redactor can know: the values of the sources' private columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from mavuno.curate.batches import CleanedShard
from mavuno.curate.curation import Folders
from mavuno.io.private import PrivateIndex, Settled, as_phrase, index_private_values
from mavuno.runtime.content_cache import ContentCache
from mavuno.runtime.fingerprints import content_hash, hash_of
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import read_shard, shards
from mavuno.text.names.figures import shipped_figures

_SPANS = {"row": pl.UInt32, "start": pl.UInt32, "end": pl.UInt32, "shown": pl.String}
_MANY_WRITERS = 5
_FEWEST_MISREAD = 3
_MOST_GROUPS = 1_000


@dataclass(frozen=True)
class PrivateValues:
    """Those of one shard. They are sought before names are masked, which could hide half of one."""

    index: PrivateIndex
    positions: list[int]  # of the texts that held one as they were collected
    key: str = ""  # the hash of all that the index holds

    def spans(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The bytes of each row's `clean_text` that go, and what is `shown` for them."""
        texts, spans = rows["clean_text"], []
        suspect = (texts != rows["with_names"]).scatter(self.positions, True)
        suspect &= rows["natural"].is_null()
        places = suspect.arg_true()
        for position, phrase, kind, _ in self.index.find(texts.gather(places)).unique().rows():
            words = r"[\W_]*".join(map(re.escape, phrase.split()))
            edges = [r"\d" if end.isdigit() else r"[^\W\d_]" for end in (phrase[0], phrase[-1])]
            text = texts[row := places[position]]
            for match in re.finditer(rf"(?i)(?<!{edges[0]}){words}(?!{edges[1]})", text):
                spans.append((row, *(len(text[:at].encode()) for at in match.span()), f"<{kind}>"))
        return pl.DataFrame(sorted(spans), _SPANS, orient="row")


def find_private_values(
    context: Context,
    folders: Folders,
    records: pl.LazyFrame,
    work: list[CleanedShard],
    kept: Iterable[str],
) -> list[PrivateValues]:
    """For each shard. Tells the release's gate what may stay."""
    index = index_private_values(
        folders.collected, folders.scratch / "private", context.vault.key()
    )
    if not index.columns or not work:
        Settled().write(folders.out)
        return [PrivateValues(index, [])] * len(work)
    figures = (name.replace("*", "") for name in shipped_figures())
    index = replace(index, public=frozenset(map(as_phrase, [*kept, *figures, *_groups(records)])))
    sought = [*map(content_hash, shards(folders.collected / "private")), index.columns]
    key = hash_of([sought, index.public])
    look = partial(_remembered_uses, index, context.cache("curate"), key)
    found = context.executor.map(look, work, "Looking for private values", place="threads")
    # Where many write a public profile's name, it is what they talk about.
    closed = [column.source for column in index.columns if column.is_confidential]
    uses = pl.concat(found)
    talk = uses.filter(~pl.col("source").is_in(closed), kind="name")
    topics = talk.filter(pl.col("writer").n_unique().over("phrase") >= _MANY_WRITERS)["phrase"]
    index = replace(index, public=index.public | {*topics})
    misread = _misread(uses.filter(~pl.col("phrase").is_in(topics.implode())), records)
    Settled(public=sorted(index.public), misread=misread).write(folders.out)
    key = hash_of([sought, index.public])
    return [PrivateValues(index, each["position"].to_list(), key) for each in found]


def _groups(records: pl.LazyFrame) -> list[str]:
    """The values of demographics, which reports name, though a village may share a tribe's name."""
    columns = with_prefix(records.collect_schema(), ATTRIBUTE)
    distinct = (records.select(pl.col(c).drop_nulls().unique().sort()).collect() for c in columns)
    return [value for found in distinct for value in found.to_series().head(_MOST_GROUPS)]


def _remembered_uses(
    index: PrivateIndex, cache: ContentCache, index_key: str, cleaned: CleanedShard
) -> pl.DataFrame:
    def make(folder: Path) -> None:
        _uses(index, cleaned).write_ipc(folder / "uses")

    return pl.read_ipc((cache.entry([index_key, cleaned.key], make) / "uses").read_bytes())


def _uses(index: PrivateIndex, cleaned: CleanedShard) -> pl.DataFrame:
    rows = read_shard(cleaned.records, ["row", "source", "person"])
    rows = rows.hstack(cleaned.table("texts", ["with_names"]))
    found = index.find(rows["with_names"]).unique()
    writer = pl.coalesce("person", "with_names").hash()
    return rows[found["position"]].select("row", "source", writer=writer).hstack(found)


def _misread(uses: pl.DataFrame, rows: pl.LazyFrame) -> dict[str, str]:
    hit = uses.filter(pl.col("phrase").str.contains(" ")).group_by("source")
    counts = hit.agg(pl.col("row").n_unique(), pl.col("problem").mode().min())
    counts = counts.join(rows.group_by("source").len().collect(), on="source")
    most = counts.filter(pl.col("row") >= _FEWEST_MISREAD, pl.col("row") > pl.col("len") / 2)
    return dict(most.select("source", "problem").sort("source").rows())
