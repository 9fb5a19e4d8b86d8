"""What the card says of the released rows: a few of them, and whom they come from."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from mavuno.io.platforms import PLATFORMS, PRIVATE_PLATFORMS, Platform
from mavuno.release.draft import Draft
from mavuno.release.respondents import demographic_columns
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import read_shard, scan
from mavuno.tasks import Task
from mavuno.text.abuse import ABUSIVE
from mavuno.text.mentions import may_name

_EXAMPLE_LETTERS = (40, 130)
_MOST_CANDIDATES = 5_000
_FEWEST_USES = 3
_MOST_PLACEHOLDERS = 2
_MOST_VALUES, _SMALLEST_SHARE = 6, 0.015
# A number, a path, a handle or what may be someone's name has no place on a front page.
_UNQUOTABLE = r"[0-9]{4}|[/\\@]|\p{Lu}\w+ \p{Lu}\w+"


@dataclass(frozen=True)
class Example:
    text: str
    labels: dict[str, str]  # by task


@dataclass(frozen=True)
class CardFacts:
    people: int | None  # None unless every row has an author
    answers: int  # the rows from surveys
    platforms: list[Platform]
    months: tuple[str, str] | None
    abusive_share: float
    sample: dict[str, list[tuple[str, float]]]  # each attribute's commonest values, with shares
    examples: list[Example]


def card_facts(context: Context, draft: Draft, tasks: list[Task], examples: int) -> CardFacts:
    records = scan(context.workspace.folder("curate") / "records")
    rows = records.join(draft.keys().select("row"), on="row", how="semi")
    whole = rows.select(
        people=pl.when(~pl.col("author").has_nulls()).then(pl.col("author").n_unique()),
        answers=(pl.col("kind") == "survey").sum(),
        first=pl.col("created_at").min().dt.strftime("%B %Y"),
        last=pl.col("created_at").max().dt.strftime("%B %Y"),
        abusive=pl.col("clean_text").str.contains(ABUSIVE).mean(),
    )
    people, answers, first, last, abusive = whole.collect(engine="streaming").row(0)
    platforms = rows.select(pl.col("platform").drop_nulls().unique().sort()).collect().to_series()
    return CardFacts(
        people=people,
        answers=answers,
        platforms=[PLATFORMS[name] for name in platforms],
        months=first and (first, last),
        abusive_share=abusive or 0,
        sample=_sample(draft, rows, context.recipe.evaluate.min_group),
        examples=_examples(context, draft, tasks, examples),
    )


def _sample(draft: Draft, rows: pl.LazyFrame, min_group: int) -> dict[str, list[tuple[str, float]]]:
    """Respondents are described by the released demographics, and by nothing finer."""
    rows = rows.with_columns(person=pl.coalesce("author", "id"))
    columns = {
        "Language (of rows)": rows.select("person", value="language_group"),
        "County (of posts)": rows.filter(pl.col("kind") != "survey").select(
            "person", value="county"
        ),
    }
    found = {title: _commonest(values, min_group) for title, values in columns.items()}
    if (anonymity := draft.anonymity) and anonymity.people >= anonymity.k:
        people = draft.written().drop_nulls("respondent").unique("respondent")
        for attribute, name in demographic_columns(draft.outputs).items():
            title = f"{attribute.capitalize()} (of people)"
            found[title] = _commonest(people.select(person="respondent", value=name), anonymity.k)
    return {title: shares for title, shares in found.items() if shares}


def _commonest(values: pl.LazyFrame, min_group: int) -> list[tuple[str, float]]:
    counts = values.group_by("value").agg(share=pl.len(), people=pl.col("person").n_unique())
    shares = counts.collect(engine="streaming").with_columns(pl.col("share") / pl.sum("share"))
    large = shares.drop_nulls("value").filter(
        pl.col("people") >= min_group, pl.col("share") >= _SMALLEST_SHARE
    )
    named = large.sort("share", "value", descending=True).head(_MOST_VALUES).drop("people").rows()
    rest = 1 - sum(share for _, share in named)
    return named + [("other or blank", rest)] * (bool(named) and rest >= 0.005)


def _examples(context: Context, draft: Draft, tasks: list[Task], most: int) -> list[Example]:
    """Short rows from outside the held-out splits, with labels as unlike as can be had."""
    files = [*draft.files.get("train", []), *draft.files.get("unlabelled", [])]
    if not (most and files) or "text" not in (rows := read_shard(files[0])).columns:
        return []
    rows = _plainest_first(rows.head(_MOST_CANDIDATES))
    rows = rows.filter(
        pl.col("text").str.len_chars().is_between(*_EXAMPLE_LETTERS),
        pl.col("text").str.count_matches("@user|<[a-z]+>") <= _MOST_PLACEHOLDERS,
    )
    rows = _quotable(context, draft, rows)
    tasks = [task for task in tasks if task.name in rows.columns]
    found: list[tuple[bool, int, Example]] = []
    seen: Counter[object] = Counter()
    for row in rows.iter_rows(named=True):
        labels = {t.name: _labels(t, row[t.name]) for t in tasks if row[t.name] is not None}
        if not any(set(labels.get(t.name, [])) & set(t.harmful_labels) for t in tasks):
            shown = {name: ", ".join(own) or "none" for name, own in labels.items()}
            first = next((t for t in tasks if t.name in labels), None)
            kind = first and (first.name, first.type != "continuous" and shown[first.name])
            seen[kind] += 1
            found.append((not labels, seen[kind], Example(row["text"], shown)))
    return [example for *_, example in sorted(found, key=lambda own: own[:2])[:most]]


def _plainest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """A word that few other texts have may be a name that redaction missed."""
    words = pl.col("text").str.to_lowercase().str.extract_all(r"\w+").list.unique()
    each = rows.select("id", word=words).explode("word")
    rare = each.filter(pl.len().over("word") < _FEWEST_USES).group_by("id").len("rare words")
    has_handles = pl.col("text").str.contains("@")
    return rows.join(rare, on="id", how="left").sort("rare words", has_handles, "id")


def _labels(task: Task, value: float | list[int]) -> list[str]:
    if task.type == "continuous":
        return [f"{value:.2f}"]
    return [task.labels[int(index)] for index in (value if isinstance(value, list) else [value])]


def _quotable(context: Context, draft: Draft, rows: pl.DataFrame) -> pl.DataFrame:
    """None that is abusive, flagged, from a private chat, or names a group or an annotator."""
    folder = context.workspace.folder
    private = scan(folder("curate") / "records").filter(pl.col("platform").is_in(PRIVATE_PLATFORMS))
    flagged = scan(folder("curate") / "decisions").filter(action="flagged")
    barred = draft.keys().join(pl.concat([t.select("row") for t in (private, flagged)]), on="row")
    voters = scan(folder("label") / "votes").filter(kind="human").select("annotator").unique()
    names = [name for name in voters.collect().to_series().drop_nulls() if len(name) > 2]
    text = pl.col("text")
    return (
        rows.filter(
            ~may_name(text),
            ~text.str.contains(ABUSIVE),
            ~text.str.replace_all("@user", "").str.contains(_UNQUOTABLE),
        )
        .filter(~text.str.contains_any(names) if names else True)
        .join(barred.select(id="released id").collect(), on="id", how="anti", maintain_order="left")
    )
