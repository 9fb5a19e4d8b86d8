"""One task's fairness tables."""

from collections.abc import Iterator, Sequence

from mavuno.blocks import Block, Cell, Table
from mavuno.sections.evaluate_scores import marked
from mavuno.sections.evaluate_words import (
    METRIC_NAMES,
    SCOPE_NAMES,
    count,
    flag_name,
    p_text,
    shown,
)
from mavuno.stats.estimate import TOO_SMALL
from mavuno.summaries.evaluate import GROUP_DIGITS, MOST_AUDIT_ROWS, Audit, Comparison, TaskResults

_FIGURES = {
    "delta_xauc": "ΔxAUC",
    "disparate_impact": "Disparate impact",
    "adjusted_disparate_impact": "Adjusted",
    "fairness_violation": "Violation",
    "true_positive_gap": "TPR gap",
    "false_positive_gap": "FPR gap",
}
_MOST_PUBLIC_ROWS = 60


def fairness_tables(task: TaskResults, public: bool) -> Iterator[Block]:
    """The card shows the chosen model and every flag; its results file holds the rest."""
    for audit in task.audits:
        if not audit.groupings:
            continue
        model = task.chosen if task.chosen in audit.models else audit.models[0]
        where = f"{SCOPE_NAMES[audit.scope]} ({count(audit.people, 'person')})"
        kinds = {grouping.name: grouping.kind for grouping in audit.groupings}
        flagged = sorted((c for c in audit.comparisons if c.flags), key=lambda c: c.p_value)
        leading = [c for c in audit.comparisons if c.leading and (c.model == model or not public)]
        named, values, crossed = (
            [c for c in leading if kinds[c.grouping] == kind]
            for kind in ("named", "attribute", "intersection")
        )
        for title, comparisons, folded in (
            ("Flagged comparisons", flagged, False),
            ("Named groups", named, not public),
            ("Each attribute's groups", values, not public or bool(named)),
            ("Intersections", crossed, True),
        ):
            if comparisons:
                yield _comparisons(task, audit, comparisons, f"{title} {where}", folded, public)
        if audit.group_scores:
            yield _group_scores(task, audit, model if public else None, where)
        if audit.violations and not public:
            yield _violations(task, audit, where)
        yield _populations(audit, public)


def _comparisons(
    task: TaskResults,
    audit: Audit,
    comparisons: list[Comparison],
    caption: str,
    folded: bool,
    public: bool,
) -> Table:
    if public and len(comparisons) > _MOST_PUBLIC_ROWS:
        by_size = sorted(comparisons, key=lambda c: (not c.flags, -c.people))
        kept = set(map(id, by_size[:_MOST_PUBLIC_ROWS]))
        caption += f": the {len(kept)} largest groups' rows, of {len(comparisons):,}"
        comparisons = [c for c in comparisons if id(c) in kept]
    place = {grouping.name: index for index, grouping in enumerate(audit.groupings)}
    if not all(c.flags for c in comparisons):
        comparisons = sorted(comparisons, key=lambda c: place[c.grouping])
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            f"{own.group} ({own.people:,})",
            f"{own.against} ({own.against_people:,})",
            marked(task, audit.scope, own.model),
            own.label,
            *(shown(getattr(own, figure), GROUP_DIGITS) for figure in _FIGURES),
            _flags(own),
        ]
        for own in comparisons
    ]
    columns = ["By", "Group (people)", "Against", "Model", "Label", *_FIGURES.values(), "Flag"]
    return Table(columns, rows, caption, searchable=True, folded=folded)


def _flags(own: Comparison) -> Cell:
    names = ", ".join(flag_name(measure) for measure in own.flags)
    return f"{names} ({p_text(own.p_value, 'p ')})" if names else None


def _group_scores(task: TaskResults, audit: Audit, only: str | None, where: str) -> Table:
    listed, digits = audit.group_scores, GROUP_DIGITS if only else 3
    if only:
        attributes = {own.name for own in audit.groupings if own.kind == "attribute"}
        listed = [own for own in listed if own.grouping in attributes] or listed
        listed = [own for own in listed if own.model == only or own.model not in audit.models]
        listed = listed[:_MOST_PUBLIC_ROWS]
    place = {grouping.name: index for index, grouping in enumerate(audit.groupings)}
    metrics = list(dict.fromkeys(name for own in listed for name in own.metrics))
    rows: list[Sequence[Cell]] = [
        [
            own.grouping,
            own.group,
            own.people,
            marked(task, audit.scope, own.model),
            *(
                shown(own.metrics[name], digits) if name in own.metrics else None
                for name in metrics
            ),
        ]
        for own in sorted(listed, key=lambda own: (place[own.grouping], -own.people, own.group))
    ]
    columns = ["By", "Group", "People", "Model", *(METRIC_NAMES[name] for name in metrics)]
    whole = len(listed) < (_MOST_PUBLIC_ROWS if only else MOST_AUDIT_ROWS)
    cut = "" if whole else ", for the largest groups"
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


def _populations(audit: Audit, public: bool) -> Table:
    columns = ["By", "People", "Left out", "Groups compared", TOO_SMALL.capitalize()]
    rows: list[list[Cell]] = []
    for own in audit.groupings:
        rows.append([own.name, own.people, own.left_out, len(own.groups), own.too_small])
        if not public:
            rows[-1].append(", ".join(f"{g.name} ({g.people})" for g in own.small_groups))
    caption = f"The population of each comparison {SCOPE_NAMES[audit.scope]}"
    return Table(columns if public else [*columns, "Which"], rows, caption, folded=True)
