from pathlib import Path

import polars as pl
import pytest

from mavuno.io.overrides import read_overrides
from mavuno.review.records import Records
from mavuno.review.run import PipelineRun
from mavuno.review.verdict import funnel, issue_of, judge
from mavuno.runtime.schemas import DECISIONS, RECORDS
from mavuno.runtime.summary import Finding
from mavuno.runtime.tables import write_table

STAGES = ["collect", "curate", "label", "release"]
ROWS = Finding(level="warn", message="Two rows leak.", needs_decision=True)
GAP = Finding(level="warn", message="Sheng scores lower.", needs_decision=True)


@pytest.mark.parametrize(
    ("stages", "rulings", "tone", "command"),
    [
        (4, "a,keep\nb,drop", "decide", "mavuno review r.yaml --serve"),
        (4, f"a,keep\nb,,sw\n{GAP.key},reviewed", "decide", "mavuno review r.yaml --serve"),
        (2, f"a,keep\nb,reviewed\n{GAP.key},reviewed", "partial", "mavuno release r.yaml"),
        (4, f"a,keep\nb,reviewed\n{GAP.key},reviewed", "pass", "mavuno publish r.yaml --dry-run"),
    ],
)
def test_only_a_whole_run_with_nothing_to_decide_passes(tmp_path, stages, rulings, tone, command):
    (tmp_path / "o.csv").write_text(f"id,action,language\n{rulings}\n")
    overrides = read_overrides(tmp_path / "o.csv")
    issues = [
        issue_of("curate", ROWS, pl.Series(["a", "b"]), overrides),
        issue_of("curate", GAP, None, overrides),
    ]
    facts = {"title": "t", "version": "1.0.0", "repo": "me/t", "recipe_file": Path("r.yaml")}
    verdict = judge(PipelineRun(pipeline=STAGES, stages=STAGES[:stages], **facts), issues)
    assert (verdict.tone, verdict.command) == (tone, command)
    assert verdict.headline.startswith("Passed") == (tone == "pass")


def test_the_funnel_counts_withheld_rows_once_and_ends_in_the_release(project):
    folder = project.workspace.folder
    write_table(pl.DataFrame({"row": range(10)}), folder("collect") / "records", RECORDS)
    decided = {
        "curate": [(0, "duplicates", "removed"), (1, "place", "removed"), (2, "survey", "flagged")],
        "label": [(2, "split", "removed"), (3, "split", "removed")],
        "release": [(3, "sharing", "withheld"), (4, "sharing", "withheld")],
    }
    for stage, rows in decided.items():
        frame = pl.DataFrame(rows, ["row", "step", "action"], orient="row")
        write_table(frame, folder(stage) / "decisions", DECISIONS)
    records = Records(project.workspace, STAGES)
    steps = funnel(records, ["place", "duplicates"], released=True, unreadable=2)
    assert [(step.name, step.left) for step in steps] == [
        ("In the sources", 12),
        ("Unreadable", 10),
        ("Collected", 10),
        ("Removed: place", 9),
        ("Removed: duplicates", 8),
        ("Withheld: split", 6),
        ("Withheld: sharing", 5),
        ("Released", 5),
    ]


def test_only_a_drop_takes_a_row_off_the_queue_of_a_check_that_stops_the_run(tmp_path):
    (tmp_path / "o.csv").write_text("id,action\na,keep\nb,reviewed\nc,drop\n")
    overrides, ids = read_overrides(tmp_path / "o.csv"), pl.Series(["a", "b", "c"])
    stop = Finding(level="stop", message="Three rows fail.")
    assert [issue_of("curate", each, ids, overrides).left for each in (stop, ROWS)] == [2, 0]
