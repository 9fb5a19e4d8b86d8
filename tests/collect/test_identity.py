import json
import random
import re
import sqlite3
from dataclasses import replace

import polars as pl
import pytest
from collect.maintainer import SYLLABLES
from standins.llm import LlmServer

from mavuno import Project
from mavuno.curate.rulings import load_overrides
from mavuno.errors import CheckFailed, InputError
from mavuno.recipe import load_recipe
from mavuno.release.forget import forget
from mavuno.release.subjects import Withdrawal
from mavuno.release.unmatched import check_unmatched
from mavuno.runtime.identity.marks import Marker
from mavuno.runtime.identity.near import near_pairs
from mavuno.runtime.stage import Context
from mavuno.runtime.withdrawals import is_withdrawn

X_ID = 1760000000052899842


def text(number):
    chance = random.Random(number)
    return " ".join("".join(chance.sample(SYLLABLES, 3)) for _ in range(8))


class Dataset:
    def __init__(self, project):
        self.project, self.root = project, project.root

    def collect(self, header, rows, name="posts", **source):
        """Each row's record by its text."""
        pl.DataFrame(rows, header.split(","), orient="row").write_csv(self.root / f"{name}.csv")
        self.project.content["sources"] = [{"path": f"{name}.csv", **source}]
        return self.again()

    def survey(self, rows, header="respondent_id,why", name="poll", **more):
        questions = {column: column for column in ("why", "how") if column in header}
        survey = {"questions": questions, "consent": "elsewhere", **more}
        return self.collect(header, rows, name, survey=survey)

    def again(self):
        self.project.run("collect")
        self.records = self.project.table("collect", "records")
        return dict(self.records.select("text", "id").rows())

    def release(self):
        released = self.records.select("id", author="person", split=pl.lit("train"))
        self.project.workspace.vault.write_ledger("1.0.0", released)

    def forget(self, **named):
        return forget(self.project.recipe, self.project.workspace, Withdrawal(**named), False)

    @property
    def context(self):
        workspace = self.project.workspace
        return Context(self.project.recipe, workspace, workspace.vault, None, None, 9, False, False)

    def rule(self, lines):
        (self.root / "overrides.csv").write_text(lines)
        return load_overrides(self.context).rows

    def answer(self, row, same_as):
        (self.root / "matches").mkdir(exist_ok=True)
        (self.root / "matches/demo.csv").write_text(f"row,same_as\n{row},{same_as}\n")


@pytest.fixture
def data(project):
    return Dataset(project)


def numbered(*seeds):
    return [(number, text(seed)) for number, seed in enumerate(seeds, start=1)]


@pytest.mark.parametrize("same_as", ["3", "new"])
def test_a_rewritten_row_is_asked_about_once_something_hangs_on_it(data, same_as):
    data.collect("id,text", numbered(1, 2, 8, 4))
    assert data.collect("id,text", numbered(1, 2, 3, 4))[text(3)] == "3"
    data.release()
    with pytest.raises(CheckFailed, match=r"posts.csv, line 4 \(row r\w+\) could be 3"):
        data.collect("id,text", numbered(1, 2, 9, 4))
    row = pl.read_csv(data.project.workspace.work / "doubts.csv")["row"].item()
    data.answer(row, "2")
    with pytest.raises(InputError, match="can only be 3 or new"):
        data.again()
    data.answer(row, same_as)
    assert (data.again()[text(9)] == "3") == (same_as == "3")


def test_a_file_that_starts_its_numbers_again_holds_new_records(data):
    first = data.collect("id,text", numbered(1, 2, 3, 4))
    data.release()
    assert not {*data.collect("id,text", numbered(5, 6, 7, 8)).values()} & {*first.values()}
    assert data.collect("id,text", numbered(4, 3, 2, 1), "renamed") == first


@pytest.mark.parametrize("seed", [0, 22, 85])  # the last two miscount by two triples
def test_two_edits_that_fit_equally_well_are_asked_about(data, monkeypatch, seed):
    monkeypatch.setattr(Marker, "of", lambda vault: Marker(seed))
    data.collect("text", [(text(1) + " aa",), (text(2),)])
    data.release()
    with pytest.raises(CheckFailed, match="may be edits of known records, or new ones: 2"):
        data.collect("text", [(text(1) + " ab",), (text(1) + " ac",), (text(2),)])


def test_a_post_whose_id_a_spreadsheet_ruined_gets_it_back(data):
    data.collect("tweet_id,text", [(str(X_ID), text(1))])
    data.collect("tweet_id,text", [("1.76E+18", text(1) + "a"), ("1.77E+18", text(2))])
    assert data.records.select("id", "platform_id").row(0) == (str(X_ID), str(X_ID))
    assert [found.message for found in data.project.run("collect")["collect"].findings] == [
        "posts.csv: 1 row had a rounded id, restored from the vault; line 2.",
        "posts.csv: 1 row had an id that a spreadsheet ruined, and got a new one; line 3.",
    ]


@pytest.mark.parametrize("same_as", [str(X_ID), "new"])
def test_another_text_under_a_post_s_id_is_asked_about_once_something_hangs_on_it(data, same_as):
    def record(said):
        return data.collect("tweet_id,text", [(str(X_ID), said), (str(X_ID + 1), text(7))])[said]

    assert record(text(1)) == record(text(2)) == str(X_ID)
    data.release()
    assert record(text(2) + " leo") == record(" ".join(map(text, (2, 4, 5, 6)))) == str(X_ID)
    with pytest.raises(CheckFailed, match=rf"line 2 \(row r\w+\) could be {X_ID}"):
        record(text(3))
    data.answer(pl.read_csv(data.project.workspace.work / "doubts.csv")["row"].item(), same_as)
    assert (record(text(3)) == str(X_ID)) == (same_as != "new")
    assert record(text(2)) == str(X_ID)


def test_edits_are_found_among_too_many_texts_to_compare_in_pairs():
    chance, marker = random.Random(0), Marker(7)
    texts = pl.Series(
        ["".join(chance.choices("abcdefghiklmnoprstuwyz", k=70)) for _ in range(2000)]
    )
    edited = texts.str.head(30) + "x" + texts.str.slice(31)
    pairs = near_pairs(marker.wordings(texts), marker.wordings(edited), 0.7)
    assert pairs["left"].to_list() == pairs["right"].to_list() == list(range(2000))


def test_a_person_is_every_handle_that_was_ever_linked_to_their_account(data):
    header = "username,user_id,text"
    data.collect(header, [("Amina", 90001, text(1)), ("juma", 90002, text(2))])
    data.release()
    rows = [("amina_ke", 90001, text(3)), ("juma", 90002, f"RT @amina : {text(4)}")]
    data.collect(header, [*rows, ("juma", 90002, text(2))])
    assert data.records["person"].rle_id().to_list() == [0, 0, 1]
    assert data.forget(authors=["https://mobile.twitter.com/AMINA?s=20"]).records == 3
    assert [*data.collect("username,text", [("amina_ke", text(5)), ("juma", text(2))])] == [text(2)]


def test_a_corrected_author_column_merges_nobody(data):
    rows = [(str(X_ID + 4096 * n), "nairobi", f"mtu_{n}", text(n)) for n in range(3)]
    data.collect("tweet_id,user,who,text", rows)
    data.release()
    data.collect("tweet_id,user,who,text", rows, columns={"author": "who"})
    assert data.records["person"].n_unique() == 3


def test_a_withdrawal_takes_later_copies_and_no_unrelated_row(data):
    long = f"{text(1)} {text(2)}"
    data.collect("id,username,text", [(1, "amina", long), (2, "amina", "Asante sana")])
    data.forget(posts=["1", "'2"])
    gone = [long.upper() + " https://t.co/a", long.replace("a", "e", 1), f"RT @amina: {long[:70]}…"]
    stay = ["Asante sana", text(2)]
    rows = [("juma", words) for words in gone + stay] + [("amina", "asante sana!")]
    assert [*data.collect("username,text", rows, "later")] == stay


def test_a_forgotten_respondent_s_number_passes_to_the_next_when_rows_are_renumbered(data):
    answers = [(text(n), "Hapana") for n in range(5)]
    header = "respondent_id,why,how"
    data.survey([(f"{n:04d}", *cells) for n, cells in enumerate(answers, 1)], header)
    before = data.records
    data.forget(respondents=["2"])
    del answers[1]
    data.survey([(n, *cells) for n, cells in enumerate([*answers, (text(9), "Hapana")], 1)], header)
    kept = before.filter(pl.col("author") != "poll/0002").select("id", "person")
    assert data.records.head(8).select("id", "person").equals(kept)
    assert data.records["person"].n_unique() == 5


def test_another_respondent_s_short_answer_is_not_the_forgotten_one_s(data):
    rows = [("R1", "Ndiyo"), ("R2", "Sawa"), ("R3", "Hapana")]
    data.survey(rows)
    data.forget(respondents=["r3"])
    assert [*data.survey(rows, name="renamed")] == ["Ndiyo", "Sawa"]
    assert "Hapana" in data.survey([*rows[:2], ("R4", "Hapana")], name="renamed")


def test_a_respondent_deleted_from_one_wave_stays_out_when_a_panel_is_declared(data):
    data.survey([("R100", text(1)), ("R101", text(2))])
    data.forget(respondents=["R101"])
    data.survey([("R100", text(1))], panel="study")
    (data.root / "w2.csv").write_text(f"respondent_id,why\nr100,{text(3)}\nr101,{text(4)}\n")
    sources = data.project.content["sources"]
    sources.append(sources[0] | {"path": "w2.csv"})
    assert [*data.again()] == [text(1), text(3)]
    assert data.records["person"].n_unique() == 1


def test_a_stray_byte_brings_nobody_back(data):
    said = ["Ng’ombe wangu 😀", "Café iko wapi", "Sawa"]
    data.survey([(words,) for words in said], "why")
    data.forget(posts=[data.records["id"][0]], respondents=[data.records["person"][1]])
    assert [*data.survey([(words.encode().decode("cp1252"),) for words in said], "why")] == ["Sawa"]


@pytest.mark.parametrize(
    "pasted",
    [
        f"x.com/a/status/{X_ID}/photo/1?s=20",
        f"<https://nitter.net/a/status/{X_ID}#m>",
        f'="{X_ID}"',
    ],
)
def test_forget_takes_what_people_paste_and_needs_no_source(data, pasted):
    rows = [(str(X_ID), text(1)), (str(X_ID + 4096), text(2))]
    data.collect("tweet_id,text", rows)
    (data.root / "posts.csv").unlink()
    assert data.forget(posts=[pasted]).records == 1
    assert [*data.collect("tweet_id,text", rows)] == [text(2)]


def test_an_id_that_renumbering_gave_two_meanings_is_not_guessed(data):
    data.collect("id,text", numbered(1, 2, 3, 4))
    assert data.rule("id,action\n3,drop\n").height == 1
    data.collect("id,text", numbered(2, 3, 4))
    assert data.rule("id,action\n3,drop\n")["id"].to_list() == ["3"]
    with pytest.raises(CheckFailed, match="that is 2 in your file is the record 3"):
        data.rule("id,action\n3,drop\n2,drop\n")
    with pytest.raises(InputError, match="names several records"):
        data.forget(posts=["2"])
    data.answer("ids", "records")
    assert data.rule("id,action\n3,drop\n2,drop\n").height == 2
    released = data.project.workspace.vault.pseudonyms("release", pl.Series(["3"]))
    data.forget(posts=["posts/1", *released])
    assert [*data.again()] == [text(4)]


def test_renumbering_rows_that_have_votes_stops_once(data):
    (data.root / "votes.csv").write_text("id,annotator,mood\n2,amina,a\n")
    data.project.content |= {"tasks": {"mood": {}}, "votes": {"files": [{"path": "votes.csv"}]}}
    data.collect("id,text", numbered(1, 2, 3))
    with pytest.raises(CheckFailed, match="ids,records"):
        data.collect("id,text", numbered(2, 3))
    data.answer("ids", "records")
    assert data.again()[text(2)] == data.project.table("collect", "votes")["id"].item()


def test_a_ruling_covers_copies_after_its_own_row_has_gone(data):
    lines = "id,action,new_text,mask\n1,drop,,\n2,,Mpya,\n3,,,gari\n13,keep,,\n"
    data.collect("id,text", numbered(1, 2, 3))
    data.rule(lines)
    rows = [(11, text(1)), (12, text(2)), (13, text(1) + "!"), (14, text(3)), (15, text(4))]
    data.collect("id,text", numbered(1, 2, 3) + rows)
    data.collect("id,text", rows)
    ruled = data.rule(lines).filter(pl.col("id").str.len_chars() == 2).sort("id")
    assert ruled.select("id", "action", "new_text", "mask").rows() == [
        ("11", "drop", None, None),
        ("12", None, "Mpya", None),
        ("13", "keep", None, None),
        ("14", None, None, ["gari"]),
    ]
    assert check_unmatched(data.context).refused.is_empty()
    data.rule(lines + "99,drop,,\n")
    assert check_unmatched(data.context).refused.rows() == [
        ("99", "a ruling that matches no record")
    ]


def test_a_copy_of_the_recipe_does_not_release_what_the_first_forgot(data):
    data.collect("id,text", numbered(1, 2))
    data.forget(posts=["2"])
    data.project.content["name"] = "copy"
    with pytest.raises(CheckFailed, match=r"forgotten in the dataset demo: 1 \(2\)"):
        data.again()
    data.forget(posts=["2"])
    assert [*data.again()] == [text(1)]


def test_rulings_are_not_lost_with_their_file(data):
    data.collect("id,text", numbered(1, 2))
    data.rule("id,action\n1,drop\n")
    (data.root / "overrides.csv").unlink()
    with pytest.raises(CheckFailed, match="dropped rows would come back"):
        load_overrides(data.context)
    assert data.rule("").is_empty()


def test_recipes_that_share_a_folder_do_not_share_rulings(data):
    data.collect("id,text", numbered(1, 2))
    for name in ("demo", "other"):
        (data.root / f"{name}.yaml").write_text(json.dumps(data.project.content | {"name": name}))
    context = replace(data.context, recipe=load_recipe(data.root / "demo.yaml"))
    (data.root / "overrides.csv").write_text("id,action\n1,drop\n")
    with pytest.raises(CheckFailed, match=r"belong in .*overrides.demo\.csv"):
        load_overrides(context)
    (data.root / "overrides").mkdir()
    (data.root / "overrides.csv").rename(data.root / "overrides/other.csv")
    assert load_overrides(context).rows.is_empty()


def test_paid_answers_stay_with_their_records_until_they_are_forgotten(data, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    rows = [(f"@kplc {text(number)}",) for number in range(4)]
    with LlmServer() as server:
        data.project.content["tasks"] = {"sentiment": {"preset": "sentiment"}}
        data.project.content["label"] = {"llms": [server.settings(budget=20)], "reserve": 0}
        ids = [*data.collect("text", rows).values()]
        data.project.run("label", spend=True)
        paid = len(server.requests)
        data.project.content["curate"] = {"keep_handles": ["kplc"]}
        data.collect("text", rows[::-1], "renamed")
        data.project.run("label", spend=True)
        assert len(server.requests) == paid
    assert {*data.project.table("label", "votes")["id"]} == {*ids}
    assert data.forget(posts=ids[:1]).llm_answers == 1
    assert not re.search("RETURNING|json_each", " ".join(statements))  # not in SQLite 3.34


def test_an_author_column_is_found_under_the_name_that_people_give_it(data):
    data.collect("Twitter handle,text", [("amina", text(1)), ("Amina", text(2)), ("juma", text(3))])
    assert data.forget(authors=["amina"]).records == 2


def test_a_label_stays_off_another_text_that_has_the_same_id(data):
    def labelled(*rows):
        data.collect("tweet_id,text,label", [(str(X_ID + 4096 * n), *cells) for n, *cells in rows])
        data.project.run("curate")
        records, votes = (data.project.table("curate", name) for name in ("records", "votes"))
        return records, sorted(records.join(votes, on="id").select("clean_text", "value").rows())

    data.project.content["tasks"] = {"mood": {"labels": ["a", "b"], "column": "label"}}
    long = f"{text(2)} {text(3)}"
    cut = [(1, text(4)[:30] + "… https://t.co/abc", "b"), (1, text(4), None)]
    records, votes = labelled((0, text(1), "a"), (0, long, "b"), *cut)
    assert votes == sorted([(text(1), "a"), (text(4), "b")])
    data.project.workspace.vault.write_ledger("1.0.0", records.with_columns(split=pl.lit("train")))
    assert labelled((0, long, "b"), (0, text(1), "a"), *cut)[1] == votes


@pytest.mark.parametrize("named", ["https://www.tiktok.com/@Amina", "tiktok:@amina"])
def test_a_handle_on_another_platform_is_a_stranger_s(data, named):
    header = "platform,username,text"
    rows = [("x", "amina", text(1)), ("tiktok", "amina", text(2)), ("x", "juma", text(3))]
    rows += [("x", "amina", "Sawa"), ("tiktok", "amina", "Sawa")]
    data.collect(header, rows)
    with pytest.raises(InputError, match="x:HANDLE or tiktok:HANDLE"):
        data.forget(authors=["amina"])
    with pytest.raises(InputError, match="matches nothing"):
        data.forget(authors=["tiktok:juma"])
    assert data.forget(authors=[named, "juma"]).records == 3
    later = [("tiktok", "amina", text(4)), (None, "amina", text(5)), ("tiktok", "juma", text(6))]
    assert [*data.collect(header, rows + later)] == [text(1), "Sawa", text(6)]
    assert not is_withdrawn(data.project.workspace.vault, data.records).any()
    unplaced = [row[1:] for row in rows + later]
    assert [*data.collect("username,text", unplaced)] == [text(1), "Sawa", text(6)]
    assert not is_withdrawn(data.project.workspace.vault, data.records).any()


def test_a_respondent_with_no_open_answer_can_be_forgotten(data):
    def respondents():
        return data.project.table("collect", "respondents")["author"].to_list()

    data.survey([("001", text(1)), ("002", None), ("003", None)])
    assert (data.records.height, len(respondents())) == (1, 3)
    assert data.forget(respondents=["2"]).records == 0
    data.survey([("1", text(1)), ("3", None), ("2", None)], name="final")
    assert respondents() == ["final/1", "final/3"]
    rows = [("1", text(1)), ("2", text(2)), ("3", text(3))]
    assert [*data.survey(rows, name="final")] == [text(1), text(3)]


def test_forget_lists_the_exports_that_hold_the_record(data, monkeypatch):
    monkeypatch.chdir(data.root)
    data.collect("id,text", numbered(1, 2))
    Project(data.project.content, workers=1).export("early.csv")
    data.collect("id,text", numbered(1, 2, 3))
    for name in ("late.xlsx", "deleted.csv"):
        Project(data.project.content, workers=1).export(name)
    (data.root / "deleted.csv").unlink()
    assert data.forget(posts=["3"]).still_held == ["source posts.csv", "export late.xlsx"]


@pytest.mark.parametrize("kind", ["posts", "survey", "survey with no ids"])
def test_forget_lists_only_the_files_that_hold_the_record(data, kind):
    waves = {"a": [(7, text(1)), (8, "Sawa")], "b": [(9, "Sawa"), (10, text(2))]}
    waves["c"] = [("07", None), (11, text(3))]
    header = {"posts": "id", "survey": "respondent_id"}.get(kind, "note")
    for name, rows in waves.items():
        cells = {header: [str(row[0]) for row in rows], "text": [row[1] for row in rows]}
        pl.DataFrame(cells).write_csv(data.root / f"wave-{name}.csv")
    survey = {"survey": {"questions": {"why": "text"}, "consent": "elsewhere"}}
    data.project.content["sources"] = [{"path": "wave-*.csv"} | (survey if kind != "posts" else {})]
    ids = data.again()
    if kind == "survey":  # the last wave has their row, with no answer
        held = data.forget(respondents=["7", "8"]).still_held
        assert held == ["source wave-a.csv", "source wave-c.csv"]
    else:
        assert data.forget(posts=[ids[text(2)]]).still_held == ["source wave-b.csv"]


def test_a_forgotten_post_of_emoji_stays_out_once_a_spreadsheet_has_lost_them(data):
    times = ["2025-07-27 03:26", "2025-07-27 03:41"]
    data.collect("created_at,text", [(times[0], "@kplc 😂😂"), (times[0], text(1))])
    data.forget(posts=[data.records["id"][0]])
    rows = [(times[0], "@kplc ??"), (times[0], text(1)), (times[1], "@kplc 😢")]
    assert [*data.collect("created_at,text", rows)] == [text(1), "@kplc 😢"]


def test_a_respondent_who_moved_to_another_source_is_not_named_by_the_old_one(data):
    data.survey([("1", text(1)), ("2", text(2))])
    data.survey([("1", text(1))])
    (data.root / "w2.csv").write_text(f"respondent_id,why\n1,{text(2)}!\n")
    sources = data.project.content["sources"]
    sources.append(sources[0] | {"path": "w2.csv"})
    data.again()
    data.forget(respondents=["poll/1"])
    assert [*data.again()] == [text(2) + "!"]
