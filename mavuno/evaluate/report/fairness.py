"""The fairness tables."""

from collections.abc import Iterator, Sequence

from mavuno.evaluate.audit_facts import GROUP_DIGITS, MOST_AUDIT_ROWS, Audit, Comparison
from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.report.scores import marked
from mavuno.evaluate.report.words import MEASURE_NAMES, on_rows, p_text, percent
from mavuno.evaluate.summary import FAIRNESS, GROUP_SCORES, VIOLATIONS, TaskResults
from mavuno.runtime.blocks import Block, Cell, Table
from mavuno.stats.estimate import TOO_SMALL, shown
from mavuno.text.wording import count, plural

_FIGURES = {
    "delta_xauc": "ΔxAUC",
    "disparate_impact": "Disparate impact",
    "adjusted_disparate_impact": "Adjusted",
    "fairness_violation": "Violation",
    "true_positive_gap": "TPR gap",
    "false_positive_gap": "FPR gap",
}
_GROUP_METRICS = {name: metric.wording for name, metric in METRICS.items()} | {
    "error_rate": "error rate",
    "mean_error": "mean of human − model",
}
_KINDS = {
    "mention": "By the groups that a text names",
    "named": "Named groups",
    "attribute": "Each attribute's groups",
    "intersection": "Intersections",
}


def depth_table(tasks: list[TaskResults]) -> Iterator[Block]:
    """The form of the health paper's Table 7."""
    found = {
        (task.spec.name, own.model, own.depth): own
        for task in tasks
        for audit in task.audits
        for own in audit.depths
    }
    depths = sorted({depth for *_, depth in found})
    figures = [(name, d) for name in ("disparate_impact", "fairness_violation") for d in depths]
    rows: list[Sequence[Cell]] = [
        [
            *place,
            *(
                shown(getattr(own, name), GROUP_DIGITS)
                if (own := found.get((*place, depth)))
                else None
                for name, depth in figures
            ),
        ]
        for place in dict.fromkeys(key[:2] for key in found)
    ]
    if rows:
        yield Table(
            ["Task", "Model", *(f"{name} {depth}" for name in ("DI", "FV") for depth in depths)],
            rows,
            "Intersections by the number of attributes crossed: mean disparate impact (DI) and "
            "largest fairness violation (FV)",
        )


def fairness_tables(task: TaskResults, public: bool, unit: str) -> Iterator[Block]:
    for audit in task.audits:
        where = f"{on_rows(audit.scope)} ({count(audit.people, unit)})"
        if flagged := sorted((c for c in audit.comparisons if c.flags), key=lambda c: c.p_value):
            caption = f"Flagged comparisons {where}"
            if len(flagged) < audit.flagged:
                caption += f": {len(flagged):,} of {audit.flagged:,}"
            yield _comparisons(task, audit, flagged, caption, unit, folded=False)
        yield from _swap_tables(task, audit, where)
        if audit.groupings and (not public or task.chosen in audit.models):
            yield from _group_tables(task, _quoted(task, audit) if public else audit, where, unit)


def _quoted(task: TaskResults, audit: Audit) -> Audit:
    """The quoted model and the main label alone, which a reader can take in."""
    wanted = task.chosen, task.main_label
    parts = {
        "comparisons": [c for c in audit.comparisons if (c.model, c.label) == wanted],
        "violations": [v for v in audit.violations if (v.model, v.label) == wanted],
        "group_scores": [s for s in audit.group_scores if s.model == task.chosen],
    }
    return audit.model_copy(update=parts)


def _swap_tables(task: TaskResults, audit: Audit, where: str) -> Iterator[Block]:
    if audit.flips:
        yield Table(
            ["Model", "Names of", "Group", "Texts", "Answer flips", f"Pull to “{task.main_label}”"],
            [
                [f.model, f.attribute, f.group, f.texts, percent(f.rate), shown(f.pull, 2)]
                for f in audit.flips
            ],
            f"Swapping one group's name for another's, {where}. The pull is how much more often "
            "the label is given with the name than with another in its place",
        )
    if audit.remedies:
        metric = METRICS[key_metrics(task.spec.type)[0]].wording
        rows: list[Sequence[Cell]] = [
            [own.attribute, model, f"{own.flips[n]:.1%}", gaps and gaps[n], own.scores[n], change]
            for own in audit.remedies
            for gaps in [own.false_positive_gaps]
            for n, (model, change) in enumerate(
                [(f"{own.control} (control)", None), (own.model, shown(own.difference))]
            )
        ]
        columns = ["Names of", "Model", "Answer flips", "FPR gap", metric, "Change"]
        yield Table(columns, rows, f"Training on name-swapped copies, {where}")


def _group_tables(task: TaskResults, audit: Audit, where: str, unit: str) -> Iterator[Block]:
    for kind, title in _KINDS.items():
        names = [grouping.name for grouping in audit.groupings if grouping.kind == kind]
        listed = [
            c for name in names for c in audit.comparisons if c.grouping == name and c.leading
        ]
        listed.sort(key=lambda c: c.label != task.main_label)
        if listed:
            yield _comparisons(task, audit, listed, f"{title} {where}", unit, folded=True)
    counted = plural(2, unit).capitalize()
    if audit.group_scores:
        yield _group_scores(task, audit, where, counted)
    if audit.violations:
        yield _violations(task, audit, where, counted)
    yield _populations(audit, counted)


def _comparisons(
    task: TaskResults,
    audit: Audit,
    comparisons: list[Comparison],
    caption: str,
    unit: str,
    folded: bool,
) -> Table:
    rows = [
        [*_sides(c), marked(task, audit.scope, c.model), c.label, *_figures(c), _flags(c)]
        for c in comparisons
    ]
    columns = [
        "By",
        f"Group ({plural(2, unit)})",
        "Against",
        "Model",
        "Label",
        *_FIGURES.values(),
        "Flag",
    ]
    return Table(columns, rows, caption, searchable=True, folded=folded, listing=FAIRNESS)


def _sides(own: Comparison) -> list[Cell]:
    return [
        own.grouping,
        f"{own.group} ({own.people:,})",
        f"{own.against} ({own.against_people:,})",
    ]


def _figures(own: Comparison) -> list[Cell]:
    return [shown(getattr(own, name), GROUP_DIGITS) for name in _FIGURES]


def _flags(own: Comparison) -> Cell:
    names = ", ".join(MEASURE_NAMES[measure] for measure in own.flags)
    return f"{names} ({p_text(own.p_value, 'p ')})" if names else None


def _group_scores(task: TaskResults, audit: Audit, where: str, counted: str) -> Table:
    listed = audit.group_scores
    place = {grouping.name: index for index, grouping in enumerate(audit.groupings)}
    metrics = list(dict.fromkeys(name for own in listed for name in own.metrics))
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            own.group,
            own.people,
            marked(task, audit.scope, own.model),
            *(
                shown(own.metrics[name], GROUP_DIGITS) if name in own.metrics else None
                for name in metrics
            ),
        ]
        for own in sorted(listed, key=lambda own: (place[own.grouping], -own.people, own.group))
    ]
    columns = ["By", "Group", counted, "Model", *(_GROUP_METRICS[name] for name in metrics)]
    cut = "" if len(listed) < MOST_AUDIT_ROWS else ", for the largest groups"
    caption = f"F1 and error by group {where}{cut}"
    return Table(columns, rows, caption, searchable=True, folded=True, listing=GROUP_SCORES)


def _violations(task: TaskResults, audit: Audit, where: str, counted: str) -> Table:
    people = {grouping.name: grouping.people for grouping in audit.groupings}
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            people[own.grouping],
            marked(task, audit.scope, own.model),
            own.label,
            shown(own.estimate, GROUP_DIGITS),
        ]
        for own in audit.violations
    ]
    caption = f"Fairness violation over all groups that are large enough, {where}"
    columns = ["By", counted, "Model", "Label", "Violation"]
    return Table(columns, rows, caption, searchable=True, folded=True, listing=VIOLATIONS)


def _populations(audit: Audit, counted: str) -> Table:
    columns = ["By", counted, "Left out", "Groups compared", TOO_SMALL.capitalize(), "Which"]
    rows: list[Sequence[Cell]] = [
        [own.name, own.people, own.left_out, len(own.groups), own.too_small, ", ".join(small)]
        for own in audit.groupings
        for small in [
            [f"{group.name} ({group.people})" for group in own.small_groups] or own.small_names
        ]
    ]
    caption = f"The population of each comparison {on_rows(audit.scope)}"
    return Table(columns, rows, caption, folded=True)
