"""A rerun skips the records that it has seen, and gives what a cold run gives."""

import shutil

import pytest

from mavuno.curate.clean import Cleaner

POSTS = [
    "jirani yangu Wanjiru Kamotho ana deni kubwa huko Kayole",
    "@SwalaRides dere amecancel trip tena, nipigie 0712345678",
    "The fare to town doubled because of the rain",
    "Matatu hii ni zagaza sana na conductor ni mpole",
]
NEW = "Stima imepotea tena mtaani, asema Otieno Obambla"
OPTIONS = {"shard_rows": 2, "workers": 2}


@pytest.fixture
def cleaned(monkeypatch):
    texts, clean = [], Cleaner.clean
    monkeypatch.setattr(
        Cleaner, "clean", lambda self, rows: texts.extend(rows["text"]) or clean(self, rows)
    )
    return texts


def cold_run_agrees(curator, **settings):
    again = curator.records
    shutil.rmtree(curator.project.workspace.work)
    return curator.run(**settings).records.equals(again)


def test_a_ruling_cleans_nothing(curator, cleaned):
    curator.add({"text": POSTS}).run(options=OPTIONS)
    (curator.project.root / "overrides.csv").write_text(f"id,action\n{curator.kept[2]},drop\n")
    assert len(curator.run(options=OPTIONS).kept) == 3
    assert sorted(cleaned) == sorted(POSTS)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 0, 1, 2, 3], [3, 4, 1, 2, 0, 0]])
def test_only_new_posts_are_cleaned_wherever_they_stand(curator, cleaned, order):
    curator.add({"text": POSTS}).run(options=OPTIONS)
    posts = [[*POSTS, NEW][at] for at in order]
    curator.write({"text": posts}, "posts")
    curator.run(options=OPTIONS)
    assert sorted(cleaned) == sorted(posts)
    assert cold_run_agrees(curator)


def test_a_deleted_post_leaves_the_cache(curator):
    curator.add({"text": POSTS}).run(options=OPTIONS)
    cache = curator.project.workspace.work / "cache"
    held = b"conductor ni mpole"
    assert any(held in file.read_bytes() for file in cache.glob("*/*/*"))
    curator.write({"text": POSTS[:3]}, "posts")
    curator.run(options=OPTIONS)
    assert not any(held in file.read_bytes() for file in cache.glob("*/*/*"))
    assert cold_run_agrees(curator)


@pytest.mark.parametrize("damaged", ["texts", "keys"])
def test_a_damaged_batch_is_cleaned_again(curator, damaged):
    curator.add({"text": POSTS}).run(options=OPTIONS)
    curator.write({"text": [NEW, *POSTS[::-1]]}, "posts")
    for file in (curator.project.workspace.work / "cache").rglob(damaged):
        file.write_bytes(file.read_bytes()[:11])
    curator.run(options=OPTIONS)
    assert cold_run_agrees(curator)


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
    assert not curator.run(**settings).records.equals(before)
    assert cold_run_agrees(curator, **settings)


@pytest.mark.parametrize(
    "ruling",
    [
        "new_text\n{id},Habari",
        "language\n{id},sw",
        "mask\n{id},town",
        "mask\n*,town",
        "county\n{id},Kisumu",
    ],
)
def test_a_ruling_that_changes_a_row_gives_what_a_cold_run_gives(curator, ruling):
    before = curator.add({"text": POSTS}).run(options=OPTIONS).records
    (curator.project.root / "overrides.csv").write_text("id," + ruling.format(id=curator.kept[2]))
    assert not curator.run(options=OPTIONS).records.equals(before)
    assert cold_run_agrees(curator)


def test_a_name_that_later_posts_make_public_is_unmasked_in_earlier_shards(curator):
    deeds = ["amesema hatakubali", "anataka kura zetu", "hajalipa kodi", "amekataa", "yuko Meru"]
    posts = [
        {"text": f"Edwin Kamotho {deed}", "author": f"writer_{n}"} for n, deed in enumerate(deeds)
    ]
    assert "<name>" in curator.add(posts[:4]).run(options=OPTIONS).records["clean_text"][0]
    curator.write(posts, "posts")
    assert "Edwin" in curator.run(options=OPTIONS).records["clean_text"][0]
