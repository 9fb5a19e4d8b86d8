"""The six stages in order, and a run of them that ends in the review report."""

from contextlib import closing
from dataclasses import dataclass

from mavuno import collect, curate, evaluate, label, release, train
from mavuno.errors import CheckFailed
from mavuno.recipe import Recipe
from mavuno.runtime.executor import Executor
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.progress import say
from mavuno.runtime.runner import Outcome, Runner
from mavuno.runtime.summary import Summary
from mavuno.runtime.workspace import Workspace

STAGES = tuple(stage.STAGE for stage in (collect, curate, label, train, evaluate, release))


@dataclass(frozen=True)
class Options:
    spend: bool = False  # the last stage was named by the user, and may buy pages or answers
    replace: bool = False
    workers: int | None = None
    scheduler: str | None = None
    shard_rows: int | None = None


def run(
    recipe: Recipe, workspace: Workspace, through: str, options: Options | None = None
) -> dict[str, Summary]:
    """Bring the stages up to `through` up to date, and write the review report.

    Raises CheckFailed, after writing the report, when a stage's check stops the run.
    """
    options = options or Options()
    count = [stage.name for stage in STAGES].index(through) + 1
    with workspace.opened(), closing(Executor(options.workers, options.scheduler)) as executor:
        runner = Runner(recipe, workspace, executor, options.shard_rows, options.replace)
        for stage in STAGES[:count]:
            outcome = runner.advance(stage, named=options.spend and stage.name == through)
            _announce(outcome, named=stage.name == through)
            if outcome.stops:
                break
        else:
            runner.accept_own_writes()
            # Later stages that are still current keep their place in the report.
            all(runner.reuse(stage) for stage in STAGES[count:])
        _refresh_review(recipe, workspace, runner.outcomes)
    if outcome.stops:
        lines = [f"{outcome.stage.name} stopped the run:", *outcome.stops]
        raise CheckFailed("\n  ".join(lines) + f"\nSee the review report: {workspace.review_page}")
    return {outcome.stage.name: outcome.summary for outcome in runner.outcomes}


def _announce(outcome: Outcome, named: bool) -> None:
    if outcome.seconds is None and not named:
        return
    timing = "up to date" if outcome.seconds is None else f"{outcome.seconds:.1f} s"
    say(f"{outcome.stage.name:<9}{outcome.summary.headline} ({timing})")
    for finding in outcome.summary.findings:
        if finding.level == "warn":
            say(f"{'':<9}warning: {finding.message}", style="yellow")


def _refresh_review(recipe: Recipe, workspace: Workspace, outcomes: list[Outcome]) -> None:
    page, marker = workspace.review_page, workspace.work / "review.key"

    def state() -> bytes:
        written = page.stat().st_mtime_ns if page.exists() else None
        return hash_of([outcomes[-1].stamp.result, recipe.version, written]).encode()

    if not marker.exists() or marker.read_bytes() != state():
        from mavuno.review.page import write_review

        write_review(recipe, workspace, {o.stage.name: o.summary for o in outcomes})
        marker.write_bytes(state())
