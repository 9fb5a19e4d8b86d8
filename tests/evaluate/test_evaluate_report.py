import matplotlib
import numpy as np
import polars as pl
import pytest

from mavuno.evaluate import stage
from mavuno.evaluate.figures import draw_figures
from mavuno.evaluate.report import sections
from mavuno.evaluate.summary import EvaluateSummary
from mavuno.runtime.blocks import Bullets, Figure, Paragraph, Table


def blocks(summary, kind, public=False):
    found = sections(summary, public=public)
    return [block for section in found for block in section.blocks if isinstance(block, kind)]


def test_every_picture_is_shown_below_sentences_that_name_the_finding(survey):
    summary = stage.run(survey.context(**survey.settings))
    paths = {figure.path for figure in blocks(summary, Figure, public=True)}
    assert len(paths) == 10
    assert all((survey.out / path).read_bytes().startswith(b"\x89PNG") for path in paths)
    assert all(isinstance(s.blocks[0], Bullets) for s in sections(summary, public=True))
    sentences = [item for block in blocks(summary, Bullets) for item in block.items]
    assert any("harsh gives the group “Luo”" in s and "a lower" in s for s in sentences)
    assert any("too small to tell" in sentence for sentence in sentences)
    assert any("at or above the median" in block.text for block in blocks(summary, Paragraph))


def test_pictures_repeat_and_take_labels_as_text(posts, tmp_path):
    posts.specs.pop()
    summary = stage.run(posts.context())
    assert "confusion" in summary.figures
    with matplotlib.rc_context({"axes.facecolor": "red"}):
        for name in draw_figures(summary.public(), tmp_path / "again"):
            first = (posts.out / "figures" / f"{name}.png").read_bytes()
            assert first == (tmp_path / "again" / f"{name}.png").read_bytes()


def test_the_public_form_has_no_rows_timings_or_small_groups(survey):
    survey.labels[0][7, "value"] = "-3"
    summary = survey.evaluate(**survey.settings)
    for private in ("Rendille", "id00007", "jibu la siri", "12.345"):
        assert private in summary.model_dump_json() and private in repr(blocks(summary, Table))
        assert private not in summary.public().model_dump_json()
        assert private not in repr(sections(summary, public=True))


def test_subtracting_published_groups_does_not_reveal_a_small_one(upstream):
    data = upstream(1001, attr_gender=["Other", *["Female", "Male"] * 500])
    truth = data.rng.random(1001)
    data.task("anxiety", truth, "continuous")
    data.model("zero", "anxiety", np.zeros((1001, 2)))
    summary = data.evaluate(groups={"men": {"attribute": "gender", "values": ["Male"]}})

    def the_one_other(own):
        scores = [s for s in own.tasks[0].audits[0].group_scores if s.model == "zero"]
        totals = {s.group: s.people * s.metrics["mean_error"].value for s in scores}
        return totals["not men"] - totals["Female"]

    assert the_one_other(summary) == pytest.approx(truth[0])
    assert the_one_other(summary.public()) != pytest.approx(truth[0], abs=0.05)


def test_results_repeat_exactly_and_survive_being_stored(posts):
    stored = posts.evaluate().model_dump_json()
    posts.predictions = [table.reverse() for table in posts.predictions]
    again = posts.evaluate()
    assert again.model_dump_json() == stored
    assert EvaluateSummary.model_validate_json(stored) == again
    assert {(s.task, s.model) for s in again.scores if s.metric == "macro_f1"} == {
        ("topic", "trivial"),
        ("topic", "ngram"),
        ("emotion", "trivial"),
        ("emotion", "always every label"),
        ("emotion", "ngram"),
    }


def test_scores_against_an_llm_are_called_agreement(upstream):
    data = upstream(40)
    data.task("topic", ["a", "b", "b", "a", "b"] * 8, labels=["a", "b"], origin="llm", truth="llm")
    data.model("ngram", "topic", [[0.3, 0.7]] * 40)
    scores, fairness = blocks(data.evaluate(), Bullets)[:2]
    assert "does not beat" in scores.items[0] and "agreement with an LLM" in scores.items[0]
    assert fairness.items[0].startswith("Nothing can be told")


def test_a_recipe_without_tasks_has_nothing_to_report(upstream):
    summary = stage.run(upstream(8).context())
    assert summary.headline == "nothing to evaluate" and sections(summary, public=True) == []


def test_the_card_is_short_and_opens_on_tribes(survey):
    summary = survey.evaluate(**survey.settings)
    tables = blocks(summary, Table, public=True)
    assert sum(len(table.rows) for table in tables if not table.folded) <= 16
    assert sum(len(table.rows) for table in tables) <= 50
    tribes = next(table for table in tables if table.caption.startswith("By tribe"))
    names = [row[1].split()[0] for row in tribes.rows]
    assert names == ["Kikuyu", "Luo", "Kamba", "Somali"] and not tribes.folded
    shown = {
        row[0] for table in tables if "other attributes" in table.caption for row in table.rows
    }
    assert {"gender", "age", "Bantu"} <= shown
    assert any("harsh" in row[3] for t in tables if "Flagged" in t.caption for row in t.rows)


def test_an_undefined_score_gets_a_reason_and_no_verdict(upstream):
    data = upstream(80)
    data.task("trust", [0.5] * 80, "continuous")
    data.task("emotion", [[]] * 80, "multi", ["anger", "joy"])
    for task in ("trust", "emotion"):
        data.model("ngram", task, 0.4 * data.rng.random((80, 2)))
    summary = data.evaluate()
    trust, emotion = blocks(summary, Bullets)[0].items
    assert trust.endswith("AUC is undefined: only one class occurs.")
    assert emotion.endswith("macro F1 is undefined: no row has a label.")
    cells = [str(cell) for table in blocks(summary, Table) for row in table.rows for cell in row]
    assert not [cell for cell in cells if "undefined" in cell and cell.endswith("†")]


def test_three_people_prove_nothing(upstream):
    data = upstream(12, fold=pl.Series([None] * 12, dtype=pl.Int32))
    truth = np.linspace(0, 1, 12)
    data.task("trust", truth, "continuous")
    data.model("ngram", "trust", np.column_stack([truth, truth]))
    scores = data.evaluate().tasks[0].boards[0].scores("ngram")
    assert scores.metrics["rmse"].value == 0 and "beats" not in scores.verdicts.values()


def test_a_model_with_one_answer_is_not_passed_off_as_fair(upstream):
    data = upstream(400, attr_gender=["Female", "Male"] * 200)
    truth = data.rng.random(400)
    data.task("trust", truth, "continuous")
    data.model("ngram", "trust", np.column_stack([truth, 0.6 + 0.3 * truth]))
    sentences = blocks(data.evaluate(), Bullets)[1].items
    assert any("answers “high” for 100% of rows" in sentence for sentence in sentences)
