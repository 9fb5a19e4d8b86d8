"""Settles the names that the first pass found, by what the whole corpus and the maintainer say."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from mavuno.curate.authors import Authors, is_chat
from mavuno.io.overrides import Overrides
from mavuno.text.names.features import keys_of
from mavuno.text.names.figures import figures
from mavuno.text.names.finder import PLACEHOLDER, SURE
from mavuno.text.names.spans import SPAN, merged, own_phrase_spans, phrase_spans

_FEWEST_PLAIN_USES = 5
_PLAIN_MAJORITY = 3  # plain uses for each other one, to clear a word
# The odds that a lone word needs in a chatty public post, if it is a listed name and if not.
_LONE_ODDS = (0.0, 1.5)
_CROWD_MAJORITY = 4  # authors who write a name alone, for each use of it as a private person's


@dataclass(frozen=True)
class CorpusNames:
    """What only the whole corpus can tell. Names are written as the finder's keys."""

    public: dict[str, int]  # names that stay by how the corpus uses them, and their authors
    plain: tuple[str, ...]  # words that are nearly always used as something else
    personal: tuple[str, ...]  # words that are more often surely a name than surely not
    misspelt: tuple[str, ...] = ()  # listed figures' names with a slip in them

    def masks(self) -> pl.Expr:
        """For the first pass's mentions, whether each is masked."""
        name, odds = pl.col("name"), pl.col("odds")
        is_lone, is_public = ~name.str.contains(" "), name.is_in(list(self.public))
        is_plain = name.is_in(self.plain) & ~pl.col("addressed") & (odds < SURE)
        is_weak = odds < pl.when("listed").then(_LONE_ODDS[0]).otherwise(_LONE_ODDS[1])
        is_odd_word = is_lone & is_weak & pl.col("chatty")
        found = pl.col("masked") & ~is_plain | name.is_in(self.personal) | pl.col("customer")
        seems_public = is_public | pl.col("notable") | name.is_in(self.misspelt)
        stays = is_public & ~is_lone | (seems_public | is_odd_word) & ~pl.col("personal")
        return found & ~(stays & pl.col("open"))


def is_open() -> pl.Expr:
    """Whether a record was written for the public. What a small circle repeats is not fame."""
    return (pl.col("kind") != "survey") & ~is_chat()


def corpus_names(
    mentions: pl.LazyFrame,
    usage: pl.LazyFrame,
    authors: pl.DataFrame,
    fewest_authors: int | None,
    overruled: Iterable[str],
) -> CorpusNames:
    name, sure, plain = pl.col("name"), pl.col("sure"), pl.col("plain")
    totals = (
        usage.join(mentions.select(name).unique(), on="name", how="semi")
        .group_by(name)
        .agg(pl.col("sure", "plain", "famed", "uses").sum())
        .sort(name)
        .collect(engine="streaming")
    )
    is_plain = (plain >= _FEWEST_PLAIN_USES) & (plain > _PLAIN_MAJORITY * (pl.col("uses") - plain))
    public: dict[str, int] = {}
    if fewest_authors:
        public = _no_authors(_widely_written(mentions, fewest_authors), authors)
        public |= _no_authors(_known_alone(mentions, totals, public, fewest_authors), authors)
    for words in map(str.split, overruled):
        keys = set(keys_of(pl.Series(words)))
        public = {full: count for full, count in public.items() if not keys <= set(full.split())}
    posted = mentions.filter("masked", "open").select(name).unique().collect(engine="streaming")
    return CorpusNames(
        public,
        plain=tuple(totals.filter(is_plain)["name"]),
        personal=tuple(totals.filter(sure > plain)["name"]),
        misspelt=tuple(figures().misspelt(posted["name"])),
    )


def _writers(mentions: pl.LazyFrame) -> pl.LazyFrame:
    """Per `name` in public posts. One message that many people pass on counts once."""
    written = mentions.filter("masked", "open").drop_nulls("writer").group_by("name")
    return written.agg(
        writers=pl.min_horizontal(pl.col("writer").n_unique(), pl.col("text_hash").n_unique())
    )


def _widely_written(mentions: pl.LazyFrame, fewest: int) -> pl.LazyFrame:
    full = mentions.filter(pl.col("name").str.contains(" "), ~pl.col("addressed"))
    return _writers(full).filter(pl.col("writers") >= fewest)


def _known_alone(
    mentions: pl.LazyFrame, totals: pl.DataFrame, public: Iterable[str], fewest: int
) -> pl.LazyFrame:
    """First names and surnames that are mostly a public figure's, where the corpus tells whose."""
    name, famed, private = pl.col("name"), pl.col("famed"), pl.col("private")
    is_told = pl.col("personal") | name.str.contains(" ") & ~pl.col("notable")
    told = mentions.filter("masked", is_told).select(
        name.str.split(" "), public=name.is_in(list(public))
    )
    words = told.explode("name").group_by(name)
    bearers = words.agg(pl.col("public").sum(), private=(~pl.col("public")).sum())
    lone = mentions.filter(~pl.col("personal"), ~name.str.contains(" "))
    counts = totals.lazy().select(name, famed).join(lone.filter("open"), on="name", how="semi")
    for more in (bearers, _writers(lone)):
        counts = counts.join(more, on="name", how="left")
    is_figures = famed + pl.col("public") > 2 * private + 1
    is_topic = (pl.col("writers") >= fewest) & (pl.col("writers") > _CROWD_MAJORITY * private)
    return counts.fill_null(0).filter(is_figures | is_topic).select(name, "writers")


def _no_authors(counts: pl.LazyFrame, authors: pl.DataFrame) -> dict[str, int]:
    """The names with their writers, most first, but for those of the sources' own authors."""
    name = pl.col("name")
    public = counts.sort("writers", name, descending=[True, False]).collect(engine="streaming")
    if public.is_empty():
        return {}
    # "Wanjiru Kamotho" writes as @kamotho_wanjiru254.
    words = name.str.split(" ")
    ends = [words.list.first(), words.list.last()]
    forms = [words.list.join(""), ends[0] + ends[1], ends[1] + ends[0]]
    spelt = public.select(name, letters=pl.concat_list(forms)).explode("letters")
    own = authors.select("letters").join(spelt, on="letters").select(name)
    return dict(public.join(own.unique(), "name", "anti", maintain_order="left").rows())


def spans_to_mask(
    rows: pl.DataFrame,
    mentions: pl.DataFrame,
    private: pl.DataFrame,
    authors: Authors,
    overrides: Overrides,
) -> pl.DataFrame:
    """The bytes of each row's `clean_text` that go, in order, and what is `shown` for them.

    A ruling on one row comes before one on every row.
    """
    texts, ruled = rows["clean_text"], _row_rulings(rows, overrides.rows)
    chats = rows.select(is_chat()).to_series()
    names = pl.concat(
        [
            mentions.select(SPAN),
            phrase_spans(texts, authors.names),
            phrase_spans(
                texts.set(~chats, None) if authors.chat_names else texts, authors.chat_names
            ),
        ]
    )
    names = _without(names, phrase_spans(texts, overrides.unmasked))
    names = _without(pl.concat([names, phrase_spans(texts, overrides.masked)]), ruled["unmask"])
    spans = pl.concat(
        [
            phrase_spans(texts, authors.handles).with_columns(shown=pl.lit("@user")),
            private,
            pl.concat([names, ruled["mask"]]).with_columns(shown=pl.lit(PLACEHOLDER)),
        ]
    )
    return merged(spans)


def _row_rulings(rows: pl.DataFrame, rulings: pl.DataFrame) -> dict[str, pl.DataFrame]:
    found = {}
    for column in ("mask", "unmask"):
        wanted = rulings.select("id", phrase=column).explode("phrase").drop_nulls()
        wanted = rows.select("id").with_row_index("row").join(wanted, on="id")
        found[column] = own_phrase_spans(rows["clean_text"], wanted)
    return found


def _without(spans: pl.DataFrame, stay: pl.DataFrame) -> pl.DataFrame:
    """Takes the words that stay off the ends of the spans. The rest of a name is still masked."""
    start, end = pl.col("start"), pl.col("end")
    first, last = pl.col("start_right"), pl.col("end_right")
    for _ in range(2 * (stay.height > 0)):  # a name's words can be ruled on one by one
        pairs = spans.with_row_index().join(stay, on="row", how="left")
        spans = (
            pairs.group_by("index")
            .agg(
                pl.col("row").first(),
                start=pl.when(first <= start, last > start).then(last + 1).otherwise(start).max(),
                end=pl.when(last >= end, first < end).then(first.clip(1) - 1).otherwise(end).min(),
            )
            .filter(start < end)
            .select(SPAN)
        )
    return spans
