"""Keeps X's ids exact, and gives every other record an id that never depends on its position."""

from collections.abc import Sequence

import polars as pl
from xxhash import xxh3_64_hexdigest

STATUS_URL = r"(?:twitter|x)\.com/(?:#!/)?(?:i/web|[A-Za-z0-9_]+)/status(?:es)?/"

_EXPONENT = r"^[0-9](?:[.,][0-9]+)?[eE]\+?[0-9]{1,2}$"
_SHORTEST = 10  # X's ids have had more digits since 2009; a shorter one in a table is a row number
_SPREADSHEET_DIGITS = 15
_SEQUENCE = 4096  # an id ends in a 12-bit counter, which X rarely takes past a few dozen
_RARE_SEQUENCE = 128


def as_typed(ids: pl.Series) -> pl.Series:
    """An id without the marks that keep a spreadsheet off it, or the `.0` of a small float."""
    return ids.str.strip_chars("'=\"\t").str.replace(r"^([0-9]{1,15})\.0+$", "$1")


def is_float(ids: pl.Series) -> pl.Series:
    return ids.str.contains(_EXPONENT + r"|^[0-9]{16,}[.,]0+$|^[0-9]{1,3}(,[0-9]{3}){5,}$")


def exact_or_null(ids: pl.Series) -> pl.Series:
    ids = as_typed(ids)
    return ids.set(is_float(ids).fill_null(False), None)


def _zeroed(ids: pl.Series, numbers: pl.Series, in_table: bool) -> pl.Series:
    """Which whole-number ids were rounded by a spreadsheet, or by JavaScript."""
    long = (ids.str.len_bytes() > _SPREADSHEET_DIGITS + 1) & numbers.is_not_null()
    round_hundreds = long & (numbers % 100 == 0)
    count = int(round_hundreds.sum())
    if count >= 3 and count > int(long.sum()) / 2:
        return round_hundreds
    if not (in_table and count):
        return round_hundreds & False
    # One true id in some hundreds ends in zeros too, but its counter is then almost always low.
    zeros = ids.str.slice(_SPREADSHEET_DIGITS).str.contains("^000+$")
    unlikely = (numbers % _SEQUENCE >= _RARE_SEQUENCE) | (numbers % 10**8 == 0)
    return long & zeros & (unlikely | (count == long.sum()))


def settle_ids(given: pl.Series, urls: pl.Series, from_x: bool, in_table: bool) -> pl.DataFrame:
    """A trusted `platform_id`, any other id as `given_id`, and which ids were `ruined`."""
    given = as_typed(given)
    numbers = given.cast(pl.UInt64, strict=False)
    ruined = (is_float(given) | _zeroed(given, numbers, in_table)).fill_null(False)
    frame = pl.DataFrame({"given": given, "number": numbers, "ruined": ruined, "url": urls})
    linked = pl.col("url").str.extract(STATUS_URL + "([0-9]{1,20})")
    frame = frame.with_columns(linked=linked)
    rounded = pl.col("given").str.replace_all(",([0-9]{3})\\b", "$1").str.replace(",", ".")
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


def content_keys(posts: pl.DataFrame, source: str, parts: Sequence[str]) -> pl.Series:
    cells = [
        (pl.col(part).dt.epoch("s") if part == "created_at" else pl.col(part)).cast(pl.String)
        for part in parts
    ]
    joined = pl.concat_str([pl.lit(source), *(c.fill_null("") for c in cells)], separator="\x1f")
    return posts.select(joined).to_series()


def hashed_ids(keys: pl.Series, occurrences: pl.Series) -> pl.Series:
    """Ids from content keys. The letter keeps a spreadsheet from reading one as a number."""
    digests = pl.Series(list(map(xxh3_64_hexdigest, keys.cast(pl.Binary).to_list())), dtype=str)
    repeats = ("-" + (occurrences + 1).cast(pl.String)).set(occurrences == 0, "")
    return "r" + digests + repeats


def occurrences(keys: pl.Series) -> pl.Series:
    """For each key, how many times it has come before."""
    counts = pl.repeat(0, len(keys), dtype=pl.UInt32, eager=True)
    repeated = keys.is_duplicated().arg_true()
    ranks = pl.int_range(pl.len(), dtype=pl.UInt32).over("key")
    return counts.scatter(
        repeated, pl.DataFrame({"key": keys.gather(repeated)}).select(ranks)[:, 0]
    )


class IdPlanner:
    """Decides, from narrow hashes of a whole source, which rows need an id of Mavuno's making.

    A table's own id stays, unless it stands for different texts here or in an earlier source.
    """

    PARTS = ("author", "created_at", "text")

    def __init__(self) -> None:
        self._taken = pl.DataFrame(schema={"given": pl.UInt64, "text": pl.UInt64})

    @classmethod
    def narrow(cls, posts: pl.DataFrame) -> pl.DataFrame:
        """Hashes, good for this run only, of the rows that have no X id."""
        given = pl.col("given_id")
        return posts.filter(pl.col("platform_id").is_null()).select(
            given=pl.when(given.is_not_null()).then(given.hash()),
            text=pl.col("text").hash(),
            key=pl.struct(
                "author", pl.col("created_at").dt.epoch("s").alias("second"), "text"
            ).hash(),
        )

    def plan(self, narrow: pl.DataFrame) -> pl.Series:
        """Per narrow row: its occurrence number if it needs an id, else null."""
        pairs = pl.concat([self._taken, narrow.select("given", "text").drop_nulls()]).unique()
        clashing = pairs["given"].filter(pairs["given"].is_duplicated())
        needs = narrow["given"].is_in(clashing.implode()).fill_null(True)
        kept = narrow.filter(~needs).select("given", "text")
        self._taken = pl.concat([self._taken, kept])
        plan = pl.repeat(None, narrow.height, dtype=pl.UInt32, eager=True)
        return plan.scatter(needs.arg_true(), occurrences(narrow["key"].filter(needs)))

    @classmethod
    def with_ids(cls, posts: pl.DataFrame, source: str, plan: pl.Series) -> pl.DataFrame:
        """Add `id` to a batch, given the part of the plan that covers it."""
        ids = posts["platform_id"].fill_null(posts["given_id"]).alias("id")
        needy = posts["platform_id"].is_null().arg_true().filter(plan.is_not_null())
        if len(needy):
            keys = content_keys(posts[list(cls.PARTS)][needy], source, cls.PARTS)
            ids = ids.scatter(needy, hashed_ids(keys, plan.drop_nulls()))
        return posts.with_columns(ids)
