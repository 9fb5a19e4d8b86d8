"""The allow-list: every column that a release may hold, and how it is made."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from mavuno.recipe import Recipe
from mavuno.release.schema import TEXT_COLUMN
from mavuno.release.sharing import shares_text
from mavuno.release.summary import Column, ColumnType, SharedSource
from mavuno.runtime.schemas import ATTRIBUTE, TAXONOMY, with_prefix
from mavuno.tasks import Task


@dataclass(frozen=True)
class Output:
    column: Column
    value: pl.Expr  # over a curated record, joined with its split, labels and demographics


def output(name: str, kind: ColumnType, description: str, value: pl.Expr | str = "") -> Output:
    expression = pl.col(value or name) if isinstance(value, str) else value
    return Output(Column(name=name, type=kind, description=description), expression)


def plan_columns(
    recipe: Recipe,
    rows: pl.LazyFrame,
    sources: Sequence[SharedSource],
    labels: Sequence[Output],
    beside_text: Sequence[Output],
) -> list[Output]:
    """The released columns in order. `beside_text` go out only where the text does."""
    shares = {source.share for source in sources if source.released}
    has_questions, has_folds = (
        rows.select(pl.col("question", "fold").is_not_null().any()).collect().row(0)
    )
    meanings = {
        "ids": "the post's id on its platform",
        "text": "an opaque id, the same in every version",
    }
    about_id = "; without text, ".join(meanings[share] for share in sorted(shares, reverse=True))
    outputs = [output("id", "string", f"{about_id[0].upper()}{about_id[1:]}.", "released id")]
    with_text = []
    if "text" in shares:
        with_text = [Output(TEXT_COLUMN, pl.col("clean_text"))]
        with_text += _text_tags(recipe, rows) + list(beside_text)
    if has_questions:
        with_text.insert(1, output("question", "string", "The survey question that it answers."))
    with_text = [Output(o.column, pl.when(shares_text(sources)).then(o.value)) for o in with_text]
    outputs += with_text[:1] + list(labels) + with_text[1:]
    if sum(bool(source.released) for source in sources) > 1:
        outputs.append(output("source", "string", "The source that the row comes from."))
    if has_folds:
        outputs.append(output("fold", "int32", "The row's fold in the cross-validated scores."))
    return _with_distinct_names(outputs)


def is_described(rows: pl.LazyFrame) -> pl.Expr:
    """Survey rows, and any others that carry demographics."""
    attributes = with_prefix(rows.collect_schema(), ATTRIBUTE)
    given = (pl.col(name).is_not_null() for name in attributes)
    return pl.any_horizontal(pl.col("kind") == "survey", *given)


def _text_tags(recipe: Recipe, rows: pl.LazyFrame) -> list[Output]:
    month = pl.col("created_at").dt.strftime("%Y-%m")
    # A respondent's place leaves only as a demographic: here it would show what k blanked.
    county = pl.when(~is_described(rows)).then("county")
    optional = {
        "author": [output("author", "string", "The author's pseudonym.")],
        "county": [output("county", "string", "The county of a post's author.", county)],
        "month": [output("month", "string", "The month of writing.", month)],
        "taxonomy": [
            output(f"taxonomy_{name.removeprefix(TAXONOMY)}", "int32", "A taxonomy count.", name)
            for name in with_prefix(rows.collect_schema(), TAXONOMY)
        ],
    }
    return [
        output("language", "string", "The dominant language, as a model tagged it."),
        output("code_switched", "bool", "Whether the text mixes languages."),
        output("sheng", "bool", "Whether the text holds words of the Sheng lexicon."),
        *(o for name, listed in optional.items() if name in recipe.release.columns for o in listed),
    ]


def label_field(field: str, task: str) -> str:
    """Where a field of a task's label is in the joined row. The space keeps it apart."""
    return f"{field} {task}"


def task_outputs(tasks: Sequence[Task], labels: pl.DataFrame) -> list[Output]:
    """`labels` has every task's fields by row. A column that would say nothing is left out."""
    outputs = []
    for task in tasks:
        if own := _label_outputs(task):
            is_certain = (labels[label_field("confidence", task.name)] == 1).all()
            outputs += own[:-1] if is_certain else own
            outputs += _uncoded(task, labels[label_field("codebook", task.name)])
    return outputs


def _uncoded(task: Task, codebooks: pl.Series) -> list[Output]:
    lacking = {
        codebook: [i for i, label in enumerate(task.labels) if label not in json.loads(codebook)]
        for codebook in codebooks.drop_nulls().unique()
    }
    if task.type != "multi" or not any(lacking.values()):
        return []
    about = "Classes that were added after the row was labelled: it says nothing about them."
    column = Column(
        name=f"{task.name}_uncoded", type="labels", description=about, labels=task.labels
    )
    listed = {codebook: json.dumps(indices) for codebook, indices in lacking.items()}
    value = pl.col(codebooks.name).replace_strict(listed, default="[]")
    is_labelled = pl.col(label_field("value", task.name)).is_not_null()
    return [Output(column, pl.when(is_labelled).then(value).str.json_decode(pl.List(pl.Int64)))]


def _label_outputs(task: Task) -> list[Output]:
    value = pl.col(label_field("value", task.name))
    indices = {label: index for index, label in enumerate(task.labels)}
    kind: ColumnType
    if task.type == "continuous":
        kind, about, label = "float64", "A score.", value
    elif not task.labels:
        return []  # nobody has voted yet, and a ClassLabel needs a class
    elif task.type == "multi":
        kind, about = "labels", "Every class that applies."
        index = pl.element().replace_strict(indices, return_dtype=pl.Int64)
        label = value.str.json_decode(pl.List(pl.String)).list.eval(index).list.sort()
    else:
        kind, about = "label", "One class."
        label = value.replace_strict(indices, return_dtype=pl.Int64)
    about += " Null where the row has no label for this task."
    column = Column(name=task.name, type=kind, description=about, labels=task.labels, is_task=True)
    # Rounded, so that a machine's last bits of arithmetic do not change a release.
    confidence = pl.col(label_field("confidence", task.name)).round(4)
    return [
        Output(column, label),
        output(
            f"{task.name}_origin",
            "string",
            "Who gave the label: human, llm, survey or unstated.",
            label_field("origin", task.name),
        ),
        output(f"{task.name}_confidence", "float64", "How sure the merged vote is.", confidence),
    ]


def _with_distinct_names(outputs: list[Output]) -> list[Output]:
    """A task keeps its name; another column that has it gets a trailing underscore."""
    taken = {o.column.name for o in outputs if o.column.is_task}
    renamed = []
    for item in outputs:
        name = item.column.name
        while not item.column.is_task and name in taken:
            name += "_"
        taken.add(name)
        renamed.append(Output(item.column.model_copy(update={"name": name}), item.value))
    return renamed


def released_name(outputs: Sequence[Output], field: str) -> str:
    """The name of the column that is made from a field of the joined row."""
    return next(o.column.name for o in outputs if field in o.value.meta.root_names())
