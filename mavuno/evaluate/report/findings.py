"""The fairness audit in plain sentences, attribute by attribute."""

from collections.abc import Iterator

from mavuno.evaluate.audit_facts import ANY_GROUP, Audit, Comparison, Grouping
from mavuno.evaluate.metrics import METRICS, key_metrics
from mavuno.evaluate.report.words import p_text, percent
from mavuno.evaluate.summary import SIGNIFICANCE, EvaluateSummary, TaskResults
from mavuno.runtime.summary import Finding
from mavuno.stats.estimate import number
from mavuno.text.wording import count, listed

_Part = tuple[TaskResults, Audit, Grouping]
_MOST_FINDINGS = 2  # for one attribute
_MOST_NAMED = 8
_NEARLY_ALWAYS = 0.95


def flagged_findings(summary: EvaluateSummary) -> Iterator[Finding]:
    """A gap that chance does not explain is for a person to weigh before the data goes out."""
    for title, parts in _by_attribute(summary).items():
        if sentence := next(_gaps(parts, summary.unit), None):
            yield Finding(level="warn", message=f"By {title}: {sentence}", needs_decision=True)


def fairness_sentences(summary: EvaluateSummary) -> Iterator[str]:
    audits = [audit for task in summary.tasks for audit in task.audits]
    compared, flagged = sum(a.compared for a in audits), sum(a.flagged for a in audits)
    if compared:
        test = f"a permutation test that allows a {SIGNIFICANCE:.0%} chance of any false finding"
        survive = f"{flagged or 'none'} {'survives' if flagged < 2 else 'survive'}"
        yield f"Of {count(compared, 'comparison')} between groups, {survive} {test}."
    else:
        yield (
            "Nothing can be told about fairness: no attribute divides the scored rows into groups "
            f"of at least {count(summary.min_group, summary.unit)}."
        )
    rare = []
    for title, parts in _by_attribute(summary).items():
        first = parts[0][2]
        if first.kind == "mention" and not any(grouping.groups for *_, grouping in parts):
            rare.append(first.attribute)
        else:
            said = [*_verdict(parts, summary.unit), *_flips(parts), *_too_small(parts)]
            yield f"By {title}: {' '.join(said)}"
    if rare:
        yield f"Too few texts mention any {listed(rare, 'or')} to judge."
    yield from _remedies(summary)
    if compared:
        yield from _one_answer_models(summary)
        yield from _precision(audits)


def _by_attribute(summary: EvaluateSummary) -> dict[str, list[_Part]]:
    found: dict[str, list[_Part]] = {}
    for task, audit in summary.audits():
        for grouping in audit.groupings:
            titles = {
                "mention": f"the {grouping.attribute} that a text mentions",
                "intersection": "intersection",
            }
            title = titles.get(grouping.kind, grouping.attribute.replace("_", " "))
            found.setdefault(title, []).append((task, audit, grouping))

    def order(item: tuple[str, list[_Part]]) -> tuple[bool, bool, bool]:
        kind = item[1][0][2].kind
        flagged = any(_gaps(item[1], summary.unit))
        return not flagged, kind == "intersection", (kind == "mention") != flagged

    return dict(sorted(found.items(), key=order))


def _verdict(parts: list[_Part], unit: str) -> Iterator[str]:
    gaps = list(_gaps(parts, unit))
    yield from gaps[:_MOST_FINDINGS]
    if len(gaps) > _MOST_FINDINGS:
        yield f"The report has {count(len(gaps) - _MOST_FINDINGS, 'more such gap')}."
    if gaps:
        yield from _main_label_is_clear(parts)
        return
    kind = parts[0][2].kind
    names = list(dict.fromkeys(own.name for *_, g in parts for own in g.groups if g.kind == kind))
    if not names:
        small = any(grouping.too_small for *_, grouping in parts)
        yield "The groups are too small to judge." if small else "All rows are in one group."
    elif kind == "mention":
        yield "No gap beyond chance between such texts and the others."
    else:
        short = (
            len(names) <= _MOST_NAMED + 2 and len(text := "".join(names)) < 80 and "," not in text
        )
        yield f"No gap beyond chance for {listed(names) if short else count(len(names), 'group')}."


def _main_label_is_clear(parts: list[_Part]) -> Iterator[str]:
    """Where the gaps are all in lesser classes, a reader still asks about the one that matters."""
    for task, audit, grouping in parts[:1]:
        flagged = {c.label for c in audit.comparisons if c.flags and c.grouping == grouping.name}
        if flagged and task.main_label not in flagged:
            yield f"No gap is shown for “{task.main_label}”."


def _gaps(parts: list[_Part], unit: str) -> Iterator[str]:
    """One finding for each task and group: of the quoted model and the main label, if it can."""
    flagged = [
        (task, grouping, own)
        for task, audit, grouping in parts
        for own in audit.comparisons
        if own.flags and own.grouping == grouping.name
    ]

    def priority(finding: tuple[TaskResults, Grouping, Comparison]) -> tuple:
        task, _, own = finding
        minor = own.model != task.chosen, own.label != task.main_label, not own.leading
        return *minor, _is_better_served(task, own), own.group != ANY_GROUP, own.p_value

    surest: dict[tuple[str, str], tuple[TaskResults, Grouping, Comparison]] = {}
    for finding in sorted(flagged, key=priority):
        surest.setdefault((finding[0].spec.name, finding[2].group.casefold()), finding)
    # That everyone else is better served only repeats that one group is served worse.
    worse = [found for found in surest.values() if not _is_better_served(found[0], found[2])]
    return (_gap(*finding, unit) for finding in worse or surest.values())


def _is_better_served(task: TaskResults, own: Comparison) -> bool:
    if own.label in task.spec.harmful_labels:
        return own.flags.get("false_positive_gap") == "lower"
    return task.spec.type != "continuous" and own.flags.get("true_positive_gap") == "higher"


def _gap(task: TaskResults, grouping: Grouping, own: Comparison, unit: str) -> str:
    label, group, against = f"“{own.label}”", f"“{own.group}”", own.against
    if grouping.kind == "mention":
        group = f"texts that mention {'any group' if own.group == ANY_GROUP else own.group}"
        against = "the others"
    group += f" ({count(own.people, unit)})"
    measure = next((m for m in ("false_positive_gap", "true_positive_gap") if m in own.flags), None)
    wrongly = measure == "false_positive_gap"
    if measure and (rates := own.false_positive_rates if wrongly else own.true_positive_rates):
        found = f"finds {rates[0]:.0%} of the {label} rows"
        alarms = f"mistakes {rates[0]:.0%} of other rows for {label}"
        said = f"{own.model} {alarms if wrongly else found} among {group}"
        said += f", against {rates[1]:.0%} among {against}"
    else:
        side = next(iter(own.flags.values()))
        said = f"for like true labels, {own.model} rates {group} {side} for {label} than {against}"
    return f"In {task.spec.name}, {said} ({p_text(own.p_value, 'p ')})."


def _flips(parts: list[_Part]) -> Iterator[str]:
    rates = [
        f"{percent(own.rate)} of {own.model}'s answers on {task.spec.name}"
        for task, audit, grouping in parts
        for own in audit.flips
        if grouping.kind == "mention"
        and (own.model, own.attribute, own.group) == (task.chosen, grouping.attribute, ANY_GROUP)
    ]
    if rates:
        yield f"Swapping one name for another flips {listed(rates[:_MOST_FINDINGS])}."


def _too_small(parts: list[_Part]) -> Iterator[str]:
    grouping = max((grouping for *_, grouping in parts), key=lambda own: own.too_small)
    if grouping.kind == "intersection":
        task = parts[0][0]
        if small := sum(own.too_small for other, _, own in parts if other is task):
            yield f"Too small to judge: {count(small, 'group')}."
    elif grouping.too_small and grouping.groups:
        names = [f"“{n}”" if "," in n else n for n in grouping.small_names[:_MOST_NAMED]]
        if rest := grouping.too_small - len(names):
            names = [*names, count(rest, "smaller group" if names else "group")]
        yield f"Too small to judge: {listed(names)}."


def _remedies(summary: EvaluateSummary) -> Iterator[str]:
    for task in summary.tasks:
        metric = METRICS[key_metrics(task.spec.type)[0]].wording
        remedies = [own for audit in task.audits for own in audit.remedies]
        for own in {own.model: own for own in reversed(remedies)}.values():
            gaps = own.false_positive_gaps
            bias = (
                gaps
                and f" the false-positive gap from {number(gaps[0], 2)} to {number(gaps[1], 2)},"
            )
            yield (
                f"Training on name-swapped copies ({own.model} against {own.control}, in "
                f"{task.spec.name}) takes the flips by {own.attribute} from {own.flips[0]:.0%} to "
                f"{own.flips[1]:.0%},{bias or ''} and {metric} from {number(own.scores[0])} to "
                f"{number(own.scores[1])}."
            )


def _one_answer_models(summary: EvaluateSummary) -> Iterator[str]:
    """A model can rank well, and so go unmarked, while it gives nearly everyone one answer."""
    for task in summary.tasks:
        board = task.boards[0]
        if task.spec.type != "multi" and (scores := board.scores(task.chosen or "")):
            rows, label = max(zip(scores.predicted, task.labels, strict=True))
            if rows >= _NEARLY_ALWAYS * board.rows:
                yield (
                    f"In {task.spec.name}, {scores.model} answers “{label}” for "
                    f"{rows / board.rows:.0%} of rows, so equal rates of that answer say little."
                )


def _precision(audits: list[Audit]) -> Iterator[str]:
    widths = sorted(
        (figure.high - figure.low) / 2
        for audit in audits
        for figure in (c.true_positive_gap for c in audit.comparisons if c.leading)
        if figure.low is not None and figure.high is not None
    )
    if widths:
        yield (
            "Finding no gap does not prove fairness: a typical gap in true-positive rates is known "
            f"only to within {100 * widths[len(widths) // 2]:.0f} points either way."
        )
