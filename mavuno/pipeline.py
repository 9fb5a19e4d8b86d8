"""The six stages in order, and a run of them that ends in the review report."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from mavuno import collect, curate, evaluate, label, release, train
from mavuno.errors import CheckFailed, InputError, MavunoError
from mavuno.recipe import Recipe
from mavuno.review.run import Failure, PipelineRun, overrides_hash
from mavuno.runtime.executor import Executor
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.progress import say
from mavuno.runtime.runner import Outcome, Runner
from mavuno.runtime.summary import Finding, Summary
from mavuno.runtime.validation import import_library
from mavuno.runtime.workspace import Workspace

STAGES = tuple(stage.STAGE for stage in (collect, curate, label, train, evaluate, release))
_VALIDATING = {"curate", "release"}


@dataclass(frozen=True)
class Options:
    spend: bool = False  # the last stage was named by the user, and may buy pages or answers
    replace: bool = False
    workers: int | None = None
    scheduler: str | None = None
    shard_rows: int | None = None
    recipe_file: Path | None = None  # for the commands that the report suggests
    writes_review: bool = True


def run(
    recipe: Recipe, workspace: Workspace, through: str, options: Options | None = None
) -> dict[str, Summary]:
    """Bring the stages up to `through` up to date, and write the review report.

    Raises CheckFailed, after writing the report, when a stage's check stops the run.
    """
    options = options or Options()
    names = [stage.name for stage in STAGES]
    count = names.index(through) + 1
    with workspace.opened(), closing(Executor(options.workers, options.scheduler)) as executor:
        runner = Runner(recipe, workspace, executor, options.shard_rows, options.replace)
        review = _Review(recipe, workspace, runner, options)

        def on_start(name: str) -> None:
            # A stage that runs makes every later one run.
            if _VALIDATING & {*names[names.index(name) : count]}:
                executor.prepare_resident(import_library)
            review.write_unfinished(name)

        for stage in STAGES[:count]:
            try:
                named = options.spend and stage.name == through
                outcome = runner.advance(stage, named, on_start)
            except BaseException as error:
                review.write_failure(stage.name, error)
                raise
            _announce(outcome, stage.name == through, review)
            if outcome.summary.stops:
                break
        else:
            runner.accept_own_writes()
            # Later stages that are still current keep their place in the report.
            all(runner.reuse(stage) for stage in STAGES[count:])
        review.write()
    if outcome.summary.stops:
        lines = [f"{outcome.stage.name} stopped the run:", *outcome.summary.stops]
        message = review.with_recipe("\n  ".join(lines))
        raise CheckFailed(f"{message}\nSee the review report: {workspace.review_page}")
    return {outcome.stage.name: outcome.summary for outcome in runner.outcomes}


def report_bad_recipe(
    workspaces: Iterable[Workspace], recipe_file: Path | None, error: InputError
) -> None:
    """Withdraw the verdict wherever the last run was of this file or, without one, of a dict."""
    failure = Failure(headline="Failed: the recipe cannot be read", message=str(error))
    for workspace in workspaces:
        with suppress(MavunoError, OSError, ValueError):  # the recipe's error is the one to report
            last = PipelineRun.load(workspace)
            ran = last.recipe_file
            if ran.samefile(recipe_file) if ran and recipe_file else ran == recipe_file:
                with workspace.opened():
                    last.ended(last.stages, failure).withdraw_page(workspace)


def _announce(outcome: Outcome, named: bool, review: "_Review") -> None:
    if outcome.seconds is None and not named:
        return
    timing = "up to date" if outcome.seconds is None else f"{outcome.seconds:.1f} s"
    say(f"{outcome.stage.name:<9}{outcome.summary.headline} ({timing})")
    for finding in outcome.summary.findings:
        if finding.level == "warn" and not review.is_settled(outcome.stage.name, finding):
            say(f"{'':<9}warning: {review.with_recipe(finding.message)}", style="yellow")


class _Review:
    """Keeps the review page true to the last run, however that run ends."""

    def __init__(
        self, recipe: Recipe, workspace: Workspace, runner: Runner, options: Options
    ) -> None:
        self._workspace, self._outcomes, self._wanted = (
            workspace,
            runner.outcomes,
            options.writes_review,
        )
        self._started = PipelineRun(
            title=recipe.name,
            version=recipe.version,
            pipeline=[stage.name for stage in STAGES],
            stages=[],
            recipe_file=options.recipe_file,
            repo=recipe.release.repo,
            overrides=recipe.curate.overrides,
            overrides_hash=overrides_hash(recipe.curate.overrides),
        )

    def _run(self, failure: Failure | None = None) -> PipelineRun:
        stages = [outcome.stage.name for outcome in self._outcomes]
        return self._started.ended(stages, failure)

    def with_recipe(self, message: str) -> str:
        return message.replace("RECIPE", self._started.recipe_argument)

    def is_settled(self, stage: str, finding: Finding) -> bool:
        run = self._run()
        if not (finding.needs_decision and run.overrides and run.overrides_hash):
            return False
        from mavuno.io.overrides import read_overrides
        from mavuno.review.records import Records
        from mavuno.review.verdict import issue_of, listed_ids

        ids = listed_ids(Records(self._workspace, run.stages), stage, finding)
        return issue_of(stage, finding, ids, read_overrides(run.overrides)).state == "settled"

    def write(self, failure: Failure | None = None) -> None:
        page, marker = self._workspace.review_page, self._workspace.work / "review.key"
        run = self._run(failure)

        def state() -> bytes:
            written = page.stat().st_mtime_ns if page.exists() else None
            results = [outcome.stamp.result for outcome in self._outcomes]
            facts = run.model_dump(exclude={"finished"})
            return hash_of([results, facts, run.recipe_argument, written]).encode()

        if self._wanted and (not marker.exists() or marker.read_bytes() != state()):
            from mavuno.review.page import write_review

            write_review(run, self._workspace)
            marker.write_bytes(state())

    def write_unfinished(self, stage: str) -> None:
        """Before a stage's work, since a process that is killed writes nothing afterwards."""
        if self._wanted:
            message = f"This run is still in {stage}, or was killed there."
            failure = Failure(stage=stage, headline="Not finished", message=message)
            self._run(failure).withdraw_page(self._workspace)

    def write_failure(self, stage: str, error: BaseException) -> None:
        # The words of an error that is not ours could quote a row.
        message = f"The run ended with {type(error).__name__}. The terminal says more."
        if isinstance(error, MavunoError | OSError):
            message = str(error)
        self._workspace.review_page.unlink(missing_ok=True)  # even a full disk leaves no "Passed"
        with suppress(Exception):  # the first error is the one to report
            self.write(Failure(stage=stage, headline=f"Failed in {stage}", message=message))
