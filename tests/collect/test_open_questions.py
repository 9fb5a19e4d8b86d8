import polars as pl
import pytest

from mavuno.collect.init.proposal import Choice
from mavuno.collect.init.roles import propose

SAID = [f"the {thing} is too far from where we work" for thing in "abcdefghijkl"]


@pytest.mark.parametrize(
    "header", ["Other, specify", "Q7_9_TEXT", "If other, what?", "Nyingine (taja)", "reason_other"]
)
def test_a_write_in_beside_an_open_question_is_asked_about(tmp_path, header):
    file = tmp_path / "poll.csv"
    pl.DataFrame({"respondent": range(12), "Why?": SAID, header: SAID[::-1]}).write_csv(file)
    why, write_in = propose(file).source["survey"]["questions"].values()
    assert not isinstance(why, Choice)
    assert f"{header!r} adds to a closed question" in write_in.question


def test_so_is_a_write_in_that_is_the_only_text(tmp_path):
    file = tmp_path / "poll.csv"
    pl.DataFrame({"respondent": range(12), "Other, specify": SAID}).write_csv(file)
    (write_in,) = propose(file).source["survey"]["questions"].values()
    assert "'Other, specify' adds to a closed question" in write_in.question
