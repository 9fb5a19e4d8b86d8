import csv
import errno
import shutil
from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavuno.runtime.atomic import replacing, replacing_folder
from mavuno.runtime.fingerprints import matching
from mavuno.runtime.spreadsheets import write_csv
from mavuno.runtime.tables import rebatch, scan, write_table
from mavuno.runtime.vault import Vault


@given(st.lists(st.integers(0, 12), max_size=8), st.integers(1, 7))
def test_rebatching_keeps_every_row_in_order(sizes, rows):
    numbers = iter(range(sum(sizes)))
    frames = [pl.DataFrame({"n": [next(numbers) for _ in range(s)]}, {"n": int}) for s in sizes]
    batches = list(rebatch(frames, rows))
    assert [n for batch in batches for n in batch["n"]] == list(range(sum(sizes)))
    assert all(batch.height == rows for batch in batches[:-1])


def test_an_empty_table_keeps_its_schema(tmp_path):
    table = tmp_path / "[draft] id=1" / "votes"
    assert write_table([], table, {"id": pl.String}) == 0
    assert scan(table).collect().schema == {"id": pl.String}


def test_brackets_in_an_existing_folder_are_not_wildcards(tmp_path):
    folder = tmp_path / "[draft]"
    folder.mkdir()
    (folder / "a.csv").touch()
    assert matching(folder / "*.csv") == [folder / "a.csv"]


def test_pseudonyms_depend_on_the_key_and_the_namespace(tmp_path):
    ours, theirs = Vault(tmp_path / "ours"), Vault(tmp_path / "theirs")
    ours.create()
    theirs.create()
    names = pl.Series(["amina", None, "amina", "juma"])
    amina, nobody, again, juma = ours.pseudonyms("author", names)
    assert amina == again != juma and nobody is None
    assert amina not in (ours.pseudonyms("id", names)[0], theirs.pseudonyms("author", names)[0])


def test_the_ledger_remembers_rows_that_later_versions_lack(tmp_path):
    vault = Vault(tmp_path)
    vault.write_ledger("1.9.0", pl.DataFrame({"id": ["a", "b"], "split": ["test", "unlabelled"]}))
    vault.write_ledger("1.10.0", pl.DataFrame({"id": ["b"], "split": ["train"]}))
    assert vault.ledger().collect()["split"].to_list() == ["test", "train"]
    before = replace(vault, replacing="1.10.0").ledger().collect()
    assert before["split"].to_list() == ["test", "unlabelled"]


def test_no_csv_cell_runs_as_a_formula(tmp_path):
    cells = ["=1+1", "@user habari", " -cmd", "-1.5", "sawa"]
    write_csv(pl.DataFrame({"=text": cells}), tmp_path / "out.csv")
    written = [cell for (cell,) in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert written == ["'=text", "'=1+1", "'@user habari", "' -cmd", "-1.5", "sawa"]


@pytest.mark.parametrize("writing", [replacing, replacing_folder])
@pytest.mark.parametrize(
    ("message", "free", "is_full"),
    [
        ("I/O error: No space left on device (os error 28)", 10**9, True),
        ("Invalid thrift: transport error", 0, True),
        ("Invalid thrift: transport error", 10**9, False),
    ],
)
def test_a_full_disk_is_named_whatever_a_library_calls_it(
    tmp_path, monkeypatch, writing, message, free, is_full
):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    with pytest.raises((OSError, pl.exceptions.ComputeError)) as raised, writing(tmp_path / "a"):
        raise pl.exceptions.ComputeError(message)
    assert (getattr(raised.value, "errno", None) == errno.ENOSPC) == is_full
    assert not list(tmp_path.iterdir())
