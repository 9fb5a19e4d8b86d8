"""The roles of the columns of a dump, a chat or a table of texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from mavuno.collect.init.label_roles import add_tasks
from mavuno.collect.init.proposal import Answer, Choice, Proposal, key_for
from mavuno.collect.init.survey_roles import ask_for_minors, demographics
from mavuno.collect.named_splits import named_split
from mavuno.collect.permissions import is_known_split
from mavuno.collect.profiles import profile_columns
from mavuno.errors import InputError
from mavuno.io.files.dates import DateReader
from mavuno.io.files.judge import Judgement, ReadOptions, judge, stream_cells
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import stream_files
from mavuno.io.files.rows import Rows, line_series
from mavuno.io.platforms import PLATFORMS
from mavuno.io.platforms.table import X_DUMP
from mavuno.text.redaction.brands import brand_handles

_ROLES = {
    "text": "the text", "split": "the official split", "id": "the id", "url": "private: the link",
    "author": "private: the author", "author_id": "private: the author's id",
    "created_at": "private: the time", "location": "private: the author's place",
}  # fmt: skip
_MOST_TEXTS = 50_000  # enough to show the brands that a corpus is about
_MOST_SPLITS = 10


def _cells(judgements: Sequence[Judgement]) -> Iterator[Rows]:
    return (rows for judgement in judgements for rows in stream_cells(judgement))


def _text_column(proposal: Proposal, path: Path) -> str | Choice:
    """The one column of sentences. Among several, or with none, the maintainer chooses."""
    sentences = [p.header for p in proposal.free if p.content == "sentences"]
    if len(sentences) == 1:
        return sentences[0]
    wordy = sentences or [p.header for p in proposal.free if p.content in ("words", "choices")]
    if not wordy:
        raise InputError(f"{path} has no column of text. Check that it is the right file.")
    question = f"Which column of {path.name} is the text?"
    return Choice(question, {header: header for header in wordy}, Answer.NEEDED)


def _date_order(proposal: Proposal, judgement: Judgement) -> dict[str, Choice]:
    for header in judgement.fields.get("created_at", ()):
        values = proposal.profiles[header].values
        try:
            DateReader(judgement.path).read(values, line_series(range(len(values))))
        except InputError:
            options = {"1 February": "day-first", "2 January": "month-first"}
            return {"dates": Choice(f"In {header!r}, what is 01/02?", options, "day-first")}
    return {}


def _describe_posts(proposal: Proposal, files: Sequence[Path], reading: ReadOptions) -> None:
    """What the posts themselves show: their platform, ids, splits and brands."""
    logs, texts = FileLog.of_files(files), []
    platforms: Counter[str] = Counter()
    splits: set[str] = set()
    without_id = 0
    for rows in stream_files(logs, reading):
        posts = rows.cells
        texts += [posts["text", "author"]] * (proposal.rows < _MOST_TEXTS)
        proposal.rows += posts.height
        platforms.update(dict(posts["platform"].drop_nulls().value_counts().iter_rows()))
        splits.update(posts["official_split"].drop_nulls().unique().head(_MOST_SPLITS + 1))
        without_id += posts["platform_id"].null_count()
    proposal.remarks += [message for log in logs for message in log.messages()]
    proposal.has_splits = bool(splits)
    proposal.source |= _further_splits(sorted(s for s in splits if not is_known_split(s)))
    if not platforms:
        return
    platform = PLATFORMS[platforms.most_common(1)[0][0]]
    proposal.kind = f"{platform.noun} from {platform.title}"
    if any(PLATFORMS[name].share == "ids" for name in platforms):
        proposal.source["share"] = "ids" if without_id <= proposal.rows / 2 else _SHARE_TEXT
    if any(PLATFORMS[name].private for name in platforms):
        proposal.source |= {"name": platform.name, "consent": _CHAT_CONSENT}
    else:
        proposal.brands = brand_handles(*pl.concat(texts).get_columns())


_SHARE_TEXT = Choice(
    "These posts are from X, whose terms allow sharing ids only, but they have no ids. "
    "What should go out?",
    {
        "The redacted text, which I have the right to publish": "text",
        "Ids, which I will add": "ids",
    },
)
_CHAT_CONSENT = Choice(
    "These are private messages. Did their writers agree to their release?",
    {"Yes": "elsewhere", "Not yet, so release nothing": Answer.LEAVE_OUT},
    "elsewhere",
)


def _further_splits(unknown: list[str]) -> dict[str, Any]:
    """An unknown split is held out, which can leak nothing into training."""
    if len(unknown) > _MOST_SPLITS:
        return {}
    names = {
        value: key_for(f"split {value}" * value[0].isdigit() or value, ()) for value in unknown
    }
    listed = list(names) if all(value == name for value, name in names.items()) else names
    return {"splits": listed} if names else {}


def _keep_named_splits(proposal: Proposal, files: Sequence[Path]) -> None:
    """Read as one source, the rows of test.csv would be shuffled in with those of train.csv."""
    named = {file: named_split(file) for file in files}
    if not proposal.has_splits and len(splits := sorted(set(filter(None, named.values())))) > 1:
        proposal.split_files = named
        proposal.remarks.append(f"The files' names give the official splits: {', '.join(splits)}.")


def propose_posts(files: Sequence[Path], text: str | None, encoding: str | None) -> Proposal:
    reading = ReadOptions({"text": text} if text else {}, encoding=encoding)
    judgements = [judge(file, reading) for file in files]
    first, proposal = judgements[0], Proposal(profile_columns(_cells(judgements)))
    for judgement in judgements:
        for name, headers in judgement.fields.items():
            role = _ROLES.get(name, f"private: the {name.replace('_', ' ')}")
            proposal.used |= dict.fromkeys(headers, role)
    chosen = text if "text" in first.fields else _text_column(proposal, files[0])
    if chosen:
        proposal.source["columns"] = {"text": chosen}
        options = list(chosen.options) if isinstance(chosen, Choice) else [chosen]
        role = "your choice: the text, or private" if isinstance(chosen, Choice) else _ROLES["text"]
        proposal.used |= dict.fromkeys(options, role)
        reading = replace(reading, columns={"text": options[0]})
    proposal.source |= _date_order(proposal, first)
    _describe_posts(
        proposal, files, replace(reading, dates="day-first" if "dates" in proposal.source else None)
    )
    _keep_named_splits(proposal, files)
    is_plain = not first.declared and proposal.kind == Proposal.kind
    if is_plain and (attributes := demographics([p.header for p in proposal.free], {})):
        proposal.source["attributes"] = attributes
        proposal.used |= {header: f"the demographic {name}" for name, header in attributes.items()}
    if first.declared is not X_DUMP and (head := next(_cells([first]), None)):
        ask_for_minors(proposal, head)
    proposal.tasks = dict(first.tasks)
    proposal.used |= dict.fromkeys(first.vote_headers, "votes" if first.tasks else "private: spans")

    def by_split(headers: Sequence[str]) -> pl.DataFrame:
        split = next(iter(first.fields.get("split", ())), None)
        found = [
            rows.cells.select(value=h, official_split=split or pl.lit(None, pl.String)).unique()
            for rows in _cells(judgements)
            for h in headers
            if h in rows.cells.columns
        ]
        return pl.concat(found).drop_nulls("value").unique()

    add_tasks(proposal, by_split, is_plain=is_plain)
    return proposal
