"""The gate's comparison of a release with its sources. It trusts neither reader nor recipe."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from mavuno.io.private import PrivateIndex, Settled
from mavuno.recipe.sources import Source
from mavuno.release.draft import Draft
from mavuno.release.gate import GateCheck, by_record, refusals
from mavuno.release.summary import SharedSource
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import read_shard, scan
from mavuno.tasks import Task
from mavuno.text.column_headers import private_kind
from mavuno.text.column_values import LOG_LINE, content_of

_SAMPLE = 400
_FEWEST_VALUES = 3
_LOG_SHARE = 0.05  # people also paste a line of a chat now and then
_HOLDS = {
    "name": "people's names", "contact": "contact details", "place": "addresses",
    "time": "exact times", "note": "field notes", "profile": "personal details",
}  # fmt: skip


def check_sources(
    context: Context, draft: Draft, sources: Sequence[SharedSource], tasks: Sequence[Task]
) -> GateCheck:
    files = draft.data_files + draft.vote_files
    look = partial(_private_values_in, draft.private)
    found = context.executor.map(look, files, "Comparing with the sources", draft.is_small)
    with_text = {source.name for source in sources if source.share == "text"}
    misread = [
        (f"source {source.name}", problem)
        for source in context.recipe.sources
        if source.name in with_text
        for problem in (*_private_headers(source), *_misread_texts(context, source.name))
    ]
    misread += [
        (f"source {name}", f"{problem} in most texts")
        for name, problem in Settled.read(context.workspace.folder("curate")).misread.items()
        if name in with_text
    ]
    misread += [
        (f"task {task.name}", f"classes that are {_HOLDS[content]}")
        for task in tasks
        if not context.recipe.tasks[task.name].labels
        and len(task.labels) >= _FEWEST_VALUES
        and (content := content_of(dict.fromkeys(task.labels, 1))) in _HOLDS
    ]
    misread += [
        (f"column {header}", f"a released column of {_HOLDS[kind]}")
        for header in context.recipe.release.source_columns
        if (kind := private_kind(header))
    ]
    return GateCheck(
        "sources",
        "No file holds a name, contact, address or exact time from a private column of the "
        "sources, and the texts are not unparsed lines.",
        "check that the file was read as it should be (`mavuno init DIR --from FILE` shows each "
        "column's role) and that the recipe names the right columns, keep curate.redact on",
        pl.concat([by_record(draft, pl.concat(found)), refusals(misread)]),
    )


def _private_values_in(index: PrivateIndex, file: Path) -> pl.DataFrame:
    found = [pl.DataFrame(schema={"id": pl.String, "problem": pl.String})]
    if not index.columns:
        return found[0]
    rows = read_shard(file)
    for column in rows.drop("id").select(pl.col(pl.String)):
        # A pseudonym's run of digits is no telephone number.
        values = column.filter(~column.str.contains("^[0-9a-f]{24}$")).unique()
        hits = index.find(values)
        problem = pl.col("problem") + f" in {column.name}"
        hits = hits.select(problem, found=values.gather(hits["position"]))
        held = rows.select("id", found=column).join(hits, on="found")
        found.append(held.select("id", "problem"))
    return pl.concat(found)


def _private_headers(source: Source) -> Iterator[str]:
    questions = source.survey.questions.values() if source.survey else []
    for said in (*((q.column, q.prompt) for q in questions), (source.columns.get("text") or "",)):
        if kind := private_kind(*said):
            yield f"texts from {said[0][:40]!r}, a column of {_HOLDS[kind]}"


def _misread_texts(context: Context, source: str) -> Iterator[str]:
    """The texts as they were read, since redaction hides what they were."""
    records = scan(context.workspace.folder("collect") / "records").filter(source=source)
    counts = records.select(pl.len(), logged=pl.col("text").str.contains(LOG_LINE).sum())
    total, logged = counts.collect(engine="streaming").row(0)
    if logged and logged >= max(_LOG_SHARE * total, min(total, 2)):
        yield "texts that look like unparsed lines of a chat, a log or a table"
    step = total // (10 * _SAMPLE) + 1
    sample = records.filter(pl.col("row").hash() % step == 0).select("question", "text").collect()
    for _, texts in sample.drop_nulls("text").group_by("question", maintain_order=True):
        values = texts["text"].unique().sort()
        values = values.gather_every(len(values) // _SAMPLE + 1)
        content = content_of(dict.fromkeys(values, 1))
        if len(values) >= _FEWEST_VALUES and content in _HOLDS:
            yield f"texts that are {_HOLDS[content]}"
