"""The place, language and keyword filters. Each runs only when the recipe asks for it."""

from pathlib import Path

import polars as pl

from mavuno.curate.decisions import Decisions, because
from mavuno.io.files.word_lists import read_keywords
from mavuno.recipe.curate import UNKNOWN, CurateSettings, KeywordSettings
from mavuno.runtime.tables import read_shard, shards
from mavuno.text.normalise import normalise
from mavuno.text.phrases import find_phrases

PLACE = "place filter"
LANGUAGE = "language filter"
KEYWORD = "keyword filter"


def apply_filters(decisions: Decisions, settings: CurateSettings) -> None:
    if settings.countries:
        decisions.remove(PLACE, _unlisted(decisions.rows, "country", settings.countries))
    if settings.counties:
        decisions.remove(PLACE, _unlisted(decisions.rows, "county", settings.counties))
    if wanted := settings.languages:
        rows = decisions.rows.with_columns(pl.col("language").replace("und", None))
        if "sheng" in wanted:
            rows = rows.filter(~pl.col("sheng"))
        listed = [UNKNOWN if code == "und" else code for code in wanted]
        decisions.remove(LANGUAGE, _unlisted(rows, "language", listed))


def apply_keywords(decisions: Decisions, settings: KeywordSettings, records: Path) -> None:
    """It reads the collected texts, since a keyword may be a handle or a name that is masked."""
    keep = settings.keep + read_keywords(settings.keep_file)
    drop = settings.drop + read_keywords(settings.drop_file)
    keeps = bool(keep or settings.keep_patterns)
    if not (keeps or drop or settings.drop_patterns):
        return
    found = []
    for shard in shards(records):
        rows, texts = read_shard(shard, ["row", "text"]).get_columns()
        texts = normalise(texts.fill_null("")).str.replace_all(r"\s{2,}|\n", " ")
        unwanted = _first_match(texts, drop, settings.drop_patterns)
        dropped = pl.DataFrame({"row": rows, "value": unwanted}).drop_nulls()
        found.append(because(dropped, "has a keyword to drop"))
        if keeps:
            lacking = _first_match(texts, keep, settings.keep_patterns).is_null()
            found.append(because(rows.filter(lacking), "has none of the keywords to keep"))
    decisions.remove(KEYWORD, pl.concat(found, how="diagonal"))


def _first_match(texts: pl.Series, words: list[str], patterns: list[str]) -> pl.Series:
    """Per text, a word or pattern that it has, as the recipe writes it."""
    firsts = find_phrases(texts, words).unique("row", keep="first")
    found = texts.clear(len(texts)).scatter(firsts["row"], firsts["phrase"])
    for pattern in patterns:
        found = found.set(found.is_null() & texts.str.contains(f"(?i){pattern}"), pattern)
    return found


def _unlisted(rows: pl.LazyFrame, column: str, listed: list[str]) -> pl.DataFrame:
    value = pl.col(column).fill_null(UNKNOWN)
    reason = f"{column} is " + value
    return rows.filter(~value.is_in(listed)).select("row", reason=reason).collect()
