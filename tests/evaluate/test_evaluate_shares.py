import numpy as np
import polars as pl
import pytest
from standins.surveys import fixed_survey

import mavuno
from mavuno.errors import InputError
from mavuno.evaluate import stage
from mavuno.evaluate.report import sections


def shares(data, **settings):
    data.summary = data.evaluate(**settings)
    return pl.read_parquet(data.out / "shares.parquet")


def one(table, **wanted):
    return table.filter(**wanted).row(by_predicate=pl.lit(True), named=True)


def test_a_surveys_design_reaches_its_shares_and_its_scales(upstream):
    given = fixed_survey()
    data = upstream(
        240,
        weight=given["weight"],
        stratum=given["stratum"],
        cluster=given["cluster"] % 10,  # numbered afresh in each stratum
        scale_worry=given["score"],
        attr_gender=np.array(["Female", "Male"])[given["group"]],
        created_at=np.array(["2024-01-31", "2024-02-01"] * 120, "datetime64[us]"),
    )
    data.task("theme", np.where(given["theme"], "cost", "wait"), labels=["cost", "wait"])
    table = shares(data)
    theme, worry = one(table, label="cost", group="Male"), one(table, task="worry", by="overall")
    assert (theme["low"], theme["high"]) == pytest.approx((0.125321211, 0.401581577))  # as R has it
    assert (worry["low"], worry["high"]) == pytest.approx((0.672374462, 0.861024089))
    assert table.filter(by="month", label="cost")["group"].to_list() == ["2024-01", "2024-02"]
    assert theme["weighted"] and theme["people"] == 59


def coded_survey(upstream, random=True):
    """An LLM sees the theme too often among women, and humans coded every fourth row."""
    rows, rng = 2400, np.random.default_rng(3)
    women, truth = rng.random(rows) < 0.5, rng.random(rows) < 0.3
    llm, drawn = truth | (women & (rng.random(rows) < 0.4)), np.arange(rows) % 4 == 3
    data = upstream(rows, attr_gender=np.where(women, "Female", "Male"))
    final = np.where(np.where(drawn, truth, llm), "yes", "no")
    data.task("cost", final, labels=["no", "yes"], origin=np.where(drawn, "human", "llm"))
    data.guesses = np.eye(2)[llm.astype(int)]
    machine = pl.Series(data.guesses).arr.to_list()
    data.coding = [data.coding[0].with_columns(machine=machine, random=drawn & random)]
    data.true_share, data.drawn = truth[women].mean(), drawn
    return data


def test_an_llms_errors_are_corrected_within_each_group(upstream):
    data = coded_survey(upstream)
    own = one(shares(data), label="yes", group="Female")
    assert own["method"] == "LLM, corrected" and own["uncorrected"] > 0.55
    assert own["low"] < data.true_share < own["high"] < 0.4


def test_a_models_errors_are_corrected_where_there_is_no_llm(upstream):
    data = coded_survey(upstream)
    data.coding = [data.coding[0].filter("random").drop("machine")]
    data.model("ngram", "cost", 0.1 + 0.8 * data.guesses)
    alone = one(shares(data), label="yes", group="Male")
    data.unlabelled = [data.predictions[0].filter(~data.drawn).gather_every(2)]
    helped = one(shares(data), label="yes", group="Male")
    assert (alone["method"], helped["method"]) == ("human sample", "model, corrected")
    assert helped["low"] < 0.3 < helped["high"]
    assert helped["standard_error"] < 0.85 * alone["standard_error"]


def test_picked_rows_correct_nothing_and_the_table_says_so(upstream):
    data = coded_survey(upstream, random=False)
    assert set(shares(data)["method"]) == {"LLM, uncorrected"}
    assert "uncorrected" in sections(data.summary, public=True)[0].blocks[1].caption


def test_rows_coded_before_a_theme_existed_do_not_count_against_it(upstream):
    data = upstream(100)
    data.task("themes", [["new"]] * 20 + [[]] * 80, "multi", ["old", "new", "newest"])
    coded = [[0.0, 1, np.nan]] * 20 + [[0.0, 0, np.nan]] * 20 + [[0.0, np.nan, np.nan]] * 60
    data.coding = [data.coding[0].with_columns(human=pl.Series(coded, dtype=pl.List(pl.Float64)))]
    table = shares(data)
    assert table.select("label", "estimate", "rows").rows() == [("old", 0, 100), ("new", 0.5, 40)]


def test_a_small_group_is_neither_published_nor_left_as_a_difference(upstream):
    data = upstream(115, attr_tribe=["Luo"] * 70 + ["Kamba"] * 40 + ["Rendille"] * 5)
    data.task("theme", ["a", "b", "b", "a", "b"] * 23, labels=["a", "b"])
    summary = stage.run(data.context())
    private = pl.read_csv(data.out / "shares.csv")
    assert set(private["group"]) == {"all", "Luo", "Kamba", "Rendille"}
    assert set(pl.read_csv(data.out / "card" / "shares.csv")["group"]) == {"all", "Luo"}
    assert "Rendille" not in (data.out / "results.json").read_text()
    assert "Rendille" not in repr(sections(summary, public=True))


@pytest.mark.parametrize(
    ("sizes", "groups", "withheld"),
    [
        ({"Luo": 99, "Kamba": 98, "Meru": 3}, {}, {"Kamba"}),  # two decimals of 99 give the count
        ({"Luo": 400, "Kamba": 98, "Meru": 3}, {}, set()),
        ({"Luo": 90, "Kamba": 60, "Meru": 8, "Teso": 25}, {}, set()),
        (  # Bantu less Kamba is Meru, and the others less Luo are Teso
            {"Luo": 90, "Kamba": 60, "Meru": 8, "Teso": 25},
            {"Bantu": {"attribute": "tribe", "values": ["Bantu"]}},
            {"Kamba", "Luo"},
        ),
    ],
)
def test_shares_and_audit_withhold_what_subtraction_needs(upstream, sizes, groups, withheld):
    data = upstream(sum(sizes.values()), attr_tribe=np.repeat(list(sizes), list(sizes.values())))
    data.task("theme", data.rng.choice(["a", "b"], data.frame.height), labels=["a", "b"])
    data.model("ngram", "theme", data.rng.dirichlet([1, 1], data.frame.height))
    summary = data.evaluate(groups=groups)
    public, shown = summary.public(), {"Luo", "Kamba"} - withheld
    audit = public.tasks[0].audits[0]
    assert {own.group for own in public.shares if own.by == "tribe"} == shown
    assert {own.group for own in audit.group_scores if own.grouping == "tribe"} == shown
    for own in (c for c in audit.comparisons if c.grouping == "tribe"):
        figures = own.true_positive_rates, own.disparate_impact.value
        assert (figures == (None, None)) == (own.group in withheld)
    assert all(own.true_positive_rates for own in summary.tasks[0].audits[0].comparisons)
    assert ("'withheld'" in repr(sections(summary, public=True))) == bool(withheld)


@pytest.fixture
def own_file(tmp_path):
    texts = [
        f"Huduma ya {word} ni {n} kabisa leo" for word in "abcdefgh" for n in ("mbaya", "safi")
    ]
    texts = [f"{text} {'xyz'[n % 3] * (n + 2)} {n}" for n, text in enumerate(texts)]
    rows = pl.DataFrame(
        {
            "note": [f"00{n}" for n in range(19)],
            "text": [*texts, None, texts[1], "=1+1 ni hesabu\nya mistari miwili"],
            "mood": ["bad", "good"] * 8 + ["bad", None, "good"],
        }
    )
    rows.write_csv(tmp_path / "mine.csv")
    (tmp_path / "r.yaml").write_text(
        "name: mine\nversion: 1.0.0\nlicense: mit\nsources: [{path: mine.csv}]\n"
        "tasks: {mood: {column: mood, by: human}}\n"
    )
    return mavuno.Project(tmp_path / "r.yaml", workers=1), rows


def test_the_export_is_the_maintainers_file_row_for_row(own_file, tmp_path):
    project, rows = own_file
    found = project.export(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").select(rows.columns).equals(rows)
    assert found["mavuno_mood"].fillna("").tolist() == ["bad", "good"] * 8 + ["", "good", "good"]
    assert found["mavuno_status"][17].startswith("removed: ")
    project.export(tmp_path / "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").select(rows.columns).equals(rows)
    for name in ("mine.csv", "releases/mine/out.csv", "out.txt"):
        with pytest.raises(InputError, match=name):
            project.export(tmp_path / name)
    assert pl.read_csv(tmp_path / "mine.csv", infer_schema=False).equals(rows)


def test_a_notebook_gets_tidy_tables_and_figures(own_file):
    project, _ = own_file
    scores = project.scores()
    assert len(scores[scores.quoted & (scores.metric == "macro_f1")]) == 1
    assert project.shares().query("by == 'overall'").estimate.sum() == pytest.approx(1)
    assert project.fairness().query("label == 'bad'").empty
    figures = project.figures()
    assert figures["models"].pdf.is_file() and "base64" in figures._repr_html_()


def test_an_export_gives_no_label_to_another_text_under_the_same_id(tmp_path):
    link = "https://x.com/someone/status/163000000000000000"
    texts = ["Huduma ni mbaya sana leo", "Bei imeshuka wiki hii", "Maneno mengine hapa"]
    rows = {"url": [link + n for n in "121"], "text": texts, "mood": ["bad", "good", None]}
    lines = pl.DataFrame(rows | {"café": ["é"] * 3}).write_csv().splitlines(keepends=True)
    (tmp_path / "mine.csv").write_text("".join([*lines[:2], ",,,\n", *lines[2:]]), "cp1252")
    (tmp_path / "r.yaml").write_text(
        "name: mine\nversion: 1.0.0\nlicense: mit\n"
        "sources: [{path: mine.csv, encoding: cp1252}]\ntasks: {mood: {column: mood}}\n"
    )
    found = mavuno.Project(tmp_path / "r.yaml", workers=1).export()
    assert found["mavuno_mood"].fillna("").tolist() == ["bad", "", "good", ""]
    assert found["café"][3] == "é"
