import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mavuno.errors import InputError
from mavuno.io.files import posts
from mavuno.io.files.judge import ReadOptions
from mavuno.io.files.log import FileLog

CSV_ROWS = [
    "sawa,2025-03-13",
    '"mistari\nmiwili",',
    ",2025-03-14",
    "poa,jana",
    "a,b,c",
    '"wazi,',
    "",
]
JSON_ROWS = [{"text": "sawa"}, {"text": None}, {"text": "poa", "user": "juma"}]
FILES = {
    "csv": st.lists(st.sampled_from(CSV_ROWS), max_size=2).map(
        lambda rows: "\n".join(["text,date", "moja,", "mbili,", *rows])
    ),
    "jsonl": st.lists(st.sampled_from([*map(json.dumps, JSON_ROWS), "{oops"]), max_size=1).map(
        lambda rows: "\n".join(['{"text": "moja"}', *rows])
    ),
    "json": st.lists(st.sampled_from(JSON_ROWS), min_size=1).map(lambda r: json.dumps(r, indent=1)),
}


def read(logs):
    return pl.concat(rows.cells for rows in posts.stream_files(logs, ReadOptions()))


@pytest.mark.parametrize("suffix", FILES)
@settings(max_examples=5)
@given(data=st.data())
def test_joined_files_read_as_they_do_one_by_one(tmp_path_factory, suffix, data):
    folder = tmp_path_factory.mktemp("files")
    for number in range(5):
        (folder / f"{number}.{suffix}").write_text(data.draw(FILES[suffix]))
    together, alone = (FileLog.of_files(sorted(folder.iterdir())) for _ in range(2))
    assert read(together).equals(pl.concat(read([log]) for log in alone))
    assert [(log.rows, sorted(log.messages())) for log in together] == [
        (log.rows, sorted(log.messages())) for log in alone
    ]


def test_many_small_files_are_one_batch(tmp_path):
    for number in range(30):
        (tmp_path / f"{number:02}.csv").write_text(f"text\nhabari {number}\n")
    [rows] = posts.stream_files(FileLog.of_files(sorted(tmp_path.iterdir())), ReadOptions())
    assert rows.cells["text", "file", "line"].row(-1) == ("habari 29", "29.csv", 2)


def test_one_file_s_dates_prove_nothing_about_another_s(tmp_path):
    (tmp_path / "a.csv").write_text("text,date\nsawa,25/02/2024\n")
    (tmp_path / "b.csv").write_text("text,date\npoa,01/02/2024\n")
    with pytest.raises(InputError, match=r"b\.csv, line 2: 01/02/2024 may have"):
        posts.read_post_frame(tmp_path)
