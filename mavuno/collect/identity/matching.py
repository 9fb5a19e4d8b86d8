"""Matches today's rows with the vault's entries: by platform id, by content, then by near match."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from mavuno.io.files.ids import occurrences
from mavuno.runtime.identity.near import near_pairs, similarity
from mavuno.runtime.identity.registry import IN_SURVEY, IS_DISTINCTIVE, among, differ

# Shares of letter triples in common. One typo in ten words leaves about 0.88.
_EDITED = 0.7
_EDITED_WITH_SUPPORT = 0.45  # where the id, or the writer and time, agree too
_EDITED_BY_ANOTHER = 0.8  # where the writer's name has changed too
_SAME_LETTERS = 0.99
_DOUBTFUL = 0.55
_TIE = 0.03
_FEWEST_LETTERS = 15  # in a shorter text, a changed letter or two can make another text
_ROUNDS = 8

_EVIDENCE = ("post", "source", "given", "writer", "minute", "question", "person", "panel")
_NO_WRITER = pl.col("writer").is_null()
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
    (IN_SURVEY & _NO_WRITER, ("content", "answers")),
)
_UNCHANGED = ("exact", "source", "given", "writer", "minute", "question", "response")
_THEIRS = ("content", "person")
DOUBTS = {"row": pl.UInt32, "key": pl.UInt64, "has_same_id": pl.Boolean, "is_near": pl.Boolean}


@dataclass
class Matching:
    """`rows` and `entries` are numbered by `row` and `entry`. Each record is matched only once."""

    rows: pl.DataFrame
    entries: pl.DataFrame
    found: pl.Series = field(init=False)  # each row's entry, or null
    renumbered: list[int] = field(default_factory=list)  # sources whose own ids are not believed
    doubts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=DOUBTS))

    def run(self) -> "Matching":
        self.found = pl.repeat(None, self.rows.height, dtype=pl.UInt32, eager=True)
        if self.entries.is_empty():
            return self
        if self.rows["post"].count():
            posts = self.entries.select("post", "platform", "entry").drop_nulls("post")
            on = ["post", "platform"]
            posts = posts.unique(on, keep="first")
            self.accept(self.rows.select("row", *on).join(posts, on=on, nulls_equal=True))
        self.accept(_equal(*self._left(), _ANY, _UNCHANGED))
        if all(side.height for side in self._left()):
            self._find_renumbered()
            for takes_part, columns in _SAME_TEXT:
                self.accept(_equal(*self._left(), takes_part, columns))
            self._match_other_answers()
            self._match_edits()
            self._match_other_answers()
        return self

    def accept(self, pairs: pl.DataFrame) -> None:
        self.found.scatter(pairs["row"], pairs["entry"])

    def known(self, *columns: str) -> pl.DataFrame:
        """For each row, these columns of its entry."""
        return self.entries.select(pl.col(columns).gather(self.found))

    def _left(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows and entries with no match. Rows lose the ids that are not believed."""
        rows = self.rows.filter(self.found.is_null())
        if rows.is_empty():
            return rows, self.entries.clear()
        believed = ~among("source", self.renumbered)
        rows = rows.with_columns(
            pl.when(believed).then("given"), pl.when(believed | ~IN_SURVEY).then("writer")
        )
        return rows, self.entries.filter(~among("key", self.known("key").to_series()))

    def _find_renumbered(self) -> None:
        """Sources in which a text has taken another's id, or most texts have new ones."""
        text = ("exact", "response", "question")
        rows, entries = (
            side.drop_nulls("given").select(*text, "given", "source").unique(text, keep="none")
            for side in self._left()
        )
        moved = rows.join(entries, on=text, suffix="_known", nulls_equal=True).filter(
            differ("given")
        )
        kept = self.rows.select("source").filter(self.found.is_not_null()).group_by("source").len()
        counts = moved.group_by("source").agg(
            moved=pl.len(), took=among("given", self.entries["given"]).any()
        )
        counts = counts.join(kept, on="source", how="left").fill_null(0)
        self.renumbered += [
            *counts.filter(pl.col("took") | (pl.col("moved") > pl.col("len")))["source"]
        ]
        # Equal texts may have slid into each other's numbers.
        slid = self.rows.select(among("source", self.renumbered) & pl.col("post").is_null())
        self.found.scatter(slid.to_series().arg_true(), None)

    def _match_other_answers(self) -> None:
        """One answer that is recognised tells whose the others are."""
        if self.rows["panel"].count():
            self.accept(_equal(*self._left_with_people(), pl.col("person").is_not_null(), _THEIRS))

    def _match_edits(self) -> None:
        rows, entries = self._left_with_people()
        if not entries["post"].has_nulls():
            rows = rows.filter(pl.col("post").is_null())
        if not rows["post"].has_nulls():
            entries = entries.filter(pl.col("post").is_null())
        if rows.is_empty() or entries.is_empty():
            return
        pairs = _scored(rows, entries)
        chosen = _best(pairs.filter("is_sure"))
        open_pairs = pairs.filter(
            ~pl.col("row").is_in(chosen["row"].implode()) | ~among("key", chosen["key"])
        )
        tied = _tied(chosen, open_pairs)
        chosen = chosen.join(tied, on="row", how="anti")
        self.accept(chosen)
        doubts = pairs.join(chosen, on="row", how="anti").join(chosen, on="key", how="anti")
        doubts = doubts.filter(pl.col("has_same_id") | (pl.col("score") >= _DOUBTFUL))
        self.doubts = doubts.with_columns(
            is_near=pl.col("similarity") >= _EDITED_WITH_SUPPORT
        ).select(*DOUBTS)

    def _left_with_people(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        rows, entries = self._left()
        answers = self.rows.select("handle", "panel").hstack(self.known("person")).drop_nulls()
        people = answers.unique(["handle", "panel"], keep="first")
        return rows.join(people, on=["handle", "panel"], how="left", maintain_order="left"), entries


def _equal(
    rows: pl.DataFrame, entries: pl.DataFrame, takes_part: pl.Expr, columns: Sequence[str]
) -> pl.DataFrame:
    """Pairs that agree on these columns. Where several do, they are paired in order."""
    if rows.is_empty() or entries.is_empty():
        return pl.DataFrame(schema={"row": pl.UInt32, "entry": pl.UInt32})
    mark = pl.struct(columns).hash().alias("mark")
    ours = rows.filter(takes_part).select(
        "row", mark, "post", "writer", IS_DISTINCTIVE.alias("long")
    )
    # Of two equal records, the one that is missing is likelier the one that was withdrawn.
    theirs = entries.select("entry", "key", mark, "post", "writer", gone=pl.col("id").is_null())
    if theirs["gone"].any():
        theirs = theirs.sort("gone", maintain_order=True)
    theirs = theirs.filter(pl.struct("key", "mark").hash().is_first_distinct())
    ours, theirs = (side.with_columns(turn=occurrences(side["mark"])) for side in (ours, theirs))
    pairs = ours.join(theirs, on=["mark", "turn"], suffix="_known", maintain_order="left")
    by_text_alone = pl.lit(len(columns) == 1) & ~pl.col("long")
    pairs = pairs.filter(~differ("post"), ~(by_text_alone & differ("writer")))
    return pairs.filter(pl.col("key").is_first_distinct())


def _scored(rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """The pairs that are alike or have other evidence, from the best down."""
    supports = [("source", "given"), ("writer", "minute"), ("person", "question")]
    found = [near_pairs(rows, entries, _DOUBTFUL)]
    for columns in supports:
        left = rows.select(columns).with_row_index("left")
        right = entries.select(columns).with_row_index("right").drop_nulls()
        right = right.filter(pl.int_range(pl.len()).over(columns) < _ROUNDS)
        linked = left.join(right, on=columns).select("left", "right")
        found.append(linked.with_columns(similarity(rows, entries, linked)))
    places = pl.concat(found).unique(["left", "right"])
    described: list[str | pl.Expr] = [
        *_EVIDENCE,
        "content",
        pl.int_range(pl.len()).over("content").alias("turn"),
    ]
    known = entries.select(*described).select(pl.all().name.suffix("_known"))
    pairs = places.hstack(rows.select("row", "letters", *described)[places["left"]])
    pairs = pairs.hstack(known.hstack(entries.select("entry", "key"))[places["right"]])
    agree = [
        pl.all_horizontal((pl.col(c) == pl.col(f"{c}_known")).fill_null(False) for c in columns)
        for columns in supports
    ]
    alike, supported = pl.col("similarity"), pl.any_horizontal(agree)
    is_long = pl.col("letters") >= _FEWEST_LETTERS
    is_strangers = differ("writer") & ~agree[0] & ~agree[2]
    # That a short answer is the same as a missing one says nothing: many people give it.
    is_common = IN_SURVEY & ~IS_DISTINCTIVE & ~differ("content") & ~supported
    pairs = pairs.filter(
        ~differ("post"), ~is_common, ~is_strangers | (IS_DISTINCTIVE & (alike >= _EDITED))
    )
    least = (
        pl.when(is_strangers)
        .then(_EDITED_BY_ANOTHER)
        .when(supported)
        .then(_EDITED_WITH_SUPPORT)
        .when(is_long)
        .then(_EDITED)
        .otherwise(_SAME_LETTERS)
    )
    pairs = pairs.with_columns(
        has_same_id=agree[0],
        is_sure=alike >= least,
        score=alike + 0.1 * supported.cast(pl.Float64),
        in_turn=pl.col("turn") == pl.col("turn_known"),
    )
    return pairs.sort("score", "in_turn", "row", "entry", descending=[True, True, False, False])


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
