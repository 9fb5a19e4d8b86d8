"""What a source must settle before its rows go on: consent, age and official splits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from mavuno.collect.consent import asks_consent, named_column, who_agreed
from mavuno.collect.minors import age_headers, held_back
from mavuno.collect.private_values import private_columns
from mavuno.collect.profiles import profile_columns
from mavuno.collect.source_log import RecordBatch, SourceLog
from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.headers import find_column, require_column, shown
from mavuno.io.files.judge import Judgement, stream_cells
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_values import EXTRA
from mavuno.io.files.rows import Rows
from mavuno.io.platforms import PRIVATE_PLATFORMS
from mavuno.io.platforms.table import X_DUMP
from mavuno.recipe.release import COMPUTED_COLUMNS
from mavuno.recipe.sources import OFFICIAL_SPLITS
from mavuno.recipe.sources_survey import Consent
from mavuno.runtime.schemas import FURTHER, HELD_OUT
from mavuno.text.column_headers import PrivateKind
from mavuno.text.column_values import is_missing

_NO_SPLIT = ("unlabelled", "unlabeled")


def is_known_split(value: str) -> bool:
    return value in (*OFFICIAL_SPLITS, *_NO_SPLIT) or is_missing(value)


def with_known_splits(batch: RecordBatch, source_log: SourceLog) -> RecordBatch:
    """A further split is held out as the test set is, and keeps its name in `held_out`."""
    source, records = source_log.source, batch.records
    meanings = {name: name for name in (*OFFICIAL_SPLITS, *source.further_splits)}
    meanings_given = {value.lower(): name for value, name in source.splits.items()}
    values = records["official_split"].drop_nulls().unique().sort()
    for value in values:
        if value not in meanings | meanings_given and not is_known_split(value):
            file, line = records.filter(official_split=value)["file", "line"].row(0)
            raise InputError(
                f"{file}, line {line}: {value[:30]!r} is not train, validation or test. To hold "
                "those rows out under that name, list it on the source, as in `splits: "
                "[challenge]`. To say what it means, write `splits: {VALUE: validation}`."
            )
    if values.is_in(OFFICIAL_SPLITS).all() and not source.splits:
        return batch
    meant = pl.col("official_split").replace_strict(
        meanings | meanings_given, default=None, return_dtype=pl.String
    )
    further = meant.is_in(source.further_splits)
    split = pl.when(further).then(pl.lit("test")).otherwise(meant)
    records = records.with_columns(
        pl.when(further).then(meant).alias(HELD_OUT), official_split=split
    )
    return replace(batch, records=records, votes=batch.votes.with_columns(official_split=split))


def check_further_columns(headers: Sequence[str], source_logs: Sequence[SourceLog]) -> None:
    known = [header for log in source_logs for header in (*log.headers, *log.columns)]
    for header in headers:
        if not find_column(known, header):
            hint = did_you_mean(header, [*COMPUTED_COLUMNS, *shown(known, near=header)])
            raise InputError(f"release.columns: no source has a column {header!r}. {hint}")


class Screen:
    """Reads a table's private columns beside its posts, and leaves out who may not go on."""

    def __init__(self, source_log: SourceLog, used: Sequence[str]) -> None:
        self._source_log, self._used = source_log, used
        self._headers: dict[tuple[str, ...], list[str]] = {}
        self._private: dict[str, PrivateKind] = {}
        self._consent: dict[str, Consent] = {}

    def headers(self, judgement: Judgement) -> list[str]:
        """The further columns that a file must be read with."""
        if (key := tuple(judgement.headers)) not in self._headers:
            self._headers[key] = [] if judgement.declared is X_DUMP else self._judge(judgement)
        return [*self._headers[key], *self._used]

    def _judge(self, judgement: Judgement) -> list[str]:
        source, fields = self._source_log.source, judgement.fields
        named = [*self._used, *judgement.reading.extras]
        used = {h for name in named if (h := find_column(judgement.headers, name))}
        used |= {
            h for name in ("text", "author", "location", "place") for h in fields.get(name, ())
        }
        first = islice((rows for rows in stream_cells(judgement) if rows.cells.height), 1)
        private = private_columns(profile_columns(first).values(), used)
        self._private |= private
        consent = source.consent
        if consent is None:
            asking = [h for h in judgement.headers if h not in used and asks_consent(h)]
            column = named_column(asking, judgement.path)
            consent = Consent(column=column) if column else None
        asked = []
        if isinstance(consent, Consent):
            asked = [require_column(judgement.headers, consent.column, judgement.path)]
            self._consent[asked[0]] = consent
        if isinstance(source.minors, dict):
            asked += [require_column(judgement.headers, h, judgement.path) for h in source.minors]
        return [*private, *asked, *age_headers(judgement.headers, {})]

    def permitted(self, stream: Iterable[Rows]) -> Iterator[Rows]:
        source_log, source = self._source_log, self._source_log.source
        for rows in stream:
            posts = rows.cells
            cells = {c.name.removeprefix(EXTRA): c for c in posts if c.name.startswith(EXTRA)}
            source_log.private.add(cells, self._private)
            source_log.private.add_writers(posts)
            if source.consent is None and posts["platform"].is_in(PRIVATE_PLATFORMS).any():
                source_log.lack_consent()
            if cells and posts.height:
                rows = rows.filter(self._may_go_on(Rows(pl.DataFrame(cells), rows.lines), posts))
            further = {FURTHER + h: pl.col(EXTRA + h) for h in self._used if h in cells}
            unwanted = (EXTRA + h for h in self._private if h not in self._used)
            posts = rows.cells.with_columns(**further).drop(unwanted, strict=False)
            yield replace(rows, cells=posts)

    def _may_go_on(self, rows: Rows, posts: pl.DataFrame) -> pl.Series:
        source_log, file = self._source_log, posts["file"][0]
        log = next((log for log in source_log.logs if log.place == file), FileLog(Path(str(file))))
        kept = ~held_back(source_log.source, rows, posts["created_at"], log)
        for header, consent in self._consent.items():
            if header in rows.cells.columns:
                agreed = who_agreed(rows, consent, log.path)
                log.remark(f"left out for lack of consent in {header}", rows.lines.filter(~agreed))
                kept &= agreed
        return kept
