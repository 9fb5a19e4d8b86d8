"""A WhatsApp chat as Android and the iPhone export it."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mavuno.io.files.rows import Rows, trimmed
from mavuno.io.files.streams import text_blocks

_MARKS = "\u200e\u200f\ufeff\u202a\u202c"
_DAY = (
    r"(?:[0-9]{1,4}[./-] ?[0-9]{1,2}(?:[./-] ?[0-9]{1,4})?\.?"
    r"|[0-9]{1,2}[ -][A-Za-z]{3,9}[ -][0-9]{2,4}|[A-Za-z]{3,9} [0-9]{1,2}, [0-9]{4})"
)
_CLOCK = r"[0-9]{1,2}[:.][0-9]{2}(?:[:.][0-9]{2})?(?:\s?[^\W\d][\w.\s]{0,19}?)?"
_WHEN = rf"{_DAY},?\s+{_CLOCK}"
_STAMP = rf"(?:\[{_WHEN}\]|\[{_CLOCK},\s+{_DAY}\]|{_WHEN}\s+[-–]|{_DAY}, {_CLOCK}:)"
_LINE = rf"[{_MARKS} ]*({_STAMP})\s+"
OPENING = rf"\A\s*+(?:[^\n\r]{{0,200}}\r?\n){{0,3}}?{_LINE}"

# A colon between quote marks ends no name: `Amina changed the subject to "Maji: leo"`.
_SENT = r'(?s)^(?<sender>(?:[^:\n"“]|["“][^:\n"”]*["”]){1,100}):(?:\s|$)(?<text>.*)'
_ACTS = r" (?:changed (?:the|this|their)|created (?:the )?group|pinned a message)\b"
# The iPhone puts U+200E before whatever WhatsApp itself wrote.
_ADDED = (
    r"^.*(?: •|\.\w{2,4}) \u200e(?:[0-9]|document).*|(?s:^\u200e.*)"
    r"|\s*\u200e(?:<[^>]*>|[\w ]+ omitted)|\s*<This message was "
    r"edited>|^<[^<>\n]{1,80}>|^.*\.\w{2,4} \(file attached\)"
)
_NO_WORDS = (
    r"^(?:null|(?:This message was|You) deleted.*|Waiting for this message.*|Missed \w+ call|"
    r"(?:live )?location(?:: https://\S+| shared)|(?:image|video|audio|sticker|GIF) omitted|"
    r"Messages and calls are end-to-end encrypted.*|(?s:POLL:\n.*))$"
)
_HALVES = {
    r"a\.?\s?m\.?|asubuhi|alfajiri|in the morning|(?:usiku wa )?manane": "am",
    r"p\.?\s?m\.?|mchana|alasiri|jioni|usiku|in the \w+|at night": "pm",
}


def _times(stamps: pl.Expr) -> pl.Expr:
    """Stamps as `DAY H:MM am`. Which of day and month comes first is for the dates to prove."""
    bare = stamps.str.strip_chars("[]-–: ").str.to_lowercase().str.replace_all(r"\s+", " ")
    bare = bare.str.replace(rf"^({_CLOCK}), ({_DAY})$", "$2, $1")
    bare = bare.str.replace(r"(,? [0-9]{1,2})\.([0-9]{2})(?:\.[0-9]{2})?(\D*)$", "$1:$2$3")
    for words, half in _HALVES.items():
        bare = bare.str.replace(rf"\s?(?:{words})$", f" {half}")
    return bare


def _messages(lines: pl.DataFrame) -> Rows:
    groups = lines.group_by(pl.col("stamp").is_not_null().cum_sum().alias("n"), maintain_order=True)
    entries = groups.agg(pl.col("line", "stamp").first(), pl.col("rest").str.join("\n"))
    text, tagged = pl.col("text"), "@\u2068[^\u2069]*\u2069"
    sent = entries.with_columns(pl.col("rest").str.extract_groups(_SENT)).unnest("rest")
    sent = sent.with_columns(text.str.replace_all(_ADDED, "")).with_columns(trimmed(text))
    if names := sent["text"].str.extract_all(tagged).explode().drop_nulls().unique().to_list():
        handles = ["@" + "_".join(re.findall(r"\w+", name)) for name in names]
        sent = sent.with_columns(text.str.replace_many(names, handles))
    sender = pl.col("sender").str.replace_all(f"[{_MARKS}]", "").str.replace_all(r"\s", " ")
    cells = sent.select(
        text, author=sender.str.replace("^~ ?", ""), created_at=_times(pl.col("stamp"))
    )
    written = ~text.str.contains(_NO_WORDS) & ~pl.col("author").str.contains(_ACTS)
    kept = cells.select(written & pl.col("created_at").is_not_null()).to_series().fill_null(False)
    rows = Rows(cells, sent["line"]).leaving_out(~kept, "had a notice or media, and no message")
    return rows.within_limits()


def read(path: Path, encoding: str | None) -> Iterator[Rows]:
    """A message runs to the next time stamp, so each block waits for the start of the next."""
    waiting, count = pl.DataFrame(), 0
    for block in text_blocks(path, encoding):
        raw = pl.Series([block.removesuffix("\n")]).str.split("\n")[0]
        lines = pl.DataFrame({
            "line": pl.int_range(count + 1, count + 1 + len(raw), eager=True),
            "stamp": raw.str.extract(f"^{_LINE}"),
            "rest": raw.str.replace(f"^{_LINE}", ""),
        })  # fmt: skip
        count += len(raw)
        if waiting.width and len(starts := lines["stamp"].is_not_null().arg_true()):
            yield _messages(pl.concat([waiting, lines[: starts[0]]]))
            waiting = lines[starts[0] :]
        else:
            waiting = pl.concat([waiting, lines]) if waiting.width else lines
    yield _messages(waiting)
