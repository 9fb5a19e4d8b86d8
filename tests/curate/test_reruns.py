"""A rerun skips the shards that it has seen, and gives what a cold run gives."""

import shutil

import pytest

from mavuno.curate.clean import Cleaner

POSTS = [
    "jirani yangu Wanjiru Kamotho ana deni kubwa huko Kayole",
    "@SwalaRides dere amecancel trip tena, nipigie 0712345678",
    "The fare to town doubled because of the rain",
    "Matatu hii ni zagaza sana na conductor ni mpole",
]
OPTIONS = {"shard_rows": 2, "workers": 2}


@pytest.fixture
def cleaned(monkeypatch):
    shards, clean = [], Cleaner.clean
    monkeypatch.setattr(
        Cleaner, "clean", lambda self, rows: shards.append(rows["id"][0]) or clean(self, rows)
    )
    return shards


def test_a_ruling_cleans_nothing_and_new_posts_only_their_shard(curator, cleaned):
    curator.add({"text": POSTS}).run(options=OPTIONS)
    (curator.project.root / "overrides.csv").write_text(f"id,action\n{curator.kept[2]},drop\n")
    assert len(curator.run(options=OPTIONS).kept) == 3
    assert len(cleaned) == 2
    curator.write({"text": [*POSTS, "Stima imepotea tena mtaani"]}, "posts")
    assert len(curator.run(options=OPTIONS).kept) == 4
    assert len(cleaned) == 3


@pytest.mark.parametrize(
    "settings",
    [
        {"keep_names": ["Wanjiru Kamotho"]},
        {"keep_handles": ["SwalaRides"]},
        {"redact": False},
        {"language_model": "langdetect"},
        {"lexicons": {"sheng": "sheng.txt"}},
    ],
)
def test_a_changed_setting_gives_what_a_cold_run_gives(curator, settings):
    (curator.project.root / "sheng.txt").write_text("zagaza\n")
    before = curator.add({"text": POSTS}).run().records
    again = curator.run(**settings).records
    shutil.rmtree(curator.project.workspace.work)
    assert curator.run(**settings).records.equals(again)
    assert not again.equals(before)
