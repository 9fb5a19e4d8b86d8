"""One task's fairness tables."""

from collections.abc import Iterable, Iterator, Sequence

from mavuno.evaluate.report.scores import marked
from mavuno.evaluate.report.words import (
    METRIC_NAMES,
    SCOPE_NAMES,
    count,
    flag_name,
    p_text,
    shown,
)
from mavuno.evaluate.summary import GROUP_DIGITS, MOST_AUDIT_ROWS, Audit, Comparison, TaskResults
from mavuno.runtime.blocks import Block, Cell, Table
from mavuno.stats.estimate import TOO_SMALL

_FIGURES = {
    "delta_xauc": "ΔxAUC",
    "disparate_impact": "Disparate impact",
    "adjusted_disparate_impact": "Adjusted",
    "fairness_violation": "Violation",
    "true_positive_gap": "TPR gap",
    "false_positive_gap": "FPR gap",
}
_CARD_FIGURES = tuple(_FIGURES)[:4]
_FOREMOST = ("tribe", "language_group")  # the card opens the first of these that a task has
_MOST_FOREMOST_GROUPS = 12
_MOST_OTHER_GROUPS = 2  # of each other attribute
_MOST_CARD_ROWS = 20
_MOST_CARD_FLAGS = 5


def fairness_tables(task: TaskResults, public: bool) -> Iterator[Block]:
    for audit in task.audits:
        where = f"{SCOPE_NAMES[audit.scope]} ({count(audit.people, 'person')})"
        if flagged := sorted((c for c in audit.comparisons if c.flags), key=lambda c: c.p_value):
            listed = flagged[:_MOST_CARD_FLAGS] if public else flagged
            caption = f"Flagged comparisons {where}"
            if len(listed) < audit.flagged:
                caption += f": {len(listed):,} of {audit.flagged:,}"
            yield _comparisons(task, audit, listed, caption, folded=public)
        if public and task.chosen in audit.models:
            yield from _card_tables(task, audit, where)
        elif not public and audit.groupings:
            yield from _report_tables(task, audit, where)


def _card_tables(task: TaskResults, audit: Audit, where: str) -> Iterator[Block]:
    """One model and label, for the largest groups: the worst would look bad by chance."""
    model, label = task.chosen or "", task.main_label(audit)
    own = [c for c in audit.comparisons if (c.model, c.label) == (model, label)]
    by_grouping = {
        grouping.name: sorted(found, key=lambda c: -c.people)
        for grouping in audit.groupings
        if grouping.kind != "intersection"
        and (found := [c for c in own if c.grouping == grouping.name])
    }
    if not by_grouping:
        return
    first = next(name for name in (*_FOREMOST, *by_grouping) if name in by_grouping)
    foremost = by_grouping.pop(first)[:_MOST_FOREMOST_GROUPS]
    others = [c for found in by_grouping.values() for c in found[:_MOST_OTHER_GROUPS]]
    others = _without_repeats(others, foremost)
    columns = ["By", "Group (people)", "Against", *map(_FIGURES.__getitem__, _CARD_FIGURES), "Flag"]
    about = f"{marked(task, audit.scope, model)}, for the label “{label}”, {where}"
    for by, listed in ((first, foremost), ("other attributes", others[:_MOST_CARD_ROWS])):
        if rows := [[*_sides(c), *_figures(c, _CARD_FIGURES), _flags(c)] for c in listed]:
            yield Table(columns, rows, f"By {by}: {about}", folded=listed is not foremost)


def _without_repeats(listed: list[Comparison], earlier: list[Comparison]) -> list[Comparison]:
    """A named group is often just one value of an attribute."""
    seen = {(c.group.casefold(), c.people): c for c in reversed([*earlier, *listed])}
    return [c for c in listed if seen[c.group.casefold(), c.people] is c]


def _report_tables(task: TaskResults, audit: Audit, where: str) -> Iterator[Block]:
    for kind, title in (
        ("named", "Named groups"),
        ("attribute", "Each attribute's groups"),
        ("intersection", "Intersections"),
    ):
        names = [grouping.name for grouping in audit.groupings if grouping.kind == kind]
        listed = [
            c for name in names for c in audit.comparisons if c.grouping == name and c.leading
        ]
        if listed:
            yield _comparisons(task, audit, listed, f"{title} {where}", folded=True)
    if audit.group_scores:
        yield _group_scores(task, audit, where)
    if audit.violations:
        yield _violations(task, audit, where)
    yield _populations(audit)


def _comparisons(
    task: TaskResults, audit: Audit, comparisons: list[Comparison], caption: str, folded: bool
) -> Table:
    rows = [
        [*_sides(c), marked(task, audit.scope, c.model), c.label, *_figures(c, _FIGURES), _flags(c)]
        for c in comparisons
    ]
    columns = ["By", "Group (people)", "Against", "Model", "Label", *_FIGURES.values(), "Flag"]
    return Table(columns, rows, caption, searchable=True, folded=folded)


def _sides(own: Comparison) -> list[Cell]:
    return [
        own.grouping,
        f"{own.group} ({own.people:,})",
        f"{own.against} ({own.against_people:,})",
    ]


def _figures(own: Comparison, names: Iterable[str]) -> list[Cell]:
    return [shown(getattr(own, name), GROUP_DIGITS) for name in names]


def _flags(own: Comparison) -> Cell:
    names = ", ".join(flag_name(measure) for measure in own.flags)
    return f"{names} ({p_text(own.p_value, 'p ')})" if names else None


def _group_scores(task: TaskResults, audit: Audit, where: str) -> Table:
    listed = audit.group_scores
    place = {grouping.name: index for index, grouping in enumerate(audit.groupings)}
    metrics = list(dict.fromkeys(name for own in listed for name in own.metrics))
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            own.group,
            own.people,
            marked(task, audit.scope, own.model),
            *(shown(own.metrics[name]) if name in own.metrics else None for name in metrics),
        ]
        for own in sorted(listed, key=lambda own: (place[own.grouping], -own.people, own.group))
    ]
    columns = ["By", "Group", "People", "Model", *(METRIC_NAMES[name] for name in metrics)]
    cut = "" if len(listed) < MOST_AUDIT_ROWS else ", for the largest groups"
    return Table(columns, rows, f"F1 and error by group {where}{cut}", searchable=True, folded=True)


def _violations(task: TaskResults, audit: Audit, where: str) -> Table:
    people = {grouping.name: grouping.people for grouping in audit.groupings}
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            people[own.grouping],
            marked(task, audit.scope, own.model),
            own.label,
            shown(own.estimate),
        ]
        for own in audit.violations
    ]
    caption = f"Fairness violation over all groups that are large enough, {where}"
    columns = ["By", "People", "Model", "Label", "Violation"]
    return Table(columns, rows, caption, searchable=True, folded=True)


def _populations(audit: Audit) -> Table:
    columns = ["By", "People", "Left out", "Groups compared", TOO_SMALL.capitalize(), "Which"]
    rows: list[Sequence[Cell]] = [
        [own.name, own.people, own.left_out, len(own.groups), own.too_small, ", ".join(small)]
        for own in audit.groupings
        for small in [[f"{group.name} ({group.people})" for group in own.small_groups]]
    ]
    caption = f"The population of each comparison {SCOPE_NAMES[audit.scope]}"
    return Table(columns, rows, caption, folded=True)
