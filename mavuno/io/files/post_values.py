"""Turns the cells of a post's fields into typed values, and tells each row's platform."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import polars as pl

from mavuno.io.files.annotations import NO_SPANS, SPANS
from mavuno.io.files.dates import DateReader
from mavuno.io.files.ids import exact_or_null, settle_ids
from mavuno.io.files.judge import NO_PLATFORM, Judgement, platform_called
from mavuno.io.files.log import RUINED_ID, FileLog
from mavuno.io.files.numbers import parse_counts, parse_numbers
from mavuno.io.files.post_tables import names_x
from mavuno.io.files.rows import Rows
from mavuno.io.platforms import PLATFORMS
from mavuno.io.platforms.table import COMMENTS, X_DUMP
from mavuno.io.platforms.x import FIELDS
from mavuno.runtime.schemas import RECORDS
from mavuno.runtime.tables import conform
from mavuno.text.cells import YES
from mavuno.text.columns import where
from mavuno.text.normalise import without_tags

EXTRA = "extra:"  # the prefix of a column that the caller asked for by its header
ANNOTATOR = "annotator"  # who made a row's labels, in an export with a row for each annotator
POST_SCHEMA = {
    name: dtype for name, dtype in RECORDS.items() if name not in ("row", "source", "question")
}

_COUNTS = ("like_count", "retweet_count", "reply_count", "quote_count")
TEXT_CELL = "text cell"  # as the file has it, where a title was added or markup removed
_ENTITIES = {
    "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#x27;": "'",
    "&apos;": "'",
}  # fmt: skip
_SPLITS = {"dev": "validation", "val": "validation", "valid": "validation", "training": "train"}
_SPLITS |= {"testing": "test"}
_OPTIONAL = ("split", "title", "retweeted_text", "context", "called")
_PYTHON_TEXT = r"""^(?:\[|b)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\]?$"""
_SAMPLED = 1_000  # rows of a full batch
_X_ID_YEARS = (1e16, 2.9e18)  # X's ids count time: these are 2010 and 2032


def _with_every_field(cells: pl.DataFrame, judgement: Judgement) -> pl.DataFrame:
    absent = [name for name in (*FIELDS, *_OPTIONAL) if name not in cells.columns]
    cells = cells.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    if judgement.declared is X_DUMP:
        return cells
    mirrored = r"^(?:https?://[^/]+)?(/\w+/status/[0-9]{15,})"  # Nitter's hosts keep X's paths
    return cells.with_columns(pl.col("url").str.replace(mirrored, "https://x.com$1"))


def _when(posts: pl.DataFrame) -> pl.Series:
    """The date column, joined to a separate time column where it has no time of its own."""
    if "time" not in posts.columns:
        return posts["created_at"]
    day, time = pl.col("created_at"), pl.col("time")
    clock = time.str.extract(r"([0-9]{1,2}:[0-9]{2}.*)")  # a workbook's time comes with a date
    if "zone" in posts.columns:
        clock += pl.col("zone").str.extract(r"^([+-][0-9]{4})$").fill_null("")
    dated = day.str.strip_suffix(" 00:00:00")
    joined = pl.when(~dated.str.contains(":", literal=True)).then(dated + " " + clock)
    return posts.select(pl.coalesce(joined, day)).to_series()


def _evaluated(cell: str) -> str:
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(cell)
        return value.decode(errors="replace") if isinstance(value, bytes) else value[0]
    return cell


def _texts(cells: pl.DataFrame, platform: pl.Series) -> pl.Series:
    """The writer's own words, without what a program wrote around them."""
    texts = cells["text"]
    if texts.head(20).str.contains(_PYTHON_TEXT).any():  # as in ['Habari'] or b'Habari'
        quoted = texts.str.contains(_PYTHON_TEXT)
        if quoted.sum() > texts.count() / 2:
            texts = where(texts, quoted, lambda some: pl.Series(list(map(_evaluated, some))))
    texts = where(texts, platform == "youtube", without_tags)
    text, title = pl.col("text"), pl.col("title")
    if cells["title"].count():
        body = pl.when(~text.is_in(["[removed]", "[deleted]"]) & (text != title)).then(text)
        text = pl.when(title.is_null()).then(text).otherwise(
            pl.concat_str(title, body, separator="\n\n", ignore_nulls=True)
        )  # fmt: skip
    if cells["retweeted_text"].count():  # X cuts a retweet's own text short
        lead = text.str.extract(r"^(RT @\w+: )").fill_null("")
        text = pl.coalesce(lead + pl.col("retweeted_text"), text)
    whole = text.fill_null("").str.replace_many(_ENTITIES).alias("text")
    return cells.with_columns(texts).select(whole).to_series()


def _people() -> dict[str, pl.Expr]:
    author, text = pl.col("author"), pl.col("text")
    # pandas writes snscrape's user object as its repr, or as its address.
    written_out = author.str.extract(
        r"""(?:username['"]?[:=] ?['"]|(?:twitter|/x)\.com/)([A-Za-z0-9_]+)"""
    )
    needed = pl.when(author.is_null()).then("url")
    linked = needed.str.extract(r"(?:twitter|x)\.com/([A-Za-z0-9_]{2,})/status")
    retweeted = text.str.extract(r"^RT @([A-Za-z0-9_]+)\b")
    flagged = pl.col("is_retweet").cast(pl.String).str.to_lowercase().is_in(YES)
    is_retweet = flagged.fill_null(False) | retweeted.is_not_null()
    return {
        "author": pl.coalesce(written_out, author.str.strip_prefix("@"), linked),
        "is_retweet": is_retweet,
        "referenced_author": pl.coalesce("referenced_author", retweeted),
    }


def _truncated(posts: pl.DataFrame) -> pl.Series:
    """X ends a cut retweet with the mark, and a cut post with the mark and a link to the rest."""
    cut = posts["text"].str.contains("…", literal=True)
    text, marked = pl.col("text"), cut.arg_true()
    linked = text.str.contains(r"… https://t\.co/\w+$") & text.str.len_chars().is_between(100, 140)
    rule = (pl.col("is_retweet") & text.str.ends_with("…")) | linked
    return cut.scatter(marked, posts["text", "is_retweet"][marked].select(rule).to_series())


def _proven_by_rows(cells: pl.DataFrame, judgement: Judgement) -> pl.Series:
    """Each row's platform, from a column that names it, or from its links, id or text."""
    given, link = pl.col("id").str.strip_chars("'=\""), pl.coalesce("url", "context")
    number = given.str.replace(r"^(\d),(\d+[eE])", "$1.$2").str.replace_all(",", "")
    like_x = number.cast(pl.Float64, strict=False).is_between(*_X_ID_YEARS)
    like_x &= pl.lit(judgement.declared is not COMMENTS)
    names = cells["called"].drop_nulls().unique()
    called = {name: found.name for name in names if (found := platform_called(name))}

    def when(sign: pl.Expr, name: str) -> pl.Expr:
        return pl.when(sign).then(pl.lit(name))

    # A post on X may link to any site, so its id speaks first, unless the links are the posts'.
    hosts = link.str.extract(r"//([^/]+)")
    one_site = (hosts.n_unique() == 1) & (hosts.count() > 2)
    own_link = link.str.contains(given, literal=True).fill_null(False) | one_site
    places = pl.coalesce(link, "author")  # a handle on Bluesky is an address
    signs = [
        pl.col("called").replace_strict(called, default=None, return_dtype=pl.String),
        when(pl.col("url").str.contains(r"(?:twitter|x)\.com/\S*status(es)?/[0-9]"), "x"),
        when(like_x & pl.col("context").is_null() & ~own_link, "x"),
    ]
    for name, platform in PLATFORMS.items():
        if platform.site:
            signs.append(when(places.str.contains(f"(?i)(?:^|[/.])(?:{platform.site})(/|$)"), name))
        if platform.telling_ids:
            signs.append(when(given.str.contains(platform.telling_ids), name))
    return cells.select(pl.coalesce(*signs, when(like_x, "x"))).to_series()


def _of_the_rest(cells: pl.DataFrame, proven: pl.Series, judgement: Judgement) -> str | None:
    """The platform of rows that show none: that of most rows, or the one that the texts show."""
    if proven.n_unique() == 2 and proven.count() > len(proven) / 2 and not cells["called"].count():
        return str(proven.drop_nulls()[0])
    texts = cells["text"].filter(proven.is_null())
    for platform in PLATFORMS.values():
        pattern, share = platform.telling_text or ("", 1)
        if pattern and texts.str.contains(pattern).sum() > share * len(texts):
            return platform.name
    return "x" if names_x(judgement.headers) and not proven.count() else None


class WholeFile:
    """What one batch cannot settle. If need be, `again` gives all of the file's batches."""

    def __init__(self, judgement: Judgement, again: Callable[[], Iterator[Rows]] | None) -> None:
        self.judgement, self._again = judgement, again
        self.dates = DateReader(judgement.path, judgement.reading.dates, self._times)

    def _times(self) -> Iterator[tuple[pl.Series, pl.Series]]:
        for rows in self._again() if self._again else ():
            yield _when(rows.cells), rows.lines

    @cached_property
    def _usual_platform(self) -> str | None:
        sampled, step = [], 0
        for rows in self._again() if self._again else ():
            step = step or rows.cells.height // _SAMPLED + 1
            sampled.append(rows.cells.gather_every(step))
        cells = _with_every_field(pl.concat(sampled, how="diagonal"), self.judgement)
        return _of_the_rest(cells, _proven_by_rows(cells, self.judgement), self.judgement)

    def platform_of_the_rest(self, cells: pl.DataFrame, proven: pl.Series) -> str | None:
        return self._usual_platform if self._again else _of_the_rest(cells, proven, self.judgement)


def _platforms(cells: pl.DataFrame, file: WholeFile) -> pl.Series:
    judgement = file.judgement
    if judgement.platform or judgement.reading.platform == NO_PLATFORM:
        name = judgement.platform.name if judgement.platform else None
        return pl.repeat(name, cells.height, dtype=pl.String, eager=True).alias("platform")
    proven = _proven_by_rows(cells, judgement).alias("platform")
    rest = file.platform_of_the_rest(cells, proven) if proven.has_nulls() else None
    return proven.fill_null(rest) if rest else proven


def _other_ids(ids: pl.DataFrame, name: str | None, judgement: Judgement) -> pl.DataFrame:
    """The ids of rows that are not from X. One that the platform cannot have made is only given."""
    platform, given = PLATFORMS.get(name or ""), pl.coalesce("platform_id", "given_id")
    parent, trusted = pl.col("parent_id"), pl.lit(False)
    if platform and platform.linked_id and judgement.declared:
        linked = pl.coalesce("url", "context").str.extract(platform.linked_id)
        if judgement.declared.linked == "id":
            given = pl.coalesce(given, linked)
        elif judgement.declared.linked == "parent_id":
            parent = pl.coalesce(parent, linked)
    if name == "youtube":  # a reply's id starts with its thread's
        parent = pl.coalesce(given.str.extract(r"^(Ug[\w-]+)\."), parent)
    if platform and platform.ids:
        # A column of videos' ids would make a video's comments copies of each other.
        shared = (pl.col("text").n_unique().over(given) > 1).filter(given.is_not_null()).mean()
        trusted = (given.str.contains(platform.ids) & (shared < 0.2)).fill_null(False)
    return ids.with_columns(
        platform_id=pl.when(trusted).then(given),
        given_id=pl.when(~trusted).then(given),
        parent_id=parent.str.replace("^t[13]_", ""),
    )


def _ids(cells: pl.DataFrame, judgement: Judgement) -> pl.DataFrame:
    """`platform_id`, `given_id`, `parent_id`, and which ids were `ruined`."""
    platform, in_table = cells["platform"], judgement.declared is not X_DUMP
    parents, from_x = cells["parent_id"], judgement.platform is PLATFORMS["x"]
    ids = settle_ids(cells["id"], cells["url"], from_x, in_table)
    ids = ids.with_columns(exact_or_null(parents) if parents.count() else parents)
    if not (platform == "x").all(ignore_nulls=False):
        ids = ids.hstack(cells["platform", "text", "url", "context"]).with_row_index()
        parts = ids.partition_by("platform", as_dict=True).items()
        ids = pl.concat(
            part if name == "x" else _other_ids(part, name, judgement) for (name,), part in parts
        ).sort("index")
    parent = pl.col("parent_id")
    is_other = parent.ne_missing(pl.coalesce("platform_id", "given_id"))
    return ids.select("platform_id", "given_id", "ruined", pl.when(is_other).then(parent))


def _parsed(cells: pl.DataFrame, lines: pl.Series, dates: DateReader) -> dict[str, pl.Series]:
    return {
        "created_at": dates.read(_when(cells), lines),
        "longitude": parse_numbers(cells["longitude"]),
        "latitude": parse_numbers(cells["latitude"]),
    } | {name: parse_counts(cells[name]) for name in _COUNTS}


def typed(rows: Rows, file: WholeFile, log: FileLog) -> pl.DataFrame:
    """Posts with `platform_id` or `given_id`, from cells that have fields for headers."""
    judgement, lines = file.judgement, rows.lines
    cells = _with_every_field(rows.cells, judgement)
    log.remark("had no text", lines.filter(cells["text"].is_null() & cells["title"].is_null()))
    if "label" in cells.columns:
        log.remark(f"had {NO_SPANS}", lines.filter(cells["label"].str.contains(SPANS)))
    cells = cells.with_columns(platform := _platforms(cells, file))
    cell, text = cells["text"].fill_null("").str.replace_many(_ENTITIES), _texts(cells, platform)
    cells = cells.with_columns(text, pl.when(cell != text).then(cell).alias(TEXT_CELL))
    ids, parsed = _ids(cells, judgement), _parsed(cells, lines, file.dates)
    lost = ids["ruined"] & ids["platform_id"].is_null()
    log.remark("had a rounded id, restored from the URL", lines.filter(ids["ruined"] & ~lost))
    log.remark(RUINED_ID, lines.filter(lost))
    for name, values in parsed.items():
        unread = lines.filter(cells[name].is_not_null() & values.is_null())
        log.remark(f"had an unreadable {name}, left empty", unread)
    others = ("author_id", "referenced_id", "referenced_author_id")
    posts = cells.with_columns(
        *ids.drop("ruined"),
        *(exact_or_null(cells[name]) for name in others if cells[name].count()),
        **parsed,
        **_people(),
        official_split=pl.col("split").str.to_lowercase().replace(_SPLITS),
        kind=pl.when(pl.col("platform").is_null()).then(pl.lit("text")).otherwise(pl.lit("post")),
        file=pl.lit(log.place),
        line=lines,
    )
    posts = posts.with_columns(is_truncated=_truncated(posts))
    log.remark("had a text that X cut short", lines.filter(posts["is_truncated"]))
    extras = [name for name in cells.columns if name.startswith(EXTRA) or name == ANNOTATOR]
    added = dict.fromkeys(["given_id", TEXT_CELL, *extras], pl.String)
    return conform(posts, POST_SCHEMA | added).drop("id")
