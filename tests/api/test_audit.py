import pytest

from mavuno.api.audit import audit
from mavuno.errors import InputError

FARE = "Nauli ya kutoka Rongai hadi town imepanda tena leo asubuhi na hakuna mtu anaeleza sababu"
RAIN = "Mvua imenyesha usiku kucha na barabara zote za mtaa zimejaa maji"


def write(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def test_the_command_reports_overlap_and_leaves_only_the_page(cli, tmp_path):
    header = "tweet\tlabel"
    write(tmp_path / "swa_train.tsv", header, f"{FARE}\tneg", f"{RAIN}\tneg", f"{RAIN}\tpos")
    write(tmp_path / "swa_test.tsv", header, f"{FARE} aki\tpos", "Piga 0712 345 678 sasa\tneg")
    write(tmp_path / "overrides.csv", "another recipe's,file")
    before = set(tmp_path.iterdir())
    done = cli("audit", "swa_train.tsv", "swa_test.tsv")
    assert (done.returncode, done.stdout) == (0, "Review report: audit.html\n"), done.stderr
    assert "Test rows that are also in train: 1." in done.stderr
    assert "copies were labelled differently: 1." in done.stderr
    assert "hold personal data, by kind: phone 1." in done.stderr
    assert set(tmp_path.iterdir()) - before == {tmp_path / "audit.html"}
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert "<h2>Overlap</h2>" in page and "0712" not in page


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    files = [
        write(tmp_path / split / "swa.csv", "id,text", f"7,{FARE}") for split in ("dev", "test")
    ]
    summary = audit(files, tmp_path / "page.html")["curate"]
    overlaps = [(o.part, o.other, o.same_text) for o in summary.overlaps]
    assert overlaps == [("dev swa", "test swa", 1), ("test swa", "dev swa", 1)]


def test_the_text_column_can_be_named(tmp_path):
    file = write(tmp_path / "pairs.csv", "text,tafsiri", f"It rained all night,{RAIN}")
    summary = audit([file], tmp_path / "page.html", text_column="tafsiri")["curate"]
    assert summary.languages == {"sw": 1}


def test_the_page_never_replaces_a_data_file(tmp_path):
    file = write(tmp_path / "posts.csv", "text", RAIN)
    with pytest.raises(InputError, match="not the name of a page"):
        audit([file], file)
    assert RAIN in file.read_text()
