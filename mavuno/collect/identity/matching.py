"""Matches today's rows with the vault's entries: by platform id, by content, then by near match."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from mavuno.io.files.ids import occurrences
from mavuno.runtime.identity.marks import SKETCH
from mavuno.runtime.identity.near import near_pairs, similarity
from mavuno.runtime.identity.registry import IN_SURVEY, IS_DISTINCTIVE, IS_SILENT, among, differ

# Shares of letter triples in common. One typo in ten words leaves about 0.88.
_EDITED = 0.7
_EDITED_WITH_SUPPORT = 0.45  # where the id, or the writer and time, agree too
_EDITED_BY_ANOTHER = 0.8  # where the writer's name has changed too
_SAME_LETTERS = 0.99
_DOUBTFUL = 0.55
_SUPPORT = 0.1  # what other evidence adds to a pair's score; it always breaks a tie
# A sketch can miscount a text by a few triples, which weigh more in a short one.
_TIE = (5 / pl.col("letters")).clip(0.03, 0.9 * _SUPPORT)
_FEWEST_LETTERS = 15  # in a shorter text, a changed letter or two can make another text
_ROUNDS = 8
_AT_ONCE = 250_000

_EVIDENCE = ("post", "source", "given", "writer", "minute", "question", "person", "panel")
_NO_WRITER = pl.col("writer").is_null()
_WORDLESS = pl.col("letters") == 0  # only emoji, which a spreadsheet may have turned into `??`
_HAS_TIME_OF_DAY = pl.col("minute") % 60 > 0
_ANY = pl.lit(True)
# From the most to the least certain: the rows that take part, and what must be equal.
_SAME_TEXT: Sequence[tuple[pl.Expr, Sequence[str]]] = (
    (pl.col("given").is_not_null(), ("content", "source", "given")),
    (IN_SURVEY & ~_NO_WRITER, ("content", "writer", "response")),
    (IN_SURVEY & _NO_WRITER, ("content", "question", "response")),
    (~IN_SURVEY, ("exact", "writer", "minute", "source", "panel")),
    (~IN_SURVEY, ("content", "writer", "minute", "panel")),
    (~IN_SURVEY, ("content", "writer", "panel")),
    (IS_DISTINCTIVE | ~IN_SURVEY, ("content",)),
    (~IN_SURVEY & _WORDLESS & _HAS_TIME_OF_DAY, ("letters", "minute", "writer", "source")),
    (IN_SURVEY & _NO_WRITER & ~IS_SILENT, ("content", "answers")),
)
_UNCHANGED = ("exact", "source", "given", "writer", "minute", "question", "response")
_SUPPORTS = (("source", "given"), ("writer", "minute"), ("person", "question"))
DOUBTS = {"row": pl.UInt32, "key": pl.UInt64, "has_same_id": pl.Boolean, "is_near": pl.Boolean}


@dataclass
class Matching:
    """`rows` and `entries` are numbered by `row` and `entry`. Each record is matched only once."""

    rows: pl.DataFrame
    entries: pl.DataFrame
    found: pl.Series = field(init=False)  # each row's entry, or null
    renumbered: list[int] = field(default_factory=list)  # sources whose own ids are not believed
    doubts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=DOUBTS))
    _is_free: pl.Series | None = None  # for each entry, whether its record is still unmatched

    def run(self) -> "Matching":
        self.found = pl.repeat(None, self.rows.height, dtype=pl.UInt32, eager=True)
        if self.entries.is_empty():
            return self
        if self.rows["post"].count():
            self._match_posts()
        self._match_equal(_ANY, _UNCHANGED)
        if self._left():
            self._find_renumbered()
            for takes_part, columns in _SAME_TEXT:
                self._match_equal(takes_part, columns)
            self._match_other_answers()
            self._match_edits()
            self._match_other_answers()
        return self

    def accept(self, pairs: pl.DataFrame) -> None:
        if pairs.height:
            self.found.scatter(pairs["row"], pairs["entry"])
            self._is_free = None

    def known(self, *columns: str) -> pl.DataFrame:
        """For each row, these columns of its entry."""
        return self.entries.select(pl.col(columns).gather(self.found))

    def _left(self, with_people: bool = False) -> tuple[pl.LazyFrame, pl.LazyFrame] | None:
        """The rows and entries with no match, if both exist. Rows lose their disbelieved ids."""
        if not self.found.has_nulls():
            return None
        if self._is_free is None:
            self._is_free = ~self.entries["key"].is_in(
                self.known("key")["key"].drop_nulls().implode()
            )
        if not self._is_free.any():
            return None
        believed = ~among("source", self.renumbered)
        rows = self.rows.with_columns(is_left=self.found.is_null()).lazy().filter("is_left")
        rows = rows.with_columns(
            pl.when(believed).then("given"), pl.when(believed | ~IN_SURVEY).then("writer")
        )
        if with_people:
            on = ["handle", "panel"]
            people = self.rows.select(on).hstack(self.known("person")).drop_nulls()
            rows = rows.join(
                people.unique(on, keep="first").lazy(), on, "left", maintain_order="left"
            )
        return rows, self.entries.with_columns(is_left=self._is_free).lazy().filter("is_left")

    def _match_posts(self) -> None:
        """By the platform's id. That is in doubt where none of its rows is like the known text."""
        on = ["post", "platform"]
        posts = self.entries.select(*on, "entry").drop_nulls("post").unique(on, keep="first")
        self.accept(self.rows.select("row", *on).join(posts, on=on, nulls_equal=True))
        changed = self.rows.select("row", *on, "exact").filter(
            self.rows["exact"] != self.known("exact")["exact"]
        )
        if changed.is_empty():
            return
        wordings = self.entries.select(*on, "exact", "entry").filter(among("post", changed["post"]))
        seen = self.rows.select("row", *on, "exact").join(
            wordings, [*on, "exact"], nulls_equal=True
        )
        # A text that was once answered to be `new` is another record, though it has the same id.
        keys = self.entries["key"]
        self.accept(seen.filter(keys[seen["entry"]] != keys[self.found[seen["row"]]]))
        rows = changed.filter(~among("post", seen["post"]))["row"]
        self.doubts = _rewritten(self.rows[rows], self.entries[self.found[rows]])

    def _match_equal(self, takes_part: pl.Expr, columns: Sequence[str]) -> None:
        if left := self._left(with_people="person" in columns):
            self.accept(_equal(left[0].filter(takes_part), left[1], columns))

    def _find_renumbered(self) -> None:
        """Sources in which a text has taken another's id, or most texts have new ones."""
        text = pl.struct("exact", "response", "question").hash().alias("text")
        rows, entries = (
            side.drop_nulls("given")
            .select(text, "given", "source")
            .collect()
            .unique("text", keep="none")
            for side in self._left() or ()
        )
        moved = rows.join(entries, on="text", suffix="_known").filter(differ("given"))
        moved = moved.with_columns(took=among("given", self.entries["given"]))
        kept = self.rows.select("source").filter(self.found.is_not_null()).group_by("source").len()
        counts = moved.group_by("source").agg(pl.col("took").any(), moved=pl.len())
        counts = counts.join(kept, on="source", how="left").fill_null(0)
        self.renumbered += [
            *counts.filter(pl.col("took") | (pl.col("moved") > pl.col("len")))["source"]
        ]
        # Equal texts may have slid into each other's numbers.
        slid = self.rows.select(among("source", self.renumbered) & pl.col("post").is_null())
        self.accept(slid.select(row=pl.first().arg_true(), entry=pl.lit(None, pl.UInt32)))

    def _match_other_answers(self) -> None:
        """One answer that is recognised tells whose the others are."""
        if self.rows["panel"].count():
            self._match_equal(pl.col("person").is_not_null(), ("content", "person"))

    def _match_edits(self) -> None:
        if not (left := self._left(with_people=True)):
            return
        compared = [*_EVIDENCE, *SKETCH, "letters", "content"]
        rows = left[0].select("row", *compared).collect()
        entries = left[1].select("entry", "key", *compared).collect()
        # Two ids on a platform are two posts.
        if not entries["post"].has_nulls():
            rows = rows.filter(pl.col("post").is_null())
        if not rows["post"].has_nulls():
            entries = entries.filter(pl.col("post").is_null())
        if rows.is_empty() or entries.is_empty():
            return
        pairs = _scored(rows, entries)
        chosen = _best(pairs.filter("is_sure"))
        open_pairs = pairs.filter(~among("row", chosen["row"]) | ~among("key", chosen["key"]))
        chosen = chosen.join(_tied(chosen, open_pairs), on="row", how="anti")
        self.accept(chosen)
        doubts = pairs.filter(~among("row", chosen["row"]), ~among("key", chosen["key"]))
        self.doubts = pl.concat([self.doubts, doubts.select(*DOUBTS)])


def _rewritten(rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """The DOUBTS about rows that say something else than the entry beside them."""
    places = rows.select(left=pl.int_range(pl.len()), right=pl.int_range(pl.len()))
    is_other = similarity(rows, entries, places) < _EDITED_WITH_SUPPORT
    is_other &= (rows["letters"] > 0) & (entries["letters"] > 0) & entries["id"].is_not_null()
    is_other &= (rows["opening"] != entries["opening"]).fill_null(True)  # not just cut short
    doubts = rows.select("row", entries["key"], has_same_id=False, is_near=True)
    return doubts.filter(is_other)


def _equal(rows: pl.LazyFrame, entries: pl.LazyFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Pairs that agree on these columns. Where several do, they are paired in order."""
    mark = pl.struct(columns).hash().alias("mark")
    ours = rows.select("row", mark, "post", "writer", long=IS_DISTINCTIVE).collect()
    if ours.is_empty():
        return ours
    # Of two equal records, the one that is missing is likelier the one that was withdrawn.
    theirs = entries.select(
        "entry", "key", mark, "post", "writer", gone=pl.col("id").is_null()
    ).collect()
    if theirs["gone"].any():
        theirs = theirs.sort("gone", maintain_order=True)
    theirs = theirs.filter(pl.struct("key", "mark").hash().is_first_distinct())
    ours, theirs = (
        side.with_columns(mark=side["mark"] + occurrences(side["mark"])) for side in (ours, theirs)
    )
    pairs = ours.join(theirs, on="mark", suffix="_known", maintain_order="left")
    by_text_alone = pl.lit(len(columns) == 1) & ~pl.col("long")
    pairs = pairs.filter(~differ("post"), ~(by_text_alone & differ("writer")))
    return pairs.select("row", "entry", "key").filter(pl.col("key").is_first_distinct())


def _scored(rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """The pairs that are alike or have other evidence, from the best down."""
    found = [near_pairs(rows, entries, _DOUBTFUL).drop("similarity")]
    for columns in _SUPPORTS:
        left, right = (
            side.select(columns)
            .with_row_index(name)
            .drop_nulls()
            .select(name, mark=pl.struct(columns).hash())
            for name, side in (("left", rows), ("right", entries))
        )
        found.append(
            left.join(right.filter(occurrences(right["mark"]) < _ROUNDS), "mark").drop("mark")
        )
    rows, entries = (
        side.with_columns(turn=occurrences(side["content"])) for side in (rows, entries)
    )
    places = pl.concat(found).unique()
    pairs = pl.concat(
        _judged(rows, entries, some) for some in [places.clear(), *places.iter_slices(_AT_ONCE)]
    )
    return pairs.sort("score", "in_turn", "row", "entry", descending=[True, True, False, False])


def _judged(rows: pl.DataFrame, entries: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    known = entries[places["right"]].select(
        "entry", "key", pl.exclude("entry", "key").name.suffix("_known")
    )
    pairs = rows[places["left"]].hstack(known).with_columns(similarity(rows, entries, places))
    same_id, same_time, same_person = (
        pl.all_horizontal((pl.col(c) == pl.col(f"{c}_known")).fill_null(False) for c in columns)
        for columns in _SUPPORTS
    )
    alike, supported = pl.col("similarity"), same_id | same_time | same_person
    is_strangers = differ("writer") & ~same_id & ~same_person
    least = (
        pl.when(is_strangers)
        .then(_EDITED_BY_ANOTHER)
        .when(supported)
        .then(_EDITED_WITH_SUPPORT)
        .when(pl.col("letters") >= _FEWEST_LETTERS)
        .then(_EDITED)
        .otherwise(_SAME_LETTERS)
    )
    # That a short answer is the same as a missing one says nothing: many people give it.
    is_common = IN_SURVEY & ~IS_DISTINCTIVE & ~differ("content") & ~supported
    pairs = pairs.filter(
        ~differ("post") & ~is_common,
        ~is_strangers | (IS_DISTINCTIVE & (alike >= _EDITED)),
        same_id | (alike >= _EDITED_WITH_SUPPORT),
    )
    return pairs.select(
        *("row", "entry", "key", "content", "content_known", "letters"),
        has_same_id=same_id,
        is_near=alike >= _EDITED_WITH_SUPPORT,
        is_sure=alike >= least,
        score=alike + _SUPPORT * supported.cast(pl.Float64),
        in_turn=pl.col("turn") == pl.col("turn_known"),
    )


def _best(pairs: pl.DataFrame) -> pl.DataFrame:
    """One pair for each row and record, from the best down."""
    chosen = [pairs.clear()]
    for _ in range(_ROUNDS):
        best = pairs.filter(pl.col("row").is_first_distinct() & pl.col("key").is_first_distinct())
        chosen.append(best)
        pairs = pairs.join(best, on="row", how="anti", maintain_order="left")
        pairs = pairs.join(best, on="key", how="anti", maintain_order="left")
        if pairs.is_empty():
            break
    return pl.concat(chosen)


def _tied(chosen: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The chosen rows for which another text would do about as well."""
    is_close = pl.col("score_rival") > pl.col("score") - _TIE
    return pl.concat(
        chosen.join(others, on=shared, suffix="_rival")
        .filter(is_close, differ(content, "_rival"))
        .select("row")
        for shared, content in (("row", "content_known"), ("key", "content"))
    )
