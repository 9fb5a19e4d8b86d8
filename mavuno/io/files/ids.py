"""Keeps X's ids exact, and proposes for every other record one that ignores its position."""

from collections.abc import Sequence
from math import log

import polars as pl
from xxhash import xxh3_64_intdigest

from mavuno.text.columns import where

STATUS_URL = r"(?:twitter|x)\.com/(?:#!/)?(?:i/web|[A-Za-z0-9_]+)/status(?:es)?/"

MADE_ID = r"^r[0-9a-f]{16}(-[0-9]+)?$"

ID_PARTS = ("author", "created_at", "text")
_EXPONENT = r"^[0-9](?:[.,][0-9]+)?[eE]\+?[0-9]{1,2}$"
_SHORTEST = 10  # X's ids have had more digits since 2009; a shorter one in a table is a row number
_SPREADSHEET_DIGITS = 15
_SEQUENCE = 4096  # an id ends in a 12-bit counter, which X keeps in the hundreds
_RARE_SEQUENCE = 1024
# How many true ids are exact floats, at most: before August 2019, until September 2023, and since.
# Until then their counter was mostly 0.
_ERAS, _EXACT_SHARES = (2**60, 1_697_400_000_000_000_000), (0.8, 0.6, 1 / 128)
_UNLIKELY = 0.005
_ENOUGH_IN_A_RUN = 100  # a long file gives chance many places for a run
_ENOUGH_HIGH_FLOATS, _HIGH_SEQUENCE = 4, 128  # a true id with such a counter is seldom exact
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


def _written_floats(numbers: pl.Series, long: pl.Series) -> pl.Series:
    """Floats written out in full: a whole column, or rows from elsewhere that were joined to it."""
    ids = numbers.filter(long).unique(maintain_order=True).to_frame("id")
    exact = pl.col("id").cast(pl.Float64).cast(pl.UInt64, strict=False).eq_missing(pl.col("id"))
    era = pl.sum_horizontal(pl.col("id") >= start for start in _ERAS)
    chance = era.replace_strict(dict(enumerate(_EXACT_SHARES)), return_dtype=pl.Float64)
    is_recent, run = era == len(_ERAS), exact.rle_id()
    high = (is_recent | (pl.col("id") % _SEQUENCE >= _HIGH_SEQUENCE)).sum()
    improbable = (pl.len().over(run) >= _ENOUGH_IN_A_RUN) | (high.over(run) >= _ENOUGH_HIGH_FLOATS)
    improbable |= exact.all() & (chance.product() < _UNLIKELY)
    recent = ids.filter(is_recent).select(exact).to_series()
    if _is_improbable(int(recent.sum()), len(recent) * _EXACT_SHARES[-1]):
        improbable |= is_recent
    rounded = ids.filter(exact & improbable)["id"]
    return numbers.is_in(rounded.implode()).fill_null(False)


def _zeroed(ids: pl.Series, numbers: pl.Series, in_table: bool) -> pl.Series:
    """Which whole-number ids were rounded as floats, or cut to 15 digits by a spreadsheet.

    A true id can end in zeros too, so it takes more of them than chance gives.
    """
    beyond = ids.str.len_bytes().cast(pl.Int64) - _SPREADSHEET_DIGITS
    long = (beyond > 1) & numbers.is_not_null()
    if not long.any():
        return long
    round_hundreds = long & (numbers % 100 == 0)
    if round_hundreds.sum() > max(long.sum() / 2, 2):
        return round_hundreds
    floats = _written_floats(numbers, long)
    zeros = long & ids.str.slice(_SPREADSHEET_DIGITS).str.contains("^000*$") & in_table
    # An id's last bits are often zero, so a decimal zero comes as often as one time in five.
    by_chance = float((0.2 ** beyond.filter(long).cast(pl.Float64)).sum())
    if _is_improbable(int(zeros.sum()), by_chance):
        return zeros | floats
    # A few may still be ruined, if their counters are unlike those of the column's other ids.
    unlike = long & (numbers % _SEQUENCE >= _RARE_SEQUENCE)
    telling = (unlike & ~zeros).sum() == 0
    return floats | (zeros & ((unlike & telling) | (numbers % _ROUND == 0)))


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


def id_claims(records: pl.DataFrame, source: str) -> pl.DataFrame:
    """Each row's `claim` to an id, the `claimant` that rows of one record share, and a hash that
    is `made` for when the claim fails."""
    if "given_id" not in records.columns:  # a survey's answers come with ids of Mavuno's making
        return records.select(claim="id", claimant=pl.col("id").hash(), made=pl.col("id").hash())
    on_platform = pl.col("platform_id").is_not_null()
    post = pl.struct("platform", "platform_id").hash()
    claims = records.select(
        claim=pl.coalesce("platform_id", "given_id"),
        claimant=pl.when(on_platform).then(post).otherwise(pl.struct("text", "author").hash()),
    )
    local = records.select(~on_platform).to_series().arg_true()
    made = content_hashes(records.select(ID_PARTS)[local], source, ID_PARTS)
    return claims.with_columns(made=claims["claimant"].clone().scatter(local, made))


def first_ids(claims: pl.DataFrame) -> pl.Series:
    """The ids of rows that are seen for the first time, from their `id_claims` and any `source`.

    A claim holds unless it stands for different records in its source, or an earlier one has it.
    """
    frame = claims.select(
        "claimant",
        name=pl.when(pl.col("claim").is_not_null()).then(pl.col("claim").hash()),
        source=pl.col("source").rle_id() if "source" in claims.columns else 0,
    ).with_row_index()
    shared = frame.filter(pl.col("name").is_duplicated()).drop_nulls("name")
    taken, fails = shared.clear(), frame["name"].is_null()
    for own in shared.partition_by("source", maintain_order=True):
        pairs = pl.concat([taken, own]).select("name", "claimant").unique()
        clashes = pl.col("name").is_in(
            pairs["name"].filter(pairs["name"].is_duplicated()).implode()
        )
        fails.scatter(own.filter(clashes)["index"], True)
        taken = pl.concat([taken, own.filter(~clashes)])
    made = claims["made"].filter(fails)
    return claims["claim"].clone().scatter(fails.arg_true(), hashed_ids(made, occurrences(made)))
