import pandas as pd
import pytest

import mavuno
from mavuno.errors import InputError

FARE = "Nauli ya kutoka Rongai hadi town imepanda tena leo asubuhi na hakuna mtu anaeleza sababu"
RAIN = "Mvua imenyesha usiku kucha na barabara zote za mtaa zimejaa maji"


def write(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_the_command_lists_leaks_fails_and_leaves_only_the_page_and_its_lists(cli, tmp_path):
    header = "tweet\tlabel"
    write(tmp_path / "swa_train.tsv", header, f"{RAIN}\tneg", f"{FARE}\tneg", f"{RAIN}\tpos")
    write(tmp_path / "swa_test.tsv", header, f"{FARE} aki\tpos", "Piga 0712 345 678 sasa\tneg")
    write(tmp_path / "overrides.csv", "another recipe's,file")
    before = set(tmp_path.iterdir())
    done = cli("audit", "swa_train.tsv", "swa_test.tsv", "-o", "my audit.html")
    assert (done.returncode, done.stdout) == (1, "Review report: my audit.html\n"), done.stderr
    assert "fail a check:\n  Test rows that are also in train: 1." in done.stderr
    assert "copies were labelled differently: 1." in done.stderr
    assert "hold personal data, by kind: phone 1." in done.stderr
    page, lists = tmp_path / "my audit.html", tmp_path / "my audit-lists"
    assert set(tmp_path.iterdir()) - before == {page, lists}
    assert 'href="my%20audit-lists/curate-test-in-train.csv"' in page.read_text(encoding="utf-8")
    assert not any("0712" in file.read_text("utf-8") for file in [page, *lists.iterdir()])
    (leak,) = pd.read_csv(lists / "curate-test-in-train.csv").itertuples()
    assert (leak.file, leak.line) == ("swa_test.tsv", 2)
    assert (leak.duplicate_file, leak.duplicate_line, leak.duplicate_text) == (
        "swa_train.tsv",
        3,
        FARE,
    )
    assert 0.9 < leak.similarity < 1


def test_a_test_set_copied_whole_with_its_ids_fails_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = pd.DataFrame({"id": ["a", "b"], "text": [FARE, RAIN]})
    found = mavuno.audit({"train": train, "test": train})
    assert found.failures == ["Test rows that are also in train: 2."]
    leaks = found.leaks[["file", "line", "duplicate_file", "similarity"]].to_numpy().tolist()
    assert leaks == [["test.parquet", line, "train.parquet", 1] for line in (1, 2)]
    assert found.findings["level"][0] == "stop" and found.personal_data.empty
    assert "Failed: 1 problem needs a fix" in found._repr_html_()
    assert not list(tmp_path.iterdir())


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    files = [
        write(tmp_path / split / "swa.csv", "id,text", f"7,{FARE}") for split in ("dev", "test")
    ]
    found = mavuno.audit(files)
    overlaps = found.overlap[["part", "other", "same_text"]].to_numpy().tolist()
    assert overlaps == [["dev swa", "test swa", 1], ["test swa", "dev swa", 1]]
    assert found.leaks["duplicate_split"].tolist() == ["validation"] and not found.failures


def test_the_text_column_can_be_named_and_the_page_never_replaces_a_data_file(tmp_path):
    file = write(tmp_path / "pairs.csv", "text,tafsiri", f"It rained all night,{RAIN}")
    found = mavuno.audit(file, text="tafsiri")
    assert "imenyesha" in found.html and found.verdict == "Passed"
    with pytest.raises(InputError, match="not the name of a page"):
        found.save(file)
    assert RAIN in file.read_text()


def test_shared_rows_never_pass_because_a_split_is_named_in_another_way():
    rows = pd.DataFrame({"text": [FARE, RAIN]})
    found = mavuno.audit({"swaTrain": rows, "TESTSET": rows, "contest": rows[:1]})
    assert found.failures == ["Test rows that are also in train: 2."]
    unknown = found.findings.query("level == 'decide'")["message"].item()
    assert "The split of contest is unknown" in unknown
