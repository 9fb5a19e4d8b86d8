import hashlib
import json
from collections import Counter

import polars as pl
import pytest
import yaml
from release.made_up import FIRST_ID

from mavuno.errors import InputError
from mavuno.release import draft
from mavuno.release.prose import Prose, read_prose


def header_of(made):
    return yaml.safe_load((made.folder / "README.md").read_text("utf-8").split("---\n")[1])


def test_it_loads_with_its_classes_and_every_label_is_the_merged_one(released, load):
    dataset = load(released.folder)
    assert list(dataset) == ["train", "validation", "test", "unlabelled"]
    features = dataset["train"].features
    assert features["happy"].names == ["no", "yes"]
    assert features["topics"].feature.names == ["fare", "delay"]
    rows = [row for split in dataset.values() for row in split if row["source"] == "posts"]
    labelled = [row for row in rows if row["happy"] is not None]
    assert len(labelled) > 80
    assert all(row["happy"] == row["text"].startswith("poa") for row in labelled)
    assert {tuple(row["topics"]) for row in rows if row["topics"]} == {(0,), (1,), (0, 1)}

    votes = load(released.folder, "votes")["train"]
    assert set(votes["id"]) <= set(released.rows()["id"])
    assert len({v["annotator"] for v in votes if v["task"] == "happy"}) == 2


def test_only_allow_listed_columns_leave(released):
    rows = released.rows()
    about_labels = [c for c in rows.columns if c.startswith(("happy", "topics", "trust"))]
    assert rows.drop(*about_labels, "split").columns == [
        *("id", "text", "question", "language", "code_switched", "sheng"),
        *("respondent", "age", "gender", "tribe", "source"),
    ]
    assert rows["id"].str.contains("^[0-9a-f]{24}$").all()
    assert all(part["id"].is_sorted() for part in rows.partition_by("split"))


def test_no_file_names_a_path_a_person_or_a_post(released):
    tables = (pl.read_parquet(file) for file in released.folder.rglob("*.parquet"))
    documents = (c.decode() for n, c in released.files().items() if n.endswith(("md", "json")))
    everything = " ".join([*documents, *(table.write_json() for table in tables)])
    key = released.workspace.vault.key().hex()
    for private in (str(released.root.parent), "Achieng", "mutua", "rider_0", "16300000000", key):
        assert private not in everything


def test_the_manifest_lists_every_file_and_input(released):
    files = released.files()
    manifest = json.loads(files.pop("manifest.json"))
    assert {name: listed["sha256"] for name, listed in manifest["files"].items()} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    source = hashlib.sha256((released.root / "posts.jsonl").read_bytes()).hexdigest()
    assert manifest["inputs"]["sources[0].path"] == [source]
    assert manifest["seeds"]["label.seed"] == 42
    assert manifest["splits"] == Counter(released.rows()["split"])
    assert manifest["scores"] == json.loads(files["results.json"])["scores"] != []


def test_demographics_are_anonymous_in_people_and_no_answer_is_dropped(released):
    answers = released.rows().filter(source="survey")
    splits = released.table("label", "splits").filter(~pl.col("id").str.contains("^163[0-9]+$"))
    assert answers.height == splits.filter(pl.col("split") != "withheld").height
    people = answers.select("respondent", "age", "gender", "tribe").unique()
    assert people.height == 40
    assert min(Counter(people.drop("respondent").rows()).values()) >= 5
    assert (
        "protects nobody when the raw file is itself public"
        in released.files()["README.md"].decode()
    )


def test_listed_columns_items_and_attributes_go_out(fresh):
    fresh.content["release"] = {"columns": ["month"], "items": ["Q1"], "demographics": ["height"]}
    assert not fresh.stops()
    rows = fresh.rows()
    assert set(rows["month"]) == {"2023-03", None}
    assert set(rows["Q1"]) == {1, 2, 3, 4, 5, None}
    assert rows["height"].drop_nulls().n_unique() == 4
    assert "age" not in rows.columns
    fresh.content["release"] = {"demographics": ["hieght"]}
    with pytest.raises(InputError, match="Did you mean 'height'"):
        fresh.run()


def test_posts_default_to_ids_with_nothing_about_their_authors(fresh):
    del fresh.content["sources"][0]["share"]
    fresh.content["release"]["columns"] = ["author", "month"]
    lost = fresh.post_in("train")
    fresh.set("curate", "records", lost, platform_id=None)
    summary = fresh.run()
    posts = fresh.rows().filter(source="posts")
    assert str(FIRST_ID + 50) in posts["id"]
    assert lost not in posts["id"]
    assert summary.sources[0].without_id == 1
    filled = {column.name for column in posts if column.count()}
    assert {c for c in filled if not c.startswith(("happy", "topics"))} == {"id", "source", "split"}


def test_mostly_missing_ids_stop_the_run_and_explain_the_choice(fresh):
    del fresh.content["sources"][0]["share"]
    fresh.edit("curate", "records", lambda t: t.with_columns(platform_id=pl.lit(None, pl.String)))
    assert "set `share: text`" in fresh.stops()
    assert not fresh.workspace.releases.exists()


def test_the_bytes_do_not_depend_on_shards_or_row_order(fresh, released):
    fresh.edit("curate", "records", lambda table: table, shard_rows=37)
    fresh.edit("label", "splits", lambda table: table, shard_rows=50)
    for name in ("labels", "votes"):
        fresh.edit("label", name, lambda table: table.reverse())
    assert not fresh.stops()
    tables = [name for name in released.files() if name.endswith(".parquet")]
    assert [fresh.files()[name] for name in tables] == [released.files()[name] for name in tables]


def test_croissant_validates_and_reads_splits_of_several_files(fresh, released, monkeypatch, load):
    import mlcroissant

    monkeypatch.setattr(draft, "ROWS_PER_FILE", 50)
    fresh.content["release"] = {"repo": "lab/demo", "authors": ["Wambui Njoroge"]}
    assert not fresh.stops()
    assert fresh.rows().equals(released.rows())
    assert len(list(fresh.folder.glob("data/train-*"))) > 1
    assert list(load(fresh.folder)["train"]["id"]) == list(fresh.rows().filter(split="train")["id"])
    dataset = mlcroissant.Dataset(fresh.folder / "croissant.json")
    assert not dataset.metadata.ctx.issues.warnings
    for split in ("train", "test"):
        read = {r[f"{split}/id"].decode(): r[f"{split}/happy"] for r in dataset.records(split)}
        assert read == dict(fresh.rows().filter(split=split).select("id", "happy").rows())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_prose_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "card.md").write_text("# Safari’s café\n```\n## Limits\n```", encoding=encoding)
    assert read_prose(tmp_path / "card.md") == Prose("Safari’s café", "```\n## Limits\n```")


def test_the_prose_merges_with_the_computed_sections(fresh):
    prose = (
        "---\r\ntags: [rides]\r\nlicense: mit\r\n---\r\n# Safari’s posts\r\n\r\nAbout café rides."
    )
    fresh.write_prose(prose + "\n\n## Limitations\n\nOne city.\n\n## Uses\n\nResearch.")
    fresh.content["sources"][0]["credit"] = "<b>Lab</b> [x](y)"
    assert not fresh.stops()
    card, header = fresh.files()["README.md"].decode(), header_of(fresh)
    assert (header["pretty_name"], header["tags"]) == ("Safari’s posts", ["rides"])
    assert header["license"] == "cc-by-4.0"
    assert card.index("About café rides.") < card.index("## Loading") < card.index("## Uses")
    assert "## Limits\n\nOne city.\n- The labels of" in card
    assert "<b>" not in card


def test_the_county_column_does_not_show_where_respondents_live(fresh):
    fresh.edit("curate", "records", lambda rows: rows.with_columns(county=pl.lit("Lamu")))
    fresh.content["release"]["columns"] = ["county"]
    assert not fresh.stops()
    assert set(fresh.rows().select("source", "county").rows()) == {
        ("posts", "Lamu"),
        ("survey", None),
    }
