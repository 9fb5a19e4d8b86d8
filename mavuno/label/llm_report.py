"""What each LLM cost, and how it compares with the humans and the other LLMs."""

from collections.abc import Iterator, Sequence

from mavuno.label.summary import LabelSummary, LlmEvidence, TaskReport
from mavuno.runtime.blocks import SMALLEST_PUBLIC_GROUP, Block, Cell, Paragraph, Table
from mavuno.stats.estimate import shown
from mavuno.tasks import Task

_PASS_MARK = 0.5


def use_table(summary: LabelSummary, public: bool) -> Table:
    columns = ["LLM", "Model", "Examples", "Answers", "Abstentions"]
    private = ["Missing", "Requests", "Budget used", "Budget", "Tokens", "In", "Out", "Cost"]
    rows: list[Sequence[Cell]] = []
    for x in summary.llms:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in x.abstentions.items())
        name = f"{x.name} (trial: decides no label)" if x.trial else x.name
        spent = (x.missing, x.requests, x.budget_used, x.budget)
        tokens = (x.tokens, x.input_tokens, x.output_tokens, x.cost)
        rows.append(
            (name, x.model, x.shots, x.answers, causes or 0, *(() if public else spent + tokens))
        )
    return Table(columns + ([] if public else private), rows, "LLMs asked, on redacted text")


def llm_blocks(task: Task, report: TaskReport, epsilon: float, public: bool) -> Iterator[Block]:
    scores = task.type == "continuous"
    measures = ["RMSE", "Krippendorff's alpha"] if scores else ["Same label", "Cohen's kappa"]
    if any(llm.on_common_rows for llm in report.llms):
        yield Table(
            ["LLM", "Rows", *measures],
            [
                [llm.name, own.rows, shown(own.match), shown(own.beyond_chance)]
                for llm in report.llms
                if (own := llm.on_common_rows)
            ],
            "LLMs against the humans, on the rows that all of them answered",
        )
    if report.among_llms:
        yield Table(
            ["Pair", "Rows", measures[1]],
            [
                [f"{p.first} and {p.second}", p.rows, shown(p.beyond_chance)]
                for p in report.among_llms
            ],
            "LLMs against each other",
        )
    for llm in report.llms:
        yield from _against_humans(llm, measures, epsilon, public)


def _against_humans(
    llm: LlmEvidence, measures: list[str], epsilon: float, public: bool
) -> Iterator[Block]:
    if not llm.against_humans and not llm.by_class:
        yield Paragraph(f"{llm.name} shares no row with a human, so its accuracy is unknown.")
        return
    if llm.against_humans:
        yield Table(
            ["Language group", "Rows", *measures],
            [
                [each.group, each.rows, shown(each.match), shown(each.beyond_chance)]
                for each in llm.against_humans
                if not public or each.group == "all" or each.rows >= SMALLEST_PUBLIC_GROUP
            ],
            f"{llm.name} against the humans; where they are tied, each vote counts by its share",
        )
    if llm.by_class:
        yield Table(
            ["Class", "Humans' rows", "Precision", "Recall", "F1"],
            [[c.label, c.rows, *map(shown, (c.precision, c.recall, c.f1))] for c in llm.by_class],
            f"{llm.name} by class",
        )
    yield Paragraph(_alt_test(llm, epsilon))


def _alt_test(llm: LlmEvidence, epsilon: float) -> str:
    if (test := llm.alt_test) is None:
        return (
            "There are too few humans for the alternative annotator test, which needs two on "
            "each row and 30 such rows from each."
        )
    verdict = "passes" if test.winning_rate >= _PASS_MARK else "fails"
    caution = " With only two humans, each is judged by one other, so this is weak evidence."
    return (
        f"It {verdict} the alternative annotator test (ε = {epsilon:g}): the winning rate against "
        f"{test.humans} humans is {test.winning_rate:.2f}, and the advantage probability "
        f"{test.advantage:.2f}.{caution if test.humans == 2 else ''}"
    )
