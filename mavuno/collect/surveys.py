"""Turns a survey into records, votes and respondents."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from mavuno.collect.answers import as_flag, is_among, without_missing, without_refusals
from mavuno.collect.column_votes import as_votes, joined_votes, task_columns, votes_on
from mavuno.collect.exports import Export, read_export
from mavuno.collect.scales import Scored, cronbach_alpha, differs, ratings, score
from mavuno.collect.source_log import RecordBatch, SourceLog
from mavuno.collect.summary import DIFFERENCES_FILE, ScaleFacts, ScoreDifference, SurveyFacts
from mavuno.errors import InputError
from mavuno.io.files.ids import content_hashes, hashed_ids, occurrences
from mavuno.io.files.numbers import parse_numbers, without_code
from mavuno.recipe.sources_survey import ELSEWHERE, Survey
from mavuno.runtime.schemas import ATTRIBUTE, FURTHER, ITEM, SCALE, TAXONOMY, with_prefix
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn
from mavuno.tasks import Task

_ID_PARTS = ("author", "created_at", "question", "text")


@dataclass(frozen=True)
class Surveyed:
    batch: RecordBatch
    respondents: pl.DataFrame


def _authors(people: pl.DataFrame, survey: Survey, source: str) -> pl.Series:
    """PANEL/RESPONDENT. A person with no id is named by a hash of what they wrote."""
    # People who wrote the same are numbered by their other cells, and not by their rows.
    order = people.select(pl.arg_sort_by("written", "everything")).to_series()
    keys = content_hashes(people, source, ["written"])
    counts = occurrences(keys.gather(order)).gather(order.arg_sort())
    return f"{survey.panel or source}/" + people["respondent"].fill_null(hashed_ids(keys, counts))


def _records(
    people: pl.DataFrame, cells: pl.DataFrame, survey: Survey, source: str
) -> pl.DataFrame:
    """One row an answer; `response` is its row in `people`.

    Someone with an id and no answer has a row with no `question`, by which the vault knows them.
    """
    attributes = [
        without_code(without_refusals(people[name], survey.refusals))
        for name in with_prefix(people.columns, ATTRIBUTE)
    ]
    shared = people.with_columns(attributes).with_row_index("response")
    areas = [name for name in (ATTRIBUTE + "adm2", ATTRIBUTE + "adm1") if name in shared.columns]
    if areas:
        place = pl.concat_str(areas, separator=", ", ignore_nulls=True)
        shared = shared.with_columns(location=pl.when(place != "").then(place))
    answers = [
        shared.with_columns(
            *(as_flag(cells[c]).alias(TAXONOMY + flag) for flag, c in question.flags.items()),
            question=pl.lit(name),
            text=without_missing(cells[question.column], survey.refusals),
        ).drop_nulls("text")
        for name, question in survey.questions.items()
    ]
    records = pl.concat(answers, how="diagonal")
    silent = shared.drop_nulls("respondent").join(records, on="response", how="anti")
    records = pl.concat([records, silent], how="diagonal").sort("response", maintain_order=True)
    keys = content_hashes(records, source, _ID_PARTS)
    ids = hashed_ids(keys, occurrences(keys))
    return records.with_columns(id=ids, kind=pl.lit("survey"), is_retweet=False)


def _votes(
    records: pl.DataFrame,
    cells: pl.DataFrame,
    scores: Mapping[str, Scored],
    tasks: Mapping[str, Task],
    source_log: SourceLog,
    survey: Survey,
) -> Iterator[pl.DataFrame]:
    for name, task in tasks.items():
        question = task.question or (name if name in survey.questions else None)
        labelled = records.filter(pl.col("question") == question) if question else records
        responses = labelled["response"]
        if name in scores and not task.source_columns:
            yield as_votes(
                labelled, name, "respondent", "survey", scores[name].scores.gather(responses)
            )
        held = [column for column in task_columns({name: task}) if column in cells.columns]
        answers = [without_refusals(cells[c], survey.refusals).gather(responses) for c in held]
        yield from votes_on(name, task, labelled, pl.DataFrame(answers), source_log.source.name)


def _items(
    people: pl.DataFrame, cells: pl.DataFrame, source_log: SourceLog, survey: Survey
) -> pl.DataFrame:
    """Each rating item as numbers. Answers that are no rating are reported."""
    items = {}
    for scale in survey.parts():
        for item in (item for item in scale.items if ITEM + item not in items):
            items[ITEM + item] = rated = ratings(cells[item], scale, survey.refusals)
            answered = without_missing(cells[item], survey.refusals).is_not_null()
            invalid = people.filter(answered & rated.is_null())
            fix = "correct the cells or `range`, or list them under `values` or `refusals`"
            if invalid.height > answered.sum() / 2:
                raise InputError(
                    f"{source_log.logs[invalid['file'][0]].path}, line {invalid['line'][0]}: most "
                    f"answers to {item} are not ratings in its range; {fix}."
                )
            for (file,), rows in invalid.group_by("file", maintain_order=True):
                message = f"had no valid rating for {item}, and count as unanswered ({fix})"
                source_log.logs[file].remark(message, rows["line"])
    return pl.DataFrame(items)


def _scale_facts(
    scored: Scored, people: pl.DataFrame, cells: pl.DataFrame, source_log: SourceLog, survey: Survey
) -> ScaleFacts:
    scores = scored.scores
    mean, median = pl.select(mean=pl.lit(scores).mean(), median=pl.lit(scores).median()).row(0)
    alpha = cronbach_alpha(scored.items)
    facts = ScaleFacts(
        name=scored.name,
        items=len(scored.items),
        scored=scores.count(),
        alpha=alpha,
        mean=mean,
        median=median,
    )
    if alpha is not None and alpha < 0:
        source_log.warn(
            f"Cronbach's alpha of {scored.name} is {alpha:.2f}. Check its `reverse` items."
        )
    if column := scored.scale.supplied:
        typed = without_refusals(cells[column], survey.refusals)
        apart = differs(typed, scores)
        rows = people.select("file", "line", supplied=parse_numbers(typed), computed=scores)
        facts.compared, facts.differing = apart.count(), int(apart.sum())
        source_log.differences += [
            ScoreDifference(
                source=source_log.source.name,
                scale=scored.name,
                **row | {"file": source_log.logs[row["file"]].place},
            )
            for row in rows.filter(apart).iter_rows(named=True)
        ]
        if facts.differing:
            source_log.warn(
                f"{column} differs from the computed {scored.name} in {facts.differing:,} of "
                f"{facts.compared:,} rows, listed in the review report and {DIFFERENCES_FILE}."
            )
    return facts


def _design(
    people: pl.DataFrame, cells: pl.DataFrame, source_log: SourceLog, survey: Survey
) -> dict[str, pl.Series]:
    """Each respondent's weight, stratum and cluster. A gap in any would bias every estimate."""
    headers = {"weight": survey.weight, "stratum": survey.stratum, "cluster": survey.cluster}
    design = {}
    for key, header in headers.items():
        if not header:
            continue
        design[key] = values = parse_numbers(cells[header]) if key == "weight" else cells[header]
        usable = (values >= 0) & values.is_finite() if key == "weight" else values.is_not_null()
        if (lacking := people.filter(~usable.fill_null(False))).height:
            raise InputError(
                f"{source_log.logs[lacking['file'][0]].path}, line {lacking['line'][0]}: {header} "
                f"holds no {key} ({lacking.height:,} such rows). Fill it in, or remove "
                f"`survey.{key}` from the recipe."
            )
    return design


def _respondents(
    people: pl.DataFrame, cells: pl.DataFrame, source_log: SourceLog, survey: Survey
) -> pl.DataFrame:
    failed = pl.repeat(False, people.height, eager=True)
    for check in survey.attention:
        asked = cells[check.column].is_not_null().to_frame("asked").with_columns(people["file"])
        in_wave = asked.select(pl.col("asked").any().over("file")).to_series()
        failed |= in_wave & ~is_among(cells[check.column], check.accept)
    respondents = people.select(
        "author", "person", "minutes", source=pl.lit(source_log.source.name)
    )
    return respondents.with_columns(
        *_items(people, cells, source_log, survey),
        **_design(people, cells, source_log, survey),
        failed_attention=failed,
    )


def _check_one_person_each(people: pl.DataFrame, source_log: SourceLog) -> None:
    if (gender := ATTRIBUTE + "gender") in people.columns:
        kinds = people.group_by("author").agg(
            pl.col(gender).str.to_lowercase().drop_nulls().n_unique()
        )
        if count := (kinds[gender] > 1).sum():
            source_log.warn(
                f"{count:,} respondent ids come with different genders. If each wave numbers its "
                "respondents afresh, make each wave a source of its own."
            )


def read_answers(
    source_log: SourceLog,
    survey: Survey,
    tasks: Mapping[str, Task],
    further: list[str],
    downloads: Path,
) -> tuple[Export, pl.DataFrame]:
    """The export and its records, which have yet to be identified."""
    name = source_log.source.name
    export = read_export(source_log, survey, [*task_columns(tasks), *further], downloads)
    people = export.people.with_columns(author=_authors(export.people, survey, name))
    export = replace(export, people=people.drop("written", "everything"))
    records = _records(export.people, export.cells, survey, name)
    given = (export.cells[h].alias(FURTHER + h) for h in further if h in export.cells.columns)
    records = records.with_columns(column.gather(records["response"]) for column in given)
    files = pl.Series([log.place for log in source_log.logs]).gather(records["file"])
    split = pl.lit(source_log.source.official_split, pl.String)
    return export, records.with_columns(file=files, official_split=split)


def _without_withdrawn(
    export: Export, records: pl.DataFrame, vault: Vault
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The people, with their `person`, their cells and their records."""
    named = records.unique("author", keep="first")
    authors = export.people["author"]
    found = authors.replace_strict(
        named["author"], named["person"], default=None, return_dtype=pl.String
    )
    # Someone with no id and no answer has no row to be known by.
    silent = vault.pseudonyms("author", authors.set(found.is_not_null(), None))
    people = export.people.with_columns(person=found.fill_null(silent))
    stays = ~is_withdrawn(vault, people.select("person"))
    records = records.drop_nulls(["id", "question"])
    places = (stays.cum_sum() - 1).gather(records["response"])
    return people.filter(stays), export.cells.filter(stays), records.with_columns(response=places)


def finish_survey(
    source_log: SourceLog,
    export: Export,
    identified: pl.DataFrame,
    tasks: Mapping[str, Task],
    vault: Vault,
) -> Surveyed:
    """Score and count those who remain. A withdrawn record has no `id`."""
    survey = source_log.source.survey
    assert survey
    people, cells, records = _without_withdrawn(export, identified, vault)
    source_log.facts.withdrawn += identified["question"].count() - records.height
    _check_one_person_each(people, source_log)
    respondents = _respondents(people, cells, source_log, survey)
    scores = {n: score(n, scale, cells, survey.refusals) for n, scale in survey.scales.items()}
    respondents = respondents.with_columns(s.scores.alias(SCALE + n) for n, s in scores.items())
    votes = joined_votes(list(_votes(records, cells, scores, tasks, source_log, survey)))
    parts = [part for scored in scores.values() for part in scored.with_parts()]
    source_log.facts.kind = "survey"
    source_log.facts.survey = SurveyFacts(
        respondents=people["person"].n_unique(),
        consent_asked=export.consent_asked,
        consent_elsewhere=survey.consent == ELSEWHERE,
        without_consent=export.without_consent,
        minors=export.minors,
        failed_attention=respondents.filter("failed_attention")["person"].n_unique(),
        unanswered=people.height * len(survey.questions) - records.height,
        scales=[_scale_facts(part, people, cells, source_log, survey) for part in parts],
    )
    if survey.consent is None and not export.consent_asked:
        source_log.lack_consent()
    return Surveyed(RecordBatch(records, votes), respondents)


def one_row_each(respondents: list[pl.DataFrame]) -> pl.DataFrame:
    """A person in several waves keeps their quickest time, any failure, and their first items."""
    everyone = pl.concat(respondents, how="diagonal")
    return everyone.group_by("person", maintain_order=True).agg(
        pl.col("minutes").min(),
        pl.col("failed_attention").any(),
        pl.exclude("person", "minutes", "failed_attention").drop_nulls().first(),
    )
