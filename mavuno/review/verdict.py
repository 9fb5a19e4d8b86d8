"""Whether a run passed, what still needs a decision, and what to type next."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from mavuno.io.overrides import Overrides
from mavuno.review.records import Records
from mavuno.review.run import PipelineRun
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import among

Tone = Literal["stop", "decide", "partial", "pass"]


@dataclass(frozen=True)
class Issue:
    """A finding, and how far the maintainer has got with it."""

    stage: str
    finding: Finding
    ids: pl.Series | None  # the records that it is about, if it lists any
    left: int  # those of them that have no ruling
    acknowledged: bool  # the finding as a whole is marked as reviewed

    @property
    def state(self) -> str:
        """stop, decide, settled, warn or note."""
        if self.finding.level == "stop" or not self.finding.needs_decision:
            return self.finding.level
        all_ruled = self.ids is not None and not self.left
        return "settled" if self.acknowledged or all_ruled else "decide"


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    advice: str = ""  # leads up to the command
    command: str = ""


def settled_ids(overrides: Overrides, finding: Finding | None = None) -> pl.Series:
    """The records that have been ruled on. A corrected tag is no such ruling."""
    if finding and finding.level == "stop":  # a row that stays would stop the next run too
        return overrides.rows.filter(action="drop")["id"]
    ruled = pl.col("action").is_not_null() | pl.col("new_text").is_not_null()
    return overrides.rows.filter(ruled)["id"]


def listed_ids(records: Records, stage: str, finding: Finding) -> pl.Series | None:
    listed = records.listing(stage, finding.listing) if finding.listing else pl.DataFrame()
    if "row" not in listed.columns or not listed["row"].count():
        return None
    rows = listed["row"].cast(pl.UInt32)
    return among(records.collected().select("row", "id"), rows).collect()["id"].unique()


def issue_of(stage: str, finding: Finding, ids: pl.Series | None, overrides: Overrides) -> Issue:
    left = 0 if ids is None else (~ids.is_in(settled_ids(overrides, finding).implode())).sum()
    return Issue(stage, finding, ids, int(left), finding.key in overrides.reviewed_findings)


def judge(run: PipelineRun, issues: list[Issue]) -> Verdict:
    stops, open_, warnings = (
        sum(issue.state == state for issue in issues) for state in ("stop", "decide", "warn")
    )
    if run.failure:
        advice = "Correct the cause, then run"
        return Verdict("stop", run.failure.headline, advice, _running(run, run.reached))
    if stops:
        stage = next(issue.stage for issue in issues if issue.state == "stop")
        headline = f"{_count(stops, 'problem needs', 'problems need')} a fix"
        if run.version is None:
            return Verdict("stop", f"Failed: {headline}")
        advice = "Fix what stopped it, then run"
        return Verdict("stop", f"Stopped in {stage}: {headline}", advice, _running(run, stage))
    if open_:
        headline = f"{_count(open_, 'finding needs', 'findings need')} your decision"
        command = f"mavuno review {run.recipe_argument} --serve" if run.recipe_file else ""
        return Verdict("decide", headline, "Work through the queues with", command)
    if run.reached != run.pipeline[-1]:
        following = "curate" if run.reached == "collect" else run.pipeline[-1]
        headline = f"Nothing to decide so far: ran up to {run.reached}"
        return Verdict("partial", headline, "Carry on with", _running(run, following))
    headline = f"Passed, with {_count(warnings, 'warning', 'warnings')}" if warnings else "Passed"
    command = f"mavuno publish {run.recipe_argument} --dry-run" if run.recipe_file else ""
    if command and run.repo is None:
        command += " --repo OWNER/NAME"
    return Verdict("pass", headline, "See what would be uploaded with", command)


def _running(run: PipelineRun, stage: str) -> str:
    return f"mavuno {stage} {run.recipe_argument}" if run.recipe_file else f'project.run("{stage}")'


def _count(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


@dataclass(frozen=True)
class FunnelStep:
    name: str
    left: int
    lost: int = 0
    step: str | None = None  # this and the next, as the decisions table names them
    action: str | None = None


def funnel(
    records: Records, step_order: list[str], released: bool, unreadable: int = 0
) -> list[FunnelStep]:
    """The rows left after each step that took any out, from collected to released."""
    left = records.collected().select(pl.len()).collect().item()
    steps = [FunnelStep("Collected", left)]
    if unreadable:
        steps[:0] = [
            FunnelStep("In the sources", left + unreadable),
            FunnelStep("Unreadable", left, unreadable),
        ]
    out = records.decisions().filter(pl.col("action") != "flagged")
    out = out.select("row", "stage", "step", "action").unique("row", keep="first")
    counts = out.group_by("stage", "step", "action").len().collect().rows()
    order = {name: at for at, name in enumerate([*step_order, *records.stages])}
    counts.sort(key=lambda count: (order[count[0]], order.get(count[1], len(order)), count))
    for _, step, action, lost in counts:
        left -= lost
        steps.append(FunnelStep(f"{action.capitalize()}: {step}", left, lost, step, action))
    if len(records.stages) > 1:
        steps.append(FunnelStep("Released" if released else "Kept so far", left))
    return steps
