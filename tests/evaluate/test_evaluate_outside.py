import numpy as np
import polars as pl
import pytest

from mavuno.errors import InputError
from mavuno.runtime.spreadsheets import write_csv

LABELS = ["hasi", "chanya"]


@pytest.fixture
def data(upstream):
    """`file` holds, in every shape, what the trained model `own` predicted."""
    data = upstream(120)
    truth = data.rng.integers(2, size=120)
    p = (0.35 + 0.3 * truth + data.rng.normal(0, 0.2, 120)).clip(0.01, 0.99).round(4)
    data.task("hisia", np.array(LABELS)[truth], labels=LABELS)
    data.model("own", "hisia", np.column_stack([1 - p, p]))
    data.file = data.frame.select("id", text="clean_text", no=pl.Series(1 - p), yes=pl.Series(p))
    data.answers = pl.Series(np.array(LABELS)[(p > 0.5).astype(int)])
    return data


def scored(data, table, name="theirs.csv", separator=",", **entry):
    path = data.project.root / name
    if name.endswith("parquet"):
        table.write_parquet(path)
    else:
        table.write_csv(path, separator=separator, decimal_comma=separator == ";")
    return data.evaluate(predictions=[{"path": name, **entry}])


def pair(summary, scope="test"):
    board = next(board for board in summary.tasks[0].boards if board.scope == scope)
    return board.scores("theirs"), board.scores("own")


SHAPES = {
    "label columns": lambda f: (f.select("id", hasi="no", Chanya="yes"), {}),
    "semicolons": lambda f: (
        f.select(ID="id", hisia_hasi="no", hisia_chanya="yes"),
        {"separator": ";"},
    ),
    "prefixed": lambda f: (f.select("id", prob_hasi="no", prob_chanya="yes"), {}),
    "one probability": lambda f: (f, {"task": "hisia", "columns": {"chanya": "yes"}}),
    "percentages": lambda f: (
        f.with_columns(yes=pl.format("{}%", (100 * pl.col("yes")).round(2))),
        {"task": "hisia", "columns": {"chanya": "yes"}},
    ),
    "texts and no ids": lambda f: (f.select("text", hasi="no", chanya="yes").reverse(), {}),
    "repeated rows": lambda f: (pl.concat([f, f]).rename({"no": "hasi", "yes": "chanya"}), {}),
    "the predictions table": lambda f: (
        f.select(
            "id",
            task=pl.lit("hisia"),
            model=pl.lit("theirs"),
            fold=-1,
            scores=pl.concat_list("no", "yes"),
        ),
        {"name": "table.parquet"},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_file_gives_the_same_scores(data, shape):
    table, entry = SHAPES[shape](data.file)
    summary = scored(data, table, **entry)
    theirs, own = pair(summary)
    for name in ("accuracy", "auc", "brier"):
        assert theirs.metrics[name].value == pytest.approx(own.metrics[name].value)
    assert summary.findings == []


def test_released_ids_and_plain_answers_are_read(data):
    from mavuno.release.sharing import opaque_ids

    released = opaque_ids(data.context().vault, data.file["id"])
    table = pl.DataFrame({"id": released, "Hisia": data.answers.str.to_uppercase()})
    theirs, own = pair(scored(data, table))
    assert theirs.metrics["macro_f1"] == own.metrics["macro_f1"] and "ece" not in theirs.metrics


def test_training_rows_count_only_for_a_model_that_never_saw_them(data):
    table = data.file.select("id", hisia=data.answers)
    summary = scored(data, table)
    assert pair(summary, "cross-validation")[0] is None
    assert [(a.scope, a.models) for a in summary.tasks[0].audits][1] == ("test", ["theirs"])
    theirs, own = pair(scored(data, table, unseen=True), "cross-validation")
    assert theirs.metrics["accuracy"] == own.metrics["accuracy"]


def test_skipping_hard_rows_earns_nothing(data):
    right = data.answers == data.labels[0]["value"]
    table = data.file.select("id", hisia=data.answers).filter(right)
    theirs, _ = pair(scored(data, table.extend(pl.DataFrame({"id": "x", "hisia": "hasi"}))))
    assert theirs.unanswered == (~right).filter(data.frame["split"] == "test").sum()
    assert theirs.metrics["accuracy"].value < 1
    summary = scored(data, table.tail(9))
    assert "kept matches 1 row," in summary.findings[0].message
    assert "theirs was not scored" in summary.findings[1].message


def test_whole_ids_with_a_point_match_and_a_blank_task_is_reported(upstream):
    data = upstream(8, id=[str(n) for n in range(8)])
    for task in ("hisia", "hali"):
        data.task(task, LABELS * 4, labels=LABELS)
    table = pl.DataFrame({"id": np.arange(8.0), "hisia": LABELS * 4, "hali": [""] * 8})
    summary = scored(data, table)
    assert pair(summary)[0].metrics["accuracy"].value == 1
    assert [f.message for f in summary.findings] == [
        "theirs.csv: every prediction of hali is blank."
    ]


def test_a_csv_with_guarded_formulas_and_entities_reads_back(upstream):
    data = upstream(8, clean_text=[f"@user chai & mandazi {n}" for n in range(8)])
    data.task("hisia", ["+ve", "-ve"] * 4, labels=["+ve", "-ve"])
    texts = data.frame["clean_text"].str.replace("&", "&amp;")
    write_csv(
        pl.DataFrame({"text": texts, "hisia": ["+ve", "-ve"] * 4}), data.project.root / "theirs.csv"
    )
    summary = data.evaluate(predictions=[{"path": "theirs.csv"}])
    assert summary.findings == [] and pair(summary)[0].metrics["accuracy"].value == 1


def test_several_labels_and_lone_values(upstream):
    data = upstream(8)
    data.task("hali", [["a"], [], ["a", "b"], []] * 2, "multi", ["a", "b"])
    data.task("imani", [0.1, 0.5, 0.5, 0.9] * 2, "continuous", ties="low", range=(0, 1))
    table = data.frame.select(
        "id",
        hali=pl.Series(["a", None, "b; a", "none"] * 2),
        imani=pl.Series([0.1, 0.5, 0.5, 0.9, 0.1, 0.5, 0.5, 33.33]),
    )
    summary = scored(data, table, unseen=True)
    for task in summary.tasks:
        assert (task.boards[0].scope, task.boards[0].rows) == ("all labelled", 8)
        assert task.boards[0].scores("theirs").metrics["accuracy"].value == 1
    assert "outside its range, from line 9" in summary.findings[0].message


@pytest.mark.parametrize(
    ("columns", "entry", "message"),
    [
        ({"hisia": ["hasi", "chnya"]}, {}, "line 3, column 'hisia'.*Did you mean 'chanya'"),
        ({"hasi": ["0.1", "Wanjiru"], "chanya": [1, 1]}, {}, "line 3.*not a number"),
        ({"p": [0.2, 7]}, {"task": "hisia", "columns": {"chanya": "p"}}, "line 3.*from 0 to 1"),
        ({"scores": ["[1, 0]", "[1]"]}, {"task": "hisia"}, "line 3.*a number for each"),
        ({"id": ["id00003"] * 2, "hisia": LABELS}, {}, "line 3.*another prediction"),
        ({"id": ["1.9e+18", "2e+18"], "hisia": LABELS}, {}, "no row with a prediction matches"),
        ({"jibu": LABELS}, {}, "holds no predictions for hisia"),
        ({"hisia": LABELS}, {"model": "own"}, "already a model called 'own'"),
        ({"hisia": LABELS}, {"task": "hisa"}, "Did you mean 'hisia'"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(data, columns, entry, message):
    table = pl.DataFrame({"id": ["id00003", "id00007"], **columns}, strict=False)
    with pytest.raises(InputError, match=message) as refusal:
        scored(data, table, **entry)
    assert "Wanjiru" not in str(refusal.value)


@pytest.mark.parametrize(
    "header", ["pred", "Prediction", "hisia_pred", "predicted hisia", "y_pred"]
)
def test_the_labels_beside_the_predictions_are_not_scored(data, header):
    table = data.file.select("id", hisia=data.labels[0]["value"], **{header: data.answers})
    summary = scored(data, table)
    theirs, own = pair(summary)
    assert theirs.metrics["accuracy"] == own.metrics["accuracy"] and not summary.findings


def test_a_copy_of_the_labels_is_pointed_out(data):
    table = data.file.select("id", hisia=data.labels[0]["value"], jibu=data.answers)
    (finding,) = scored(data, table, unseen=True).findings
    assert "right on every row of hisia" in finding.message


def test_a_prediction_of_no_named_task_is_refused_beside_a_task_column(data):
    data.task("mada", ["a", "b"] * 60, labels=["a", "b"])
    table = data.file.select("id", hisia=data.labels[0]["value"], pred=data.answers)
    with pytest.raises(InputError, match="either 'hisia' or 'pred'"):
        scored(data, table)
