import os

import pytest

from mavuno.runtime.content_cache import ContentCache


@pytest.fixture
def made():
    return []


@pytest.fixture
def entry(tmp_path, made):
    def make(folder):
        made.append(folder)
        (folder / "table").write_text("rows")

    return lambda inputs, code="a": ContentCache(tmp_path, code).entry(inputs, make)


def test_an_entry_is_made_again_only_for_other_inputs_or_code(entry, made):
    assert entry("shard") == entry("shard")
    assert len({entry("shard"), entry("other"), entry("shard", code="b")}) == len(made) == 3


def test_a_damaged_entry_is_made_again(entry):
    (entry("shard") / "table").write_text("half")
    assert (entry("shard") / "table").read_text() == "rows"


def test_an_entry_that_another_worker_finished_first_stays(entry, tmp_path):
    def slower(folder):
        (folder / "table").write_text("late")
        entry("shard")

    cache = ContentCache(tmp_path, "a")
    assert (cache.entry("shard", slower) / "table").read_text() == "rows"
    cache.drop_unused()
    assert list(tmp_path.iterdir()) == [cache.path("shard")]


@pytest.mark.parametrize("clock", [0, 4_000_000_000])
def test_what_a_run_did_not_use_is_deleted(entry, tmp_path, clock):
    kept, stale = entry("kept"), entry("stale")
    for file in tmp_path.rglob("*"):
        os.utime(file, (clock, clock))
    cache = ContentCache(tmp_path)
    cache.start_run()
    entry("kept")
    cache.drop_unused()
    assert (kept.exists(), stale.exists()) == (True, False)
