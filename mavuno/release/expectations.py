"""The released table's Great Expectations suite."""

from collections.abc import Sequence

from mavuno.release.draft import Draft
from mavuno.runtime.stage import Context
from mavuno.runtime.validation import checks
from mavuno.runtime.validation.suite import Validation, save, validate
from mavuno.tasks import Task


def validate_draft(context: Context, draft: Draft, tasks: Sequence[Task]) -> Validation:
    """Run the suite on the written files, and save it with the stage's own."""
    recipe, names = context.recipe, [column.name for column in draft.columns]
    suite = [checks.has_rows(), checks.has_columns(names, exactly=True)]
    suite += [checks.not_null("id"), checks.unique("id")]
    for task in tasks:
        if task.type == "single" and task.labels:
            suite.append(checks.in_set(task.name, range(len(task.labels)), may_be_empty=True))
        elif task.range:
            suite.append(checks.between(task.name, *task.range, may_be_empty=True))
    if "text" in names:
        # The gate's own check finds the same rows, so one waiver must be enough for both.
        waived = "personal_data" in recipe.release.waivers
        suite.append(checks.no_personal_data("text", "warn" if waived else "stop"))
    suite += checks.from_recipe(recipe, "released")
    files = draft.data_files
    validation = validate("released", suite, files, context.executor)
    save(suite, validation.result, context.out / "validation")
    records = draft.keys().select(record="id", id="released id")
    failing = [
        rows.lazy().join(records, on="id").select(id="record", value="value").collect()
        if rows.height
        else rows
        for rows in validation.failing
    ]
    validation = Validation(validation.result, failing)
    validation.write_listings(context.out)
    return validation
