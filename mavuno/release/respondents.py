"""What goes out about the people who answered: k-anonymous demographics, and listed items."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.release.anonymity import anonymise
from mavuno.release.columns import Output, is_described, output
from mavuno.release.history import History
from mavuno.release.sharing import opaque_ids
from mavuno.release.summary import Anonymity
from mavuno.runtime.identity.registry import as_person, read_aliases
from mavuno.runtime.schemas import ATTRIBUTE, ITEM, with_prefix
from mavuno.runtime.stage import Context
from mavuno.runtime.tables import scan

_ABOUT_DEMOGRAPHIC = "Self-reported and k-anonymous. Null where refused or blanked."
_USUAL_DEMOGRAPHICS = ("age", "gender", "tribe", "education", "income", "adm1", "county", "region")


@dataclass(frozen=True)
class Respondents:
    by_row: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"row": pl.UInt32}))
    outputs: Sequence[Output] = ()
    anonymity: Anonymity | None = None


def demographic_field(name: str) -> str:
    return f"demographic {name}"


def demographic_columns(outputs: Sequence[Output]) -> dict[str, str]:
    """Each released demographic, with the name of its column."""
    prefix = demographic_field("")
    return {
        field.removeprefix(prefix): each.column.name
        for each in outputs
        for field in each.value.meta.root_names()
        if field.startswith(prefix)
    }


def describe_respondents(context: Context, rows: pl.LazyFrame) -> Respondents:
    """From the released rows whose text is shared."""
    settings = context.recipe.release
    answers = _answers(context, rows)
    attributes, items = (
        {name.removeprefix(prefix): name for name in with_prefix(answers.columns, prefix)}
        for prefix in (ATTRIBUTE, ITEM)
    )
    usual = [n for n in _USUAL_DEMOGRAPHICS if n in attributes and answers[attributes[n]].count()]
    listed = usual if settings.demographics is None else settings.demographics
    demographics = _choose("demographics", listed, items | attributes)
    shown = _choose("items", settings.items, items)
    if both := sorted(set(shown.values()) & set(demographics.values())):
        name = both[0].removeprefix(ITEM)
        raise InputError(f"release.items: {name!r} as answered would undo its k. List it once.")
    if answers.is_empty():
        return Respondents()
    by_row = answers.select("row", "respondent", *shown.values())
    outputs = [output("respondent", "string", "A pseudonym that one person's answers share.")]
    anonymity = None
    if demographics:
        people = _one_row_each(answers, demographics)
        earlier = _shown_before(context, answers, people["respondent"])
        safe, anonymity = anonymise(
            people.drop("respondent"), settings.k, settings.age_bands, earlier
        )
        if people.height >= settings.k:
            safe = safe.rename(demographic_field).with_columns(people["respondent"])
            by_row = by_row.join(safe, on="respondent")
            outputs += [
                output(name, "string", _ABOUT_DEMOGRAPHIC, demographic_field(name))
                for name in demographics
            ]
    outputs += [output(n, "float64", "A survey item, as answered.", c) for n, c in shown.items()]
    return Respondents(by_row, outputs, anonymity)


def _answers(context: Context, rows: pl.LazyFrame) -> pl.DataFrame:
    """The rows that demographics describe, with their authors' items."""
    attributes = with_prefix(rows.collect_schema(), ATTRIBUTE)
    answers = rows.filter(is_described(rows)).select("row", "id", "author", *attributes)
    collected = context.workspace.folder("collect")
    items = scan(collected / "respondents").select(f"^{ITEM}.*$", author="person")
    frame = answers.join(items, on="author", how="left").collect(engine="streaming")
    unnamed = context.vault.pseudonyms("respondent", frame["id"])
    return frame.with_columns(respondent=pl.col("author").fill_null(unnamed))


def _shown_before(
    context: Context, answers: pl.DataFrame, people: pl.Series
) -> pl.DataFrame | None:
    """For each person, the cells that joining the earlier versions would give anyone."""
    if not (versions := History(context.vault).demographics_before(context.recipe.version)):
        return None
    shown = pl.concat(versions, how="diagonal")
    today = answers.select(id=opaque_ids(context.vault, answers["id"]), now="respondent")
    person = pl.coalesce("now", as_person(pl.col("respondent"), read_aliases(context.vault)))
    shown = shown.join(today, on="id", how="left", maintain_order="left")
    shown = shown.with_columns(respondent=person).drop("id", "now")
    cells = shown.group_by("respondent").agg(pl.all().drop_nulls().first())
    return (
        people.to_frame()
        .join(cells, "respondent", "left", maintain_order="left")
        .drop("respondent")
    )


def _choose(key: str, listed: Sequence[str], available: dict[str, str]) -> dict[str, str]:
    for name in listed:
        if name not in available:
            raise InputError(
                f"release.{key}: no survey declares {name!r}. {did_you_mean(name, available)}"
            )
    return {name: available[name] for name in listed}


def _one_row_each(answers: pl.DataFrame, demographics: dict[str, str]) -> pl.DataFrame:
    """A person's value, or a blank where their waves disagree."""
    agreed = []
    for name, column in demographics.items():
        values = pl.col(column).cast(pl.String).drop_nulls()
        if column.startswith(ITEM):
            values = values.str.strip_suffix(".0")
        agreed.append(pl.when(values.n_unique() == 1).then(values.first()).alias(name))
    return answers.group_by("respondent").agg(agreed).sort("respondent")
