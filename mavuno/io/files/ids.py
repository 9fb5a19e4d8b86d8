"""Keeps X's ids exact, and gives every other record an id that never depends on its position."""

from collections.abc import Sequence
from math import log

import polars as pl
from xxhash import xxh3_64_intdigest

from mavuno.io.files.rows import where

STATUS_URL = r"(?:twitter|x)\.com/(?:#!/)?(?:i/web|[A-Za-z0-9_]+)/status(?:es)?/"

_ID_PARTS = ("author", "created_at", "text")
_EXPONENT = r"^[0-9](?:[.,][0-9]+)?[eE]\+?[0-9]{1,2}$"
_SHORTEST = 10  # X's ids have had more digits since 2009; a shorter one in a table is a row number
_SPREADSHEET_DIGITS = 15
_SEQUENCE = 4096  # an id ends in a 12-bit counter, which X keeps in the hundreds
_RARE_SEQUENCE = 1024
_ENOUGH_FLOATS = 8
_ROUND = 10**11  # what is left when `1.91229E+18` is written out again


def as_typed(ids: pl.Series) -> pl.Series:
    """An id without the marks that keep a spreadsheet off it, or the `.0` of a small float."""
    ids = ids.str.strip_chars("'=\"")
    return where(ids, ids.str.contains(r"^[0-9]{1,15}\.0+$"), lambda s: s.str.extract("([0-9]+)"))


def is_float(ids: pl.Series) -> pl.Series:
    return ids.str.contains(_EXPONENT + r"|^[0-9]{16,}[.,]0+$|^[0-9]{1,3}(,[0-9]{3}){5,}$")


def exact_or_null(ids: pl.Series) -> pl.Series:
    ids = as_typed(ids)
    return ids.set(is_float(ids).fill_null(False), None)


def _zeroed(ids: pl.Series, numbers: pl.Series, in_table: bool) -> pl.Series:
    """Which whole-number ids were rounded as floats, or cut to 15 digits by a spreadsheet.

    A true id can end in zeros too, so it takes more of them than chance gives.
    """
    beyond = ids.str.len_bytes().cast(pl.Int64) - _SPREADSHEET_DIGITS
    long = (beyond > 1) & numbers.is_not_null()
    round_hundreds = long & (numbers % 100 == 0)
    if round_hundreds.sum() > max(long.sum() / 2, 2):
        return round_hundreds
    # Floats written out in full. Only a true id whose counter is 0 is as often an exact float.
    exact = long & (numbers.cast(pl.Float64).cast(pl.UInt64, strict=False) == numbers)
    if exact.sum() == long.sum() and (exact & (numbers % _SEQUENCE > 0)).sum() >= _ENOUGH_FLOATS:
        return exact
    zeros = long & ids.str.slice(_SPREADSHEET_DIGITS).str.contains("^000*$") & in_table
    # An id's last bits are often zero, so a decimal zero comes as often as one time in five.
    by_chance = float((0.2 ** beyond.filter(long).cast(pl.Float64)).sum())
    if _is_improbable(int(zeros.sum()), by_chance):
        return zeros
    # A few may still be ruined, if their counters are unlike those of the column's other ids.
    unlike = long & (numbers % _SEQUENCE >= _RARE_SEQUENCE)
    telling = (unlike & ~zeros).sum() == 0
    return zeros & ((unlike & telling) | (numbers % _ROUND == 0))


def _is_improbable(count: int, expected: float) -> bool:
    """Whether chance gives so many less than once in a hundred times, by Chernoff's bound."""
    return count > expected and count - expected + count * log(expected / count) < log(0.01)


def settle_ids(given: pl.Series, urls: pl.Series, from_x: bool, in_table: bool) -> pl.DataFrame:
    """A trusted `platform_id`, any other id as `given_id`, and which ids were `ruined`."""
    given = as_typed(given)
    numbers = given.cast(pl.UInt64, strict=False)
    ruined = (is_float(given) | _zeroed(given, numbers, in_table)).fill_null(False)
    frame = pl.DataFrame({"given": given, "number": numbers, "ruined": ruined, "url": urls})
    linked = pl.col("url").str.extract(STATUS_URL + "([0-9]{1,20})")
    frame = frame.with_columns(linked=linked)
    doubted = pl.when(pl.col("given") != pl.col("linked")).then("given")
    rounded = doubted.str.replace(",", ".", literal=True)
    distance = (
        rounded.cast(pl.Float64, strict=False) / pl.col("linked").cast(pl.Float64) - 1
    ).abs()
    shortest = (_SHORTEST if from_x else _SPREADSHEET_DIGITS + 2) if in_table else 1
    is_x = pl.col("number").is_not_null() & (pl.col("given").str.len_bytes() >= shortest)
    lost = pl.col("ruined") | (is_x & (pl.col("given") != pl.col("linked")) & (distance < 1e-13))
    # A link to some other post, such as a quoted one, cannot restore this row's id.
    restores = ~pl.col("ruined") | (distance < 0.06).fill_null(True)
    lost = lost.fill_null(False) & (pl.col("given") != pl.col("linked")).fill_null(True)
    platform = pl.when(is_x & ~lost).then("given").when(restores).then("linked")
    return frame.select(
        platform_id=platform,
        given_id=pl.when(platform.is_null() & ~lost).then("given"),
        ruined=lost,
    )


def content_hashes(rows: pl.DataFrame, source: str, parts: Sequence[str]) -> pl.Series:
    """64-bit hashes that are the same on every machine and in every version."""
    cells = [
        (pl.col(part).dt.epoch("s") if part == "created_at" else pl.col(part)).cast(pl.String)
        for part in parts
    ]
    joined = pl.concat_str([pl.lit(source), *(c.fill_null("") for c in cells)], separator="\x1f")
    texts = rows.select(joined).to_series()
    unusual = texts.str.contains(r"[^\x00-\x7f\u{1f300}-\u{1f9ff}‘’“”]")
    keys = where(texts, unusual, lambda some: some.str.normalize("NFKC")).cast(pl.Binary).to_list()
    return pl.Series("hash", list(map(xxh3_64_intdigest, keys)), dtype=pl.UInt64)


def occurrences(hashes: pl.Series) -> pl.Series:
    """For each hash, how many times it has come before."""
    counts = pl.repeat(0, len(hashes), dtype=pl.UInt32, eager=True)
    repeated = hashes.is_duplicated().arg_true()
    ranks = pl.int_range(pl.len(), dtype=pl.UInt32).over(hashes.name)
    return counts.scatter(repeated, hashes.gather(repeated).to_frame().select(ranks).to_series())


def hashed_ids(hashes: pl.Series, counts: pl.Series) -> pl.Series:
    """The letter keeps a spreadsheet from reading an id as a number."""
    digests = pl.Series(hashes.to_numpy().astype(">u8").view("V8").tolist(), dtype=pl.Binary)
    repeats = ("-" + (counts + 1).cast(pl.String)).set(counts == 0, "")
    return "r" + digests.bin.encode("hex") + repeats


class IdPlanner:
    """Decides, from narrow hashes of a whole source, which rows need an id of Mavuno's making.

    A table's own id stays, unless it stands for different texts here or in an earlier source.
    """

    def __init__(self) -> None:
        self._taken = pl.DataFrame(schema={"given": pl.UInt64, "text": pl.UInt64})

    @staticmethod
    def narrow(posts: pl.DataFrame, source: str) -> pl.DataFrame:
        """Hashes of the rows that have no X id."""
        rows = posts.select("given_id", *_ID_PARTS).filter(posts["platform_id"].is_null())
        given = pl.col("given_id")
        hashes = rows.select(
            given=pl.when(given.is_not_null()).then(given.hash()), text=pl.col("text").hash()
        )
        return hashes.with_columns(content_hashes(rows, source, _ID_PARTS))

    def plan(self, narrow: pl.DataFrame) -> pl.DataFrame:
        """Per narrow row: its `hash`, and its `occurrence` if it needs an id."""
        pairs = pl.concat([self._taken, narrow.select("given", "text").drop_nulls()]).unique()
        clashing = pairs["given"].filter(pairs["given"].is_duplicated())
        needs = narrow["given"].is_in(clashing.implode()).fill_null(True)
        self._taken = pl.concat([self._taken, narrow.filter(~needs).select("given", "text")])
        counts = pl.repeat(None, narrow.height, dtype=pl.UInt32, eager=True)
        counts = counts.scatter(needs.arg_true(), occurrences(narrow["hash"].filter(needs)))
        return narrow.select("hash", occurrence=counts)

    @staticmethod
    def with_ids(posts: pl.DataFrame, plan: pl.DataFrame) -> pl.DataFrame:
        """Add `id` to a batch, given the part of the plan that covers it."""
        ids = posts["platform_id"].fill_null(posts["given_id"]).alias("id")
        needy = posts["platform_id"].is_null().arg_true().filter(plan["occurrence"].is_not_null())
        return posts.with_columns(ids.scatter(needy, hashed_ids(*plan.drop_nulls())))
