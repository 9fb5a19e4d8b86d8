import re

import matplotlib
import numpy as np
import polars as pl
import pytest

from mavuno.evaluate import stage
from mavuno.evaluate.figures import draw_figures, fairness
from mavuno.evaluate.report import sections
from mavuno.evaluate.report.card import card_sections
from mavuno.evaluate.summary import EvaluateSummary
from mavuno.runtime.blocks import Bullets, Figure, Paragraph, RowList, Table
from mavuno.runtime.listings import listing_path


def blocks(summary, kind, public=False):
    found = sections(summary, public=public)
    return [block for section in found for block in section.blocks if isinstance(block, kind)]


def test_every_picture_is_a_column_wide_in_three_formats_below_its_findings(survey):
    summary = stage.run(survey.context(**survey.settings))
    paths = [survey.out / figure.path for figure in blocks(summary, Figure, public=True)]
    assert {"gaps", "auc-xauc", "depth", "models", "coefficients"} <= {path.stem for path in paths}
    for path in paths:
        assert path.read_bytes().startswith(b"\x89PNG")
        pdf = path.with_suffix(".pdf").read_bytes()
        assert b"/MediaBox [ 0 0 218.16 " in pdf and b"/Type3" not in pdf  # 7.7 cm
        assert 'width="218.16pt"' in path.with_suffix(".svg").read_text()
    assert not any(isinstance(s.blocks[0], Figure) for s in sections(summary, public=True))
    sentences = [item for block in blocks(summary, Bullets) for item in block.items]
    (tribe,) = (sentence for sentence in sentences if sentence.startswith("By tribe: In trust"))
    assert ", harsh " in tribe and "among “Luo”" in tribe
    assert any("at or above the median" in block.text for block in blocks(summary, Paragraph))
    assert [f.needs_decision for f in summary.findings if f.message.startswith("By tribe")] == [
        True
    ]
    assert "DI 1 & DI 2 & DI 3 & FV 1" in (survey.out / "tables" / "fairness_1.tex").read_text()


def test_a_fairness_plot_shows_every_group_that_is_large_enough(upstream, tmp_path):
    names = [f"ward-{number:02d}" for number in range(70)]
    data = upstream(2101, attr_ward=[*names * 30, "hamlet"])
    data.task("trust", data.rng.random(2101), "continuous")
    data.model("ngram", "trust", data.rng.random((2101, 2)))
    public = data.evaluate().public()
    for draw in (fairness.gaps, fairness.groups):
        pages = list(draw(public))
        shown = [text.get_text() for page in pages for text in page.axes[0].texts]
        assert sorted(set(shown) - {"ward"}) == names
        assert max(page.get_figheight() for page in pages) < 9


def test_pictures_repeat_and_take_labels_as_text(posts, tmp_path):
    posts.specs.pop()
    summary = stage.run(posts.context())
    assert "confusion" in [picture.name for picture in summary.figures]
    with matplotlib.rc_context({"axes.facecolor": "red"}):
        draw_figures(summary.public(), tmp_path / "again")
    for file in (posts.out / "figures").iterdir():
        assert file.read_bytes() == (tmp_path / "again" / file.name).read_bytes()
    assert "&lt;b&gt;_x^" in (tmp_path / "again" / "confusion.svg").read_text()


def test_the_public_form_has_no_rows_timings_or_small_groups(survey):
    survey.labels[0][7, "value"] = "-3"
    survey.frame[3, "attr_tribe"] = "El Molo"
    summary = survey.evaluate(**survey.settings)
    assert "Rendille (" in repr(blocks(summary, Table))
    assert "Rendille (" not in repr(sections(summary, public=True))
    assert summary.public().model_dump_json().count("Rendille") == 2  # by name, once a task
    for private in ("El Molo", "12.345"):
        assert private in summary.model_dump_json() and private in repr(blocks(summary, Table))
    disputed = [listing_path(survey.out, rows.listing) for rows in blocks(summary, RowList)]
    assert "id00007" in pl.read_parquet(disputed)["id"] and not blocks(summary, RowList, True)
    for private in ("El Molo", "id00007", "jibu la siri", "12.345"):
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


def test_public_sizes_are_the_same_whether_a_small_group_has_one_person_or_four(upstream):
    def sizes(other):
        genders = ["Other"] * other + ["Female"] * (302 - other) + ["Male"] * 300
        data = upstream(602, attr_gender=genders)
        data.task("topic", data.rng.choice(["a", "b"], 602), labels=["a", "b"])
        data.model("ngram", "topic", data.rng.dirichlet([1, 1], 602))
        public = data.evaluate().public().model_dump_json()
        return sorted(re.findall(r'(?:people|left_out)":[0-9]+', public))

    assert sizes(1) == sizes(4) and {'people":300', 'people":602'} <= set(sizes(1))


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


def test_the_card_speaks_by_attribute_and_names_the_groups_too_small_to_judge(survey):
    survey.frame[3, "attr_tribe"] = "El Molo"
    parts = {s.title: s.blocks for s in card_sections(survey.evaluate(**survey.settings).public())}
    by = dict(item.split(": ", 1) for item in parts["Fairness"][1].items)
    assert by["By tribe"].endswith("Too small to judge: Rendille and 1 smaller group.")
    assert by["By gender"] == "No gap beyond chance for Female and Male."
    assert "automatic flags" in parts["Baselines"][-1].text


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


def test_a_shortened_table_has_its_complete_list(upstream, monkeypatch):
    monkeypatch.setattr("mavuno.evaluate.exports.MOST_AUDIT_ROWS", 1)
    data = upstream(301, attr_ward=[*["a", "b", "c"] * 100, "hamlet"])
    data.task("trust", data.rng.random(301), "continuous")
    data.model("ngram", "trust", data.rng.random((301, 2)))
    tables = {table.listing: table for table in blocks(data.evaluate(), Table) if table.listing}
    whole = {name: pl.read_parquet(listing_path(data.out, name)) for name in tables}
    assert len(tables["group-scores"].rows) == 1
    assert {"a", "b", "c"} <= set(whole["group-scores"]["group"])
    assert whole["fairness"].equals(pl.read_parquet(data.out / "fairness.parquet"))
    assert whole["shares"].filter(group="hamlet").select("estimate", "people").rows() == [
        (None, None)
    ]
