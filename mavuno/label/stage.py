"""The label stage: merge the votes at hand, split, ask the LLMs, and merge again."""

from collections.abc import Mapping

import polars as pl

from mavuno.io.llm.cache import opened
from mavuno.label import counts, findings
from mavuno.label.asking import Asked, Asker
from mavuno.label.assignment import PEOPLE, seeded_splits, with_group_splits
from mavuno.label.coding import coded_rows, drawn_at_random
from mavuno.label.corpus import Corpus
from mavuno.label.evidence import LabelQuality
from mavuno.label.splits import place, with_folds
from mavuno.label.summary import LabelSummary
from mavuno.recipe.label import LabelSettings
from mavuno.runtime import schemas, tables
from mavuno.runtime.listings import write_listing
from mavuno.runtime.stage import Context
from mavuno.tasks import Task
from mavuno.text.cells import SKIPPED
from mavuno.votes.annotators import PERSON
from mavuno.votes.assignments import RULING_PICKS, read_assignments
from mavuno.votes.codebooks import known_codebooks, with_codebooks
from mavuno.votes.merge import RULING, fullest, merge_task
from mavuno.votes.merged_themes import check_merges
from mavuno.votes.values import check_votes, settled_tasks, with_todays_codebooks


def run(context: Context) -> LabelSummary:
    recipe, settings = context.recipe, context.recipe.label
    curated = context.workspace.folder("curate")
    corpus = Corpus.load(curated / "records")
    typed = tables.scan(curated / "votes").collect().join(corpus.rows, on="id", how="semi")
    typed = typed.with_columns(pl.col("annotator").first().over(PERSON))
    tasks = settled_tasks(typed, recipe.tasks)
    invalid = check_votes(typed, tasks)[1]
    if mistakes := findings.invalid_votes(invalid.filter(pl.col("kind") != "llm"), tasks):
        stops = findings.about_invalid(mistakes)
        return LabelSummary(headline="some votes are not valid", findings=stops, invalid=mistakes)

    assigned = read_assignments(context.vault)
    votes = _with_rulings(_valid_votes(context, typed, tasks, assigned), assigned, settings)
    scopes = {name: corpus.scope(name, task, votes) for name, task in recipe.tasks.items()}
    labels = _merged(votes, tasks, settings)
    seeded = seeded_splits(
        corpus, _basis(votes, labels, assigned, tasks, settings), tasks, settings
    )
    with opened(context.vault, create=context.may_spend and bool(settings.llms)) as cache:
        rows = with_group_splits(
            corpus, seeded, context.vault.ledger(), assigned, cache.pinned_ids()
        )
        labels = _with_training_apart(labels, votes, rows, tasks, settings)
        asker = Asker(context, corpus, rows, labels, scopes, tasks, cache)
        asked = [asker.ask(llm) for llm in settings.llms]
    abstentions = pl.concat([invalid, typed.filter(value=SKIPPED)]).drop("value")
    cast = pl.concat([votes, abstentions, *(each.votes for each in asked)], how="diagonal")
    if deciding := [each.votes for each in asked if each.use.answers and not each.use.trial]:
        bought = _where_asked(pl.concat(deciding), rows, labels)
        votes = pl.concat([votes, bought], how="diagonal").drop_nulls("value")
        labels = _with_training_apart(_merged(votes, tasks, settings), votes, rows, tasks, settings)

    rows, kept = place(rows, labels, corpus)
    rows = with_folds(rows, kept, corpus, tasks, settings)
    _write(context, rows, labels, kept, votes)
    coding = coded_rows(
        votes, labels, drawn_at_random(assigned, rows, settings.seed), tasks, settings.merge
    )
    tables.write_table(coding, context.out / "coding", schemas.CODING, context.shard_rows)
    return _summary(LabelQuality(context, corpus, rows, cast, labels), kept, tasks, asked, assigned)


def _where_asked(votes: pl.DataFrame, rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """A reserved row that repeats a training text shares its answer, but is no test row."""
    reserved = rows.filter(pl.col("group_split") != "train")
    unasked = votes.join(reserved, "id", "semi").join(labels, ["id", "task"], "anti")
    return votes.join(unasked, ["id", "task"], "anti", maintain_order="left")


def _valid_votes(
    context: Context, typed: pl.DataFrame, tasks: Mapping[str, Task], assigned: pl.DataFrame
) -> pl.DataFrame:
    known = known_codebooks(typed, assigned, context.recipe, context.vault)
    check_merges(known, tasks, context.vault)
    # Once labels are merged, a vote and its recoding may cover the same ones. The recoding counts.
    offered = typed.filter(pl.col("value") != SKIPPED).drop_nulls("codebook")
    offered = offered.with_columns(today=with_todays_codebooks(offered, tasks, known)["codebook"])
    recoded = fullest(offered, "id", "task", PERSON, "kind", "today")
    stated, bare = (
        check_votes(own, tasks, known)[0]
        for own in (recoded, typed.filter(pl.col("codebook").is_null()))
    )
    dated = with_codebooks(bare, tasks, assigned, known, context.recipe, context.vault)
    return pl.concat([stated, dated], how="diagonal")


def _with_rulings(
    votes: pl.DataFrame, assigned: pl.DataFrame, settings: LabelSettings
) -> pl.DataFrame:
    """Mark the votes of adjudicators, and of anyone who was assigned the row to settle it."""
    key = pl.struct("id", "task", PERSON)
    adjudicators = pl.DataFrame({"annotator": settings.adjudicators}, {"annotator": pl.String})
    to_settle = assigned.filter(pl.col("pick").is_in(RULING_PICKS)).select(key).to_series()
    named = adjudicators.select(PERSON).to_series()
    rules = PERSON.is_in(named.implode()) | key.is_in(to_settle.implode())
    kind = pl.when(rules, pl.col("kind").is_in(["human", "unstated"])).then(pl.lit(RULING))
    return votes.with_columns(kind=kind.otherwise("kind"))


def _basis(
    votes: pl.DataFrame,
    labels: pl.DataFrame,
    assigned: pl.DataFrame,
    tasks: Mapping[str, Task],
    settings: LabelSettings,
) -> pl.DataFrame:
    """The labels that the seeded split is stratified on: those that no batch brought in."""
    key, ruling = pl.struct("id", "task"), pl.col("kind") == RULING
    to_settle, to_recode = pl.col("pick").is_in(RULING_PICKS), pl.col("pick") == "uncoded"
    new, settled, recoded = (
        key.is_in(assigned.filter(chosen).select(key.implode()).to_series())
        for chosen in (~to_settle & ~to_recode, to_settle, to_recode)
    )
    by_hand = ruling | (pl.col("kind") == "human")
    brought_in = by_hand & (new | (recoded & pl.col("codebook").is_null()))
    own = votes.filter(~brought_in, ~(ruling & settled))
    if own.height == votes.height:
        return labels
    basis = _merged(own, tasks, settings)
    # Once batches supply the only human labels, holding out a share of the others wastes them.
    superseded = labels["origin"].is_in(PEOPLE).any() and not basis["origin"].is_in(PEOPLE).any()
    return basis.clear() if superseded else basis


def _merged(
    votes: pl.DataFrame, tasks: Mapping[str, Task], settings: LabelSettings
) -> pl.DataFrame:
    merged = [pl.DataFrame()]
    for name, task in tasks.items():
        own = votes.filter(task=name)
        labels = merge_task(own, task, settings.merge).with_columns(task=pl.lit(name))
        # Settling the ties among labels of unstated origin does not make a human test set.
        if "unstated" in own["kind"] and "human" not in own["kind"]:
            labels = labels.with_columns(pl.col("origin").replace("human", "unstated"))
        merged.append(labels)
    return pl.concat(tables.conform(frame, schemas.LABELS) for frame in merged)


def _with_training_apart(
    labels: pl.DataFrame,
    votes: pl.DataFrame,
    rows: pl.DataFrame,
    tasks: Mapping[str, Task],
    settings: LabelSettings,
) -> pl.DataFrame:
    """Merge the training rows again from their own votes, so that no test label shapes theirs."""
    training = votes.join(rows.filter(group_split="train"), on="id", how="semi")
    if training.height in (0, votes.height):
        return labels
    apart = _merged(training, tasks, settings).drop("origin")
    return labels.update(apart, on=["id", "task"], include_nulls=True)


def _with_further_splits(context: Context, rows: pl.DataFrame) -> pl.DataFrame:
    """They were held out with the test set, and now take their own names."""
    records = tables.scan(context.workspace.folder("collect") / "records")
    if schemas.HELD_OUT not in records.collect_schema():
        return rows
    names = records.select("row", schemas.HELD_OUT).drop_nulls().collect()
    split = pl.col("split").cast(pl.String)
    named = pl.when(split == "test").then(schemas.HELD_OUT).fill_null(split)
    return rows.join(names, on="row", how="left", maintain_order="left").with_columns(split=named)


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
        reason="reason",
    )
    as_cast = votes.with_columns(pl.col("kind").replace(RULING, "human")).sort(pl.all())
    for name, frame, schema in (
        ("splits", _with_further_splits(context, rows), schemas.SPLITS),
        ("labels", kept, schemas.LABELS),
        ("merged", labels, schemas.LABELS),  # with ties and unused labels, for `annotate`
        ("votes", as_cast, schemas.VOTES),
        ("decisions", decisions, schemas.DECISIONS),
    ):
        slices = frame.iter_slices(context.shard_rows)
        tables.write_table(slices, context.out / name, schema, context.shard_rows)


def _summary(
    evidence: LabelQuality,
    kept: pl.DataFrame,
    tasks: Mapping[str, Task],
    asked: list[Asked],
    assigned: pl.DataFrame,
) -> LabelSummary:
    recipe = evidence.context.recipe
    splits = counts.split_report(evidence.rows, evidence.corpus)
    summary = LabelSummary(
        headline=", ".join(f"{count:,} {split}" for split, count in splits.rows.items()),
        tasks=[counts.with_truth(task, evidence.labels, kept) for task in tasks.values()],
        merge=recipe.label.merge,
        epsilon=recipe.label.epsilon,
        reports=[counts.task_report(task, kept, evidence, assigned) for task in tasks.values()],
        splits=splits,
        llms=[each.use for each in asked],
        notes=_notes(evidence),
        synthetic=_with_stand_ins(evidence),
        can_buy_more=any(each.can_buy_more for each in asked),
    )
    summary.agreement = {
        task.name: report.agreement[0].alpha
        for task, report in zip(summary.tasks, summary.reports, strict=True)
        if report.agreement and task.type != "multi" and task.truth == "human"
    }
    summary.findings = [
        *(finding for each in asked for finding in each.findings),
        *findings.about_labels(summary, recipe, evidence.votes),
        *findings.about_batches(assigned, evidence.votes, evidence.rows, recipe),
        *findings.about_splits(summary, recipe.label),
    ]
    return summary


def _notes(evidence: LabelQuality) -> str | None:
    notes = evidence.votes.drop_nulls("note").select("id", "task", "annotator", "value", "note")
    return (
        write_listing(notes.sort(pl.all()), evidence.context.out, "notes") if notes.height else None
    )


def _with_stand_ins(evidence: LabelQuality) -> list[str]:
    """The synthetic sources that have labels."""
    labelled = evidence.rows.join(evidence.labels, on="id", how="semi")["source"].unique().to_list()
    return [s.name for s in evidence.context.recipe.sources if s.synthetic and s.name in labelled]
