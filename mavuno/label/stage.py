"""The label stage: merge the votes at hand, split, ask the LLMs, and merge again."""

from collections.abc import Mapping

import polars as pl

from mavuno.label import findings, report
from mavuno.label.asking import Asked, Asker
from mavuno.label.corpus import Corpus
from mavuno.label.evidence import Evidence
from mavuno.label.sides import seeded_sides, with_sides
from mavuno.label.splits import REASONS, place, with_folds
from mavuno.llm.cache import opened
from mavuno.recipe.label import LabelSettings
from mavuno.runtime import schemas, tables
from mavuno.runtime.stage import Context
from mavuno.summaries.label import LabelSummary
from mavuno.votes.dealt import read_dealt
from mavuno.votes.merge import RULING, merge_task
from mavuno.votes.values import Scheme, check_votes, schemes_of


def run(context: Context) -> LabelSummary:
    recipe, settings = context.recipe, context.recipe.label
    curated = context.workspace.folder("curate")
    corpus = Corpus.load(curated / "records")
    typed = tables.scan(curated / "votes").collect().join(corpus.rows, on="id", how="semi")
    schemes = schemes_of(typed, recipe.tasks)
    votes, invalid = check_votes(typed, schemes)
    mistakes = findings.invalid_votes(invalid.filter(pl.col("kind") != "llm"), schemes)
    if mistakes:
        stops = findings.about_invalid(mistakes)
        return LabelSummary(headline="some votes are not valid", findings=stops, invalid=mistakes)

    dealt = read_dealt(context.vault)
    votes = _with_rulings(votes, dealt, settings)
    scopes = {name: corpus.scope(name, task, votes) for name, task in recipe.tasks.items()}
    labels = _merged(votes, schemes, settings)
    own = _without_batches(votes, dealt)
    basis = labels if own.height == votes.height else _merged(own, schemes, settings)
    with opened(context.vault, create=context.may_spend and bool(settings.llms)) as cache:
        seeded = seeded_sides(corpus, basis, schemes, settings)
        rows = with_sides(corpus, seeded, context.vault.ledger(), dealt, cache.pinned_ids())
        asker = Asker(
            corpus, rows, labels, scopes, schemes, cache, settings.seed, context.may_spend
        )
        asked = [asker.ask(llm) for llm in settings.llms]
    abstentions = [invalid.with_columns(value=pl.lit(None, pl.String))]
    cast = pl.concat([votes, *abstentions, *(each.votes for each in asked)])
    if any(each.use.answers for each in asked):
        votes = cast.drop_nulls("value")
        labels = _merged(votes, schemes, settings)

    rows, kept = place(rows, labels, corpus)
    rows = with_folds(rows, kept, corpus, schemes, settings)
    _write(context, rows, labels, kept, votes)
    evidence = Evidence(context, corpus, rows, cast, labels, dealt, scopes)
    return _summary(evidence, kept, schemes, asked)


def _with_rulings(
    votes: pl.DataFrame, dealt: pl.DataFrame, settings: LabelSettings
) -> pl.DataFrame:
    """Mark the votes of adjudicators, and of anyone who was dealt the row to settle it."""
    key = pl.struct("id", "task", "annotator")
    to_settle = dealt.filter(pl.col("pick") == "disagreements").select(key).to_series()
    rules = pl.col("annotator").is_in(settings.adjudicators) | key.is_in(to_settle.implode())
    kind = pl.when(rules, pl.col("kind").is_in(["human", "unstated"])).then(pl.lit(RULING))
    return votes.with_columns(kind=kind.otherwise("kind"))


def _without_batches(votes: pl.DataFrame, dealt: pl.DataFrame) -> pl.DataFrame:
    keys = ["id", "task"]
    from_people = pl.col("kind").is_in(["human", RULING])
    new = dealt.filter(pl.col("pick") != "disagreements").select(pl.struct(keys)).to_series()
    settled = dealt.filter(pl.col("pick") == "disagreements").select(pl.struct(keys)).to_series()
    return votes.filter(
        ~(from_people & pl.struct(keys).is_in(new.implode())),
        ~((pl.col("kind") == RULING) & pl.struct(keys).is_in(settled.implode())),
    )


def _merged(
    votes: pl.DataFrame, schemes: Mapping[str, Scheme], settings: LabelSettings
) -> pl.DataFrame:
    merged = [
        merge_task(votes.filter(pl.col("task") == name), scheme, settings.merge).with_columns(
            task=pl.lit(name)
        )
        for name, scheme in schemes.items()
    ]
    return pl.concat(tables.conform(frame, schemas.LABELS) for frame in [pl.DataFrame(), *merged])


def _write(
    context: Context,
    rows: pl.DataFrame,
    labels: pl.DataFrame,
    kept: pl.DataFrame,
    votes: pl.DataFrame,
) -> None:
    withheld = rows.drop_nulls("reason")
    decisions = withheld.select(
        "row",
        "id",
        step=pl.lit("split"),
        action=pl.lit("removed"),
        reason=pl.Series(REASONS).gather(withheld["reason"]),
    )
    as_cast = votes.with_columns(pl.col("kind").replace(RULING, "human")).sort(pl.all())
    for name, frame, schema in (
        ("splits", rows, schemas.SPLITS),
        ("labels", kept, schemas.LABELS),
        ("merged", labels, schemas.LABELS),  # with ties and unused labels, for `annotate`
        ("votes", as_cast, schemas.VOTES),
        ("decisions", decisions, schemas.DECISIONS),
    ):
        slices = frame.iter_slices(context.shard_rows)
        tables.write_table(slices, context.out / name, schema, context.shard_rows)


def _summary(
    evidence: Evidence, kept: pl.DataFrame, schemes: Mapping[str, Scheme], asked: list[Asked]
) -> LabelSummary:
    recipe = evidence.context.recipe
    splits = report.split_report(evidence.rows, evidence.corpus)
    summary = LabelSummary(
        headline=", ".join(f"{count:,} {split}" for split, count in splits.rows.items()),
        tasks=[report.task_spec(scheme, evidence.labels, kept) for scheme in schemes.values()],
        merge=recipe.label.merge,
        epsilon=recipe.label.epsilon,
        reports=[report.task_report(scheme, kept, evidence) for scheme in schemes.values()],
        splits=splits,
        llms=[each.use for each in asked],
        can_buy_more=any(each.can_buy_more for each in asked),
    )
    summary.findings = [
        *(finding for each in asked for finding in each.findings),
        *findings.about_labels(summary, recipe, evidence.votes),
        *findings.about_splits(summary, recipe.label),
    ]
    return summary
