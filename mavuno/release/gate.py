"""The gate: rereads the written files, and refuses a release that is unsafe or misleading."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from mavuno.recipe import Recipe
from mavuno.recipe.licences import conflict, hub_name
from mavuno.release.anonymity import group_sizes
from mavuno.release.columns import label_field, released_name
from mavuno.release.draft import Draft
from mavuno.release.personal import DIGITS, HANDLE, Handles, find_personal_data
from mavuno.release.respondents import demographic_columns
from mavuno.release.schema import UNLABELLED
from mavuno.release.summary import GateResult
from mavuno.runtime.listings import listing_path, write_listing
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import among, read_shard, shards
from mavuno.runtime.validation.suite import Validation
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import has_withdrawals, is_withdrawn
from mavuno.tasks import Task

_NAMED_PLACES = 5
_PSEUDONYM = "^[0-9a-f]{24}$"
_PSEUDONYM_FIELDS = {"released id", "author", "respondent"}
_NAMED_BY_MAINTAINER = ("source", "annotator")  # as in export-1705312345, or a model's @lab/name
_TRAINED_ON = ["train", "validation"]
_REMOVE = "remove the rows in overrides.csv"


def refusals(rows: Iterable[tuple[str, str]] = ()) -> pl.DataFrame:
    return pl.DataFrame(list(rows), {"place": pl.String, "problem": pl.String}, orient="row")


@dataclass(frozen=True)
class GateCheck:
    name: str  # as `release.waivers` spells it
    claim: str  # what holds when it passes, or why it could not be checked
    fix: str = ""
    refused: pl.DataFrame = field(default_factory=refusals)
    checked: bool = True

    def standing(self, recipe: Recipe) -> pl.DataFrame:
        """The refusals that the recipe does not waive."""
        waiver = next((w for name, w in recipe.release.waivers.items() if name == self.name), None)
        if waiver is None:
            return self.refused
        return self.refused.filter(~pl.col("place").is_in(waiver.rows) if waiver.rows else False)

    def result(self, recipe: Recipe) -> GateResult:
        result = GateResult(check=self.name, status="passed", detail=self.claim)
        result.rows = self.refused["place"].n_unique()
        if result.rows:
            result.status = "failed" if self.standing(recipe).height else "waived"
        elif not self.checked:
            result.status = "not checked"
        return result

    def findings(self, recipe: Recipe, folder: Path) -> list[Finding]:
        standing = self.standing(recipe).unique().sort("problem", "place")
        if standing.is_empty():
            return []
        problems = []
        for problem, places in (
            standing.group_by("problem", maintain_order=True).agg("place").rows()
        ):
            more = len(places) - _NAMED_PLACES
            named = ", ".join(places[:_NAMED_PLACES]) + (f" and {more:,} more" if more > 0 else "")
            problems.append(f"{problem} ({named})")
        waive = f", or give a reason under release.waivers.{self.name}" * (self.name != "withdrawn")
        message = f"The gate found {'; '.join(problems[:_NAMED_PLACES])}. Fix: {self.fix}{waive}."
        name = f"refused-{self.name.replace('_', '-')}"
        name += "-in-documents" if listing_path(folder, name).exists() else ""
        listing = write_listing(standing.select(id="place", reason="problem"), folder, name)
        return [Finding(level="stop", message=message, listing=listing)]


def by_record(draft: Draft, found: pl.DataFrame) -> pl.DataFrame:
    """Refusals of released ids, under the record ids that overrides and waivers take."""
    if found.is_empty():
        return refusals()
    records = draft.keys().select(place="id", id="released id")
    named = records.join(found.lazy().select("id", "problem"), on="id", how="right")
    return named.select(pl.coalesce("place", "id"), "problem").collect(engine="streaming")


def check_expectations(validation: Validation) -> GateCheck:
    found = [refusals()]
    for check, rows in zip(validation.result.checks, validation.failing, strict=True):
        if check.stops:
            problem = f"a failed expectation, “{check.title}”"
            problem += f", which needs {check.bound}" if check.bound else ""
            places = rows["id"] if rows.height else pl.Series([check.detail or "the whole table"])
            found.append(places.to_frame("place").with_columns(problem=pl.lit(problem)))
    refused = pl.concat(found)
    claim = "The released table meets its expectations."
    return GateCheck(
        "expectations", claim, f"correct the source or the expectation, {_REMOVE}", refused
    )


def check_personal_data(context: Context, draft: Draft) -> GateCheck:
    pseudonyms = [
        output.column.name
        for output in draft.outputs
        if _PSEUDONYM_FIELDS & set(output.value.meta.root_names())
    ]
    files = draft.data_files + draft.vote_files
    look = partial(_personal_data_in, draft.handles, pseudonyms)
    found = pl.concat(
        context.executor.map(look, files, "Looking for personal data", draft.is_small)
    )
    claim = "No file holds a phone number, address, handle, long number, local path or secret."
    fix = f"keep curate.redact on, list public handles in curate.keep_handles, {_REMOVE}"
    return GateCheck("personal_data", claim, fix, by_record(draft, found))


def _personal_data_in(handles: Handles, pseudonyms: list[str], file: Path) -> pl.DataFrame:
    rows = read_shard(file)
    found = [pl.DataFrame(schema={"id": pl.String, "problem": pl.String})]
    for name in (name for name, dtype in rows.schema.items() if dtype == pl.String):
        column = pl.col(name)
        if name in pseudonyms:
            # A platform id is meant to be there, unless the text stands beside it.
            with_text = pl.col("text").is_not_null() if "text" in rows.columns else pl.lit(False)
            exposed = rows.filter(~column.str.contains(_PSEUDONYM), with_text)
            found.append(exposed.select("id", problem=pl.lit(f"no pseudonym in {name}")))
            continue
        values = rows[name] if name == "text" else rows[name].unique()
        if file.parent.name == "votes" and name == "value":
            values = values.filter(values.cast(pl.Float64, strict=False).is_null())
        hits = find_personal_data(values, handles)
        if name in _NAMED_BY_MAINTAINER:
            hits = hits.filter(~pl.col("problem").is_in([DIGITS, HANDLE]))
        problem = pl.col("problem") + f" in {name}"
        hits = hits.select(values.gather(hits["position"]).alias("found"), problem)
        found.append(
            rows.join(hits, left_on=name, right_on="found").select("id", problem="problem")
        )
    return pl.concat(found)


def check_splits(draft: Draft) -> GateCheck:
    written = draft.written([split for split in draft.splits if split != UNLABELLED])
    # A further held-out split may share writers with the test set, but not with training.
    written = written.with_columns(
        pl.col("split").replace_strict(_TRAINED_ON, _TRAINED_ON, default="test")
    )
    text = pl.col("text") if "text" in written.collect_schema() else pl.lit(None, pl.String)
    text = pl.when(~text.str.contains("<(?:name|contact|place|time)>")).then(
        text.str.to_lowercase().hash()
    )
    keys = draft.keys().select("author", "duplicate_group", "text_hash", id="released id")
    rows = keys.join(written.select("id", "split", text=text), on="id").collect(engine="streaming")
    # Texts with no words, or that differed until a value was masked, are equal but no copies.
    rows = rows.with_columns(pl.when(pl.col("text_hash").is_not_null()).then("text"))
    links = {"author": "an author"} | dict.fromkeys(
        ("duplicate_group", "text_hash", "text"), "a duplicate"
    )
    found = [
        rows.drop_nulls(key)
        .filter(pl.col("split").n_unique().over(key) > 1)
        .select("id", problem=pl.lit(f"{link} in several splits"))
        for key, link in links.items()
    ]
    claim = "No author or duplicate is in two of train, validation and test."
    if not rows["author"].count():
        claim = "No duplicate is in two splits. Authors are not checked: the sources name none."
    checked = rows["split"].n_unique() > 1
    claim = claim if checked else "There are not two labelled splits to compare."
    return GateCheck("splits", claim, _REMOVE, by_record(draft, pl.concat(found)), checked)


def check_test_labels(draft: Draft, tasks: Sequence[Task]) -> GateCheck:
    released = {column.name for column in draft.columns if column.is_task}
    human = [task.name for task in tasks if task.truth == "human" and task.name in released]
    if not human or "test" not in draft.files:
        return GateCheck("test_labels", "No test set claims human labels.", checked=False)
    found = [
        draft.written(["validation", "test"])
        .filter(pl.col(released_name(draft.outputs, label_field("origin", task))) != "human")
        .select("id", problem=pl.lit(f"a label of {task} that no human gave, in a human test set"))
        for task in human
    ]
    return GateCheck(
        "test_labels",
        f"Humans gave every validation and test label of: {', '.join(human)}.",
        "have the rows annotated with `mavuno annotate`",
        by_record(draft, pl.concat(found).collect()),
    )


def check_anonymity(draft: Draft) -> GateCheck:
    anonymity = draft.anonymity
    if anonymity is None or anonymity.people < anonymity.k:
        return GateCheck("anonymity", "No demographics are released.", checked=False)
    names = demographic_columns(draft.outputs).values()
    rows = draft.written().drop_nulls("respondent").select("id", "respondent", *names).collect()
    people = rows.drop("id").unique()
    exposed = people.filter(group_sizes(people.drop("respondent")) < anonymity.k)
    problem = f"demographics that fewer than {anonymity.k} people share"
    found = rows.join(exposed, on="respondent", how="semi").select("id", problem=pl.lit(problem))
    claim = f"At least {anonymity.k} people share each combination of demographics."
    return GateCheck("anonymity", claim, "list fewer release.demographics", by_record(draft, found))


def check_licences(recipe: Recipe) -> GateCheck:
    stated = [(source.name, source.license) for source in recipe.sources if source.license]
    refused = [
        (f"source {name}", f"that {licence} forbids {hub_name(recipe.license)}: {reason}")
        for name, licence in stated
        if (reason := conflict(licence, recipe.license))
    ]
    claim = f"The licences that the sources state allow {hub_name(recipe.license)}."
    claim = claim if stated else "No source states its licence."
    return GateCheck("licence", claim, "change `license`", refusals(refused), bool(stated))


def check_withdrawals(context: Context, draft: Draft) -> GateCheck:
    claim = "No withdrawn record is released."
    if not has_withdrawals(context.vault):
        return GateCheck("withdrawn", claim)
    records = context.workspace.folder("collect") / "records"
    look = partial(_withdrawn_rows, context.vault)
    rows = pl.concat(context.executor.map(look, shards(records), "Checking withdrawals"))
    ids = among(draft.keys(), rows.alias("row")).select(id="released id")
    found = draft.written().join(ids, on="id", how="semi")
    refused = by_record(draft, found.select("id", problem=pl.lit("a withdrawn record")).collect())
    return GateCheck("withdrawn", claim, "run `make clean`, then release again", refused)


def _withdrawn_rows(vault: Vault, shard: Path) -> pl.Series:
    records = read_shard(shard)
    return records["row"].filter(is_withdrawn(vault, records))
