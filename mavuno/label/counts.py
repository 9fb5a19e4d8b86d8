"""Counts of labels and splits, for the summary."""

from collections.abc import Iterator

import polars as pl

from mavuno.label.assignment import truths
from mavuno.label.corpus import SPLITS, Corpus
from mavuno.label.evidence import LabelQuality
from mavuno.label.summary import Annotator, PickYield, SplitReport, TaskReport
from mavuno.runtime.schemas import ATTRIBUTE, with_prefix
from mavuno.tasks import Task, is_coded
from mavuno.votes.annotators import public_names
from mavuno.votes.merge import RULING, TIE

_OVERSIZED_SHARE = 0.05
_OVERSIZED_ROWS = 20
_MOST_LISTED = 10
_MOST_ANNOTATORS = 100


def _counts(values: pl.Series) -> dict[str, int]:
    return dict(values.drop_nulls().rename("value").value_counts().sort("value").iter_rows())


def with_truth(task: Task, labels: pl.DataFrame, kept: pl.DataFrame) -> Task:
    """The task with the origin of its test labels, and a score's median."""
    truth, median = truths(labels).get(task.name, "unstated"), None
    if task.type == "continuous":
        median = kept.filter(task=task.name, origin=truth)["value"].cast(pl.Float64).median()
    return task.settled(task.name, truth=truth, median=median)


def task_report(
    task: Task, kept: pl.DataFrame, evidence: LabelQuality, assigned: pl.DataFrame
) -> TaskReport:
    merged = evidence.labels.filter(task=task.name)
    placed = evidence.rows.select("id", "split", "group_split", "claim")
    own = kept.filter(task=task.name).join(placed, on="id")
    by_split = {split: part for split in SPLITS if (part := own.filter(split=split)).height}
    ties = merged.filter(method=TIE).join(placed, on="id")
    # A row that is withheld for its claim to another split is not waiting for a ruling.
    ties = ties.filter(pl.col("origin") != "llm", group_split=pl.coalesce("claim", "group_split"))
    test_ties = ties.filter(group_split="test")
    classes = {
        split: _counts(task.classes(part["value"]).explode())
        for split, part in by_split.items()
        if task.type != "continuous"
    }
    uncoded = {
        label: count
        for label in task.labels
        if (count := int((~is_coded(merged["codebook"], label)).sum()))
    }
    annotators = _annotators(task, evidence)
    return TaskReport(
        name=task.name,
        annotators=[Annotator(**row) for row in annotators.head(_MOST_ANNOTATORS).to_dicts()],
        annotator_count=annotators.height,
        origins={split: _counts(part["origin"]) for split, part in by_split.items()},
        classes=classes,
        methods=_counts(own["method"]),
        open_ties=ties.height,
        test_ties=test_ties.height,
        test_tie_share=test_ties.height
        / max(1, test_ties.height + own.filter(split="test").height),
        rare_classes=[
            label
            for label in task.labels
            if label not in uncoded and any(label not in held for held in classes.values())
        ],
        agreement=evidence.among_annotators(task),
        llms=evidence.of_llms(task),
        among_llms=evidence.among_llms(task),
        uncoded=uncoded,
        picks=list(_picks(task, merged, assigned)),
    )


def _picks(task: Task, labels: pl.DataFrame, assigned: pl.DataFrame) -> Iterator[PickYield]:
    if task.type == "continuous":
        return
    rows = assigned.filter(pl.col("control").any().over("batch"), task=task.name)
    done = labels.filter(origin="human").drop_nulls("value")
    rows = rows.unique(["batch", "id"]).join(done.select("id", "value"), on="id").sort("batch")
    for own in rows.partition_by("batch"):
        picked, control = (own.filter(control=flag)["value"] for flag in (False, True))
        yield PickYield(
            batch=own["batch"][0],
            pick=own["pick"][0],
            picked=_counts(task.classes(picked).explode()),
            picked_rows=len(picked),
            control=_counts(task.classes(control).explode()),
            control_rows=len(control),
        )


def _annotators(task: Task, evidence: LabelQuality) -> pl.DataFrame:
    counted = (
        evidence.votes.filter(task=task.name)
        .group_by("annotator", pl.col("kind").replace(RULING, "human"))
        .agg(votes=pl.col("value").count(), abstentions=pl.col("value").null_count())
        .sort("votes", "annotator", "kind", descending=[True, False, False])
    )
    names = public_names(evidence.context.vault, counted)
    return counted.with_columns(public_name=names).rename({"annotator": "name"})


def split_report(rows: pl.DataFrame, corpus: Corpus) -> SplitReport:
    sizes = rows["group"].unique_counts()
    oversized = sizes.filter(sizes > max(_OVERSIZED_ROWS, _OVERSIZED_SHARE * rows.height))
    placed = rows.filter(pl.col("split").is_in(SPLITS)).select("id", "split")
    keys = ["author", "duplicate_group", "text_hash"]
    checked = corpus.details(placed["id"], *keys).join(placed, on="id")
    return SplitReport(
        shared_authors=_in_two_splits(checked, pl.col("author")),
        shared_texts=max(_in_two_splits(checked, pl.col(key)) for key in keys[1:]),
        rows=_counts(rows["split"]),
        reserved=_counts(rows.filter(split="unlabelled")["reserved"]),
        withheld=_counts(rows["reason"]),
        pool=int(rows["in_pool"].sum()),
        official=rows["official"].count() > 0,
        folds=rows["fold"].drop_nulls().n_unique(),
        rows_with_author=corpus.records.select(pl.col("author").count()).collect().item(),
        oversized_groups=oversized.sort(descending=True).head(_MOST_LISTED).to_list(),
        attribute_gaps=_attribute_gaps(rows, corpus),
    )


def _in_two_splits(rows: pl.DataFrame, key: pl.Expr) -> int:
    pairs = rows.select("split", key=key).drop_nulls().unique()
    return pairs.filter(pl.col("key").is_duplicated())["key"].n_unique()


def _attribute_gaps(rows: pl.DataFrame, corpus: Corpus) -> dict[str, float]:
    attributes = with_prefix(corpus.records.collect_schema().names(), ATTRIBUTE)
    compared = rows.filter(pl.col("split").is_in(["train", "test"])).select("id", "split")
    if not attributes or compared["split"].n_unique() < 2:
        return {}
    described = corpus.details(compared["id"], *attributes).join(compared, on="id")
    sign = pl.when(split="train").then(1).otherwise(-1)
    signed = described.with_columns(share=sign / pl.len().over("split"))
    return {
        column.removeprefix(ATTRIBUTE): round(
            signed.group_by(column).agg(pl.sum("share")).select(pl.col("share").abs().max()).item(),
            6,
        )
        for column in attributes
    }
