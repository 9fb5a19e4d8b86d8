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


def test_an_edited_lexicon_is_noticed(curator):
    curator.add({"text": POSTS})
    for word in ("zagaza", "obambla"):
        (curator.project.root / "sheng.txt").write_text(word)
        tagged = curator.run(lexicons={"sheng": "sheng.txt"}).records
        assert tagged["sheng"][3] == (word in POSTS[3])


@pytest.mark.parametrize(("column", "tag"), [("location", "county"), ("author", "author")])
def test_an_edited_cell_beside_the_text_is_noticed(curator, column, tag):
    before = curator.add({"text": POSTS, column: "Kisumu"}).run().records
    curator.write({"text": POSTS, column: "Nakuru"}, "posts")
    assert curator.run().records[tag][0] != before[tag][0]


def test_a_word_unmasked_in_every_row_returns(curator):
    assert "Kamotho" not in curator.add({"text": POSTS}).run().records["clean_text"][0]
    (curator.project.root / "overrides.csv").write_text("id,unmask\n*,Wanjiru Kamotho")
    assert "Kamotho" in curator.run().records["clean_text"][0]


@pytest.mark.parametrize(
    ("column", "value", "before", "after"),
    [
        ("author", "mpole_254", "ni mpole_254", "ni @user"),
        ("email", "kip@ofisi.co.ke", "kip ofisi co ke", "<contact>"),
    ],
)
def test_what_a_later_shard_tells_is_masked_in_an_earlier_one(
    curator, column, value, before, after
):
    texts, others = [f"Tuma mzigo ni {before}", *POSTS], ["amani@example.com"] * 4
    curator.add({"text": texts, column: [*others, others[0]]}).run(options=OPTIONS)
    assert curator.records["clean_text"][0].endswith(before)
    curator.write({"text": texts, column: [*others, value]}, "posts")
    assert curator.run(options=OPTIONS).records["clean_text"][0].endswith(after)


def test_a_spelling_that_later_rows_make_commonest_reaches_earlier_shards(curator):
    jobs = ["boda", "Boda", "boda", "fundi"]
    curator.add({"text": POSTS, "job": jobs}, attributes={"job": "job"}).run(options=OPTIONS)
    curator.write({"text": POSTS, "job": [*jobs[:2], "Boda", "fundi"]}, "posts")
    assert curator.run(options=OPTIONS).records["attr_job"].to_list() == [*["Boda"] * 3, "fundi"]


def test_duplicates_follow_the_threshold_the_rulings_and_the_texts(curator):
    texts = [POSTS[2], POSTS[3], POSTS[2] + " yesterday night"]
    loose = {"duplicates": {"threshold": 0.6}}
    ids = curator.add({"text": texts}).run().kept
    assert len(ids) == 3 and curator.run(**loose).kept == ids[:2]
    assert curator.run(keywords={"drop": ["matatu"]}, **loose).kept == ids[:1]
    curator.run(**loose).write({"text": [*texts[:2], NEW]}, "posts")
    assert len(curator.run(**loose).kept) == 3


def short_texts(least, **kwargs):
    kwargs |= {"column": "text", "min_value": least}
    check = "expect_column_value_lengths_to_be_between"
    return [{"type": check, "kwargs": kwargs, "table": "raw", "severity": "quarantine"}]


def test_checks_follow_their_bounds_and_the_cells(curator):
    curator.add({"text": [*POSTS, "Sawa tu"]})
    assert len(curator.run(expectations=short_texts(5)).kept) == 5
    assert len(curator.run(expectations=short_texts(10)).kept) == 4
    curator.write({"text": [*POSTS, NEW]}, "posts")
    assert len(curator.run(expectations=short_texts(10)).kept) == 5


def test_a_dropped_row_is_no_part_of_mostly(curator):
    checks = short_texts(10, mostly=0.8)
    ids = curator.add({"text": [*POSTS, "Sawa tu"]}).run(expectations=checks).kept
    (curator.project.root / "overrides.csv").write_text(f"id,action\n{ids[0]},drop\n")
    assert len(ids) == 5 and curator.run(expectations=checks).kept == ids[1:4]


def test_an_upgraded_library_cleans_every_record_again(curator, cleaned, monkeypatch):
    curator.add({"text": POSTS}).run()
    monkeypatch.setattr("mavuno.runtime.stage._library_versions", lambda: "newer")
    curator.write({"text": [*POSTS, NEW]}, "posts")
    curator.run()
    assert len(cleaned) == 2 * len(POSTS) + 1


def test_a_private_value_is_found_in_an_edited_text(curator):
    curator.add({"text": POSTS[:2], "email": "kip@ofisi.co.ke"}).run()
    curator.write({"text": [POSTS[0], "Tuma kip ofisi co ke"], "email": "kip@ofisi.co.ke"}, "posts")
    assert curator.run().records["clean_text"][1] == "Tuma <contact>"
