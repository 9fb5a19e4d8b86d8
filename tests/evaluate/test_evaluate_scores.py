import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_rel
from sklearn import metrics as sk

from mavuno.evaluate import stage
from mavuno.evaluate.report import sections
from mavuno.runtime.blocks import Table
from mavuno.votes.merge import TIE


def board_of(task, scope):
    return next(board for board in task.boards if board.scope == scope)


def values(scores, *names):
    return [scores.metrics[name].value for name in names]


def test_each_set_of_rows_matches_scikit_learn(posts):
    topic, emotion = posts.evaluate().tasks
    split = posts.frame["split"].to_numpy()
    assert [board.scope for board in topic.boards] == ["cross-validation", "test", "validation"]
    for scope in ("cross-validation", "test", "validation"):
        own = (split == scope) | (scope == "cross-validation")
        truth, scores = posts.truth[own], posts.scores[own]
        found = values(board_of(topic, scope).scores("ngram"), "accuracy", "macro_f1", "auc")
        assert found == pytest.approx(
            [
                sk.accuracy_score(truth, scores.argmax(axis=1)),
                sk.f1_score(truth, scores.argmax(axis=1), average="macro"),
                sk.roc_auc_score(truth, scores, multi_class="ovr"),
            ]
        )
        truth, scores = posts.emotions[own], posts.emotion_scores[own]
        found = values(board_of(emotion, scope).scores("ngram"), "weighted_f1", "auc")
        expected = sk.f1_score(truth, scores >= 0.5, average="weighted")
        assert found == pytest.approx([expected, sk.roc_auc_score(truth, scores)])
    assert (topic.boards[0].rows, topic.boards[0].people) == (900, 300)


def test_an_official_test_set_is_the_one_quoted(posts):
    posts.frame = posts.frame.with_columns(official_split="split")
    topic = posts.evaluate().tasks[0]
    assert (topic.boards[0].scope, topic.audits[0].scope) == ("test", "cross-validation")


@pytest.mark.parametrize(("ties", "high"), [("high", 0.7), ("low", 0.4)])
def test_a_model_with_skill_can_still_lose_to_always_high(upstream, ties, high):
    data = upstream(600)
    truth = data.rng.permutation(np.repeat([0.2, 0.5, 0.9], [180, 180, 240]))
    data.task("trust", truth, "continuous", ties=ties)
    value = truth + data.rng.normal(0, 0.8, 600)
    data.model("weak", "trust", np.column_stack([value, 1 / (1 + np.exp(1 - value))]))
    fold_means = 0.5 + data.frame["fold"].to_numpy() / 100
    data.model("trivial", "trust", np.column_stack([fold_means, np.full(600, high)]))
    summary = data.evaluate()
    board = summary.tasks[0].boards[0]
    best = max(s.metrics["f1"].value for s in board.models if s.trivial)
    assert best == pytest.approx(2 * high / (1 + high))
    assert values(board.scores("trivial"), "auc", "r") == [0.5, None]
    verdicts = board.scores("weak").verdicts
    assert [verdicts[name] for name in ("auc", "f1", "rmse")] == ["beats", "no", "no"]
    table = next(b for b in sections(summary, public=True)[1].blocks if isinstance(b, Table))
    assert table.rows[0][0] == f"trivial (baseline: always {ties})"
    assert [cell.endswith("†") for cell in table.rows[-1]] == [False, False, True, True, False]


def test_folds_and_seeds_give_spreads_and_a_paired_t_test(upstream):
    data = upstream(300)
    truth, fold = data.rng.integers(2, size=300), data.frame["fold"].to_numpy()
    data.task("topic", np.array(["a", "b"])[truth], labels=["a", "b"])
    answers = [np.where(data.rng.random(300) < right, truth, 1 - truth) for right in (0.9, 0.8)]
    for seed, answer in enumerate(answers):
        data.model("ngram", "topic", np.eye(2)[answer], seed=seed)
    board = data.evaluate().tasks[0].boards[0]
    scores, right = board.scores("ngram"), np.array(answers) == truth
    by_fold = [right[:, fold == n].mean() for n in range(5)]
    assert scores.metrics["accuracy"].value == pytest.approx(right.mean())
    assert scores.over_seeds["accuracy"].deviation == pytest.approx(right.mean(1).std(ddof=1))
    assert scores.over_folds["accuracy"].deviation == pytest.approx(np.std(by_fold, ddof=1))
    assert "ece" not in scores.metrics
    trivial = [np.mean(truth[fold == n] == np.bincount(truth).argmax()) for n in range(5)]
    (difference,) = (d for d in board.differences if d.metric == "accuracy")
    assert difference.folds_p == pytest.approx(ttest_rel(by_fold, trivial).pvalue)


def test_llm_labels_are_reviewed_but_never_scored_as_truth(upstream):
    data, actual = upstream(200), np.arange(200) // 4 % 2
    given = np.where(np.arange(200) == 8, 1 - actual, actual)
    origins = np.where(np.arange(200) % 4 == 0, "llm", "human")
    data.task("topic", np.array(["a", "b"])[given], labels=["a", "b"], origin=origins)
    data.model("ngram", "topic", 0.125 + 0.75 * np.eye(2)[actual])
    (task,) = data.evaluate().tasks
    assert task.boards[0].rows == 150
    assert values(task.boards[0].scores("ngram"), "accuracy") == [1]
    listed = pl.read_csv(data.out / "label-errors.csv").drop("task", "text")
    assert listed.rows() == [("id00008", "a" if given[8] == 0 else "b", "llm", "a", 0.75)]


def test_an_unsettled_tie_is_never_scored(upstream):
    data = upstream(8)
    data.task("topic", ["b", *["a"] * 7], labels=["a", "b"])
    data.labels[0] = data.labels[0].with_columns(method=pl.Series([TIE, *["unanimous"] * 7]))
    data.model("ngram", "topic", [[0.9, 0.1]] * 8)
    board = data.evaluate().tasks[0].boards[0]
    assert board.rows == 7 and values(board.scores("ngram"), "accuracy") == [1]


def test_models_that_read_the_whole_respondent_are_not_compared_with_the_others(survey):
    survey.models["harsh"].reads_respondent = True
    board = survey.evaluate().tasks[0].boards[0]
    assert {d.second for d in board.differences} == {"trivial"}


def test_a_feature_that_the_model_misses_is_found(upstream):
    data = upstream(500, tax_sheng=(np.arange(500) < 3).astype(int))
    truth = data.rng.random(500)
    value = truth - 0.1 * data.frame["tax_tribal"].to_numpy() + data.rng.normal(0, 0.1, 500)
    data.task("trust", truth, "continuous")
    data.model("ngram", "trust", np.column_stack([value, value.clip(0, 1)]))
    main, pairs = data.evaluate().tasks[0].regressions
    flags = data.frame["tax_tribal", "tax_loanwords", "tax_code_mixing"].to_numpy()
    expected = sm.OLS(truth - value, sm.add_constant(flags)).fit()
    sheng, tribal, *others = main.coefficients
    assert sheng.reason == "too few people have it" and len(pairs.coefficients) == 10
    assert tribal.value == pytest.approx(expected.params[1])
    assert tribal.corrected_p == pytest.approx(3 * expected.pvalues[1])
    assert all(other.corrected_p > 0.05 for other in others)


def test_a_task_with_no_held_out_rows_is_reported(upstream):
    data = upstream(8, split=["train"] * 8, fold=pl.Series([None] * 8, dtype=pl.Int16))
    data.task("topic", ["a", "b"] * 4, labels=["a", "b"])
    summary = data.evaluate()
    assert summary.tasks == [] and "topic was not evaluated" in summary.findings[0].message


@pytest.mark.parametrize("rows", [1, 4])
def test_one_person_and_one_class_give_reasons_and_no_false_certainty(upstream, rows):
    data = upstream(rows, author=["me"] * rows, group=[0] * rows, attr_tribe=["Luo"] * rows)
    data.task("topic", ["a"] * rows, labels=["a", "b"])
    data.task("trust", [0.5] * rows, "continuous")
    for task in ("topic", "trust"):
        data.model("ngram", task, [[0.6, 0.4]] * rows)
    summary = stage.run(data.context())
    for task in summary.tasks:
        scores = task.boards[0].scores("ngram")
        assert scores.metrics["auc"].reason == "only one class occurs"
        assert scores.metrics["accuracy"].low is None and "beats" not in scores.verdicts.values()
    assert "undefined: only one class occurs" in repr(sections(summary, public=False))


@pytest.mark.parametrize("recoded", [0, 3, 80])
def test_a_label_is_scored_only_on_rows_that_were_coded_for_it(upstream, recoded):
    data, row = upstream(120), np.arange(120)
    themes = [["old"] * (n % 3 == 0) + ["new"] * (n % 2 == 0 and n < recoded) for n in range(120)]
    data.task("themes", themes, "multi", ["old", "new"])
    codebooks = pl.Series([None if n < recoded else '["old"]' for n in row])
    data.labels[0] = data.labels[0].with_columns(codebook=codebooks)
    data.model("ngram", "themes", np.column_stack([row % 3 == 0, row % 2 == 0]))
    summary = data.evaluate()
    board = summary.tasks[0].boards[0]
    assert (board.rows, board.scores("ngram").metrics["macro_f1"].value) == (120, 1)
    assert any("uncoded for new" in finding.message for finding in summary.findings)


def test_each_label_of_partly_coded_rows_gets_the_figures_of_its_own_rows(upstream):
    def results(rows, coded):
        rng, labels = np.random.default_rng(5), np.array(["old", "new"])
        truth, noise = rng.random((300, 2)) < 0.4, rng.random((300, 2))
        truth[coded:, 1] = False
        data = upstream(rows, attr_tribe=(["Luo", "Kamba"] * 130 + ["Meru"] * 40)[:rows])
        data.task("themes", [list(labels[own]) for own in truth[:rows]], "multi", list(labels))
        codebooks = pl.Series([None if n < coded else '["old"]' for n in range(rows)], dtype=str)
        data.labels[0] = data.labels[0].with_columns(codebook=codebooks)
        scores = (0.3 * truth + 0.7 * noise)[:rows]
        data.model("ngram", "themes", scores)
        task = data.evaluate().tasks[0]
        errors = (scores - truth[:rows]) ** 2
        errors[coded:, 1] = errors[coded:, 0]
        ngram = task.boards[0].scores("ngram")
        assert ngram.metrics["brier"].value == pytest.approx(errors.mean())
        classes = [(c.rows, c.f1.value, c.auc.value) for c in ngram.classes]
        gaps = {
            (c.label, c.group): (c.people, c.true_positive_rates, c.false_positive_rates)
            for c in task.audits[0].comparisons
        }
        return classes, gaps

    (old, new), gaps = results(300, 270)
    assert old == results(300, 300)[0][0] and gaps["old", "Meru"][0] == 40
    classes, alone = results(270, 270)
    assert new == classes[1] and gaps["new", "Luo"] == alone["new", "Luo"]
    assert ("new", "Meru") not in gaps  # only ten of them were coded for it


def test_a_label_that_no_training_row_was_coded_for_is_not_averaged_in(upstream):
    data, row = upstream(120, fold=pl.Series([None] * 120, dtype=pl.Int64)), np.arange(120)
    coded = row % 4 > 1  # validation and test
    themes = [["old"] * (n % 3 == 0) + ["new"] * (n % 5 == 0 and n % 4 > 1) for n in range(120)]
    data.task("themes", themes, "multi", ["old", "new"])
    codebooks = pl.Series([None if own else '["old"]' for own in coded])
    data.labels[0] = data.labels[0].with_columns(codebook=codebooks)
    data.model("ngram", "themes", np.column_stack([row % 3 == 0, row < 0]))
    summary = data.evaluate()
    scores = [board.scores("ngram").metrics["macro_f1"].value for board in summary.tasks[0].boards]
    assert scores == [1, 1]
    assert any("No training row is coded for new" in found.message for found in summary.findings)
