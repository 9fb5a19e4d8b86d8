"""A maintainer's whole story, from raw posts to a colleague's second version."""

import json
import shutil
from collections import Counter

import polars as pl
from openpyxl import load_workbook
from release.made_up import FIRST_ID, make_posts, write_posts
from standins.llm import LlmServer
from typer.testing import CliRunner

from mavuno.cli import app
from mavuno.release.sharing import opaque_ids


def mood(text):
    return "positive" if text.startswith("poa") else "negative"


def fill(batch, vote):
    for file in batch.glob("*.xlsx"):
        book = load_workbook(file)
        for row in book["Votes"].iter_rows(min_row=2):
            id, annotator, text = (cell.value for cell in row[:3])
            row[-2].value = vote(int(id), annotator, text)  # before the note
        book.save(batch.parent / "filled" / file.name)


def rows_of(release):
    files = sorted(release.glob("data/*.parquet"))
    return pl.concat(
        pl.read_parquet(f).with_columns(split=pl.lit(f.name.split("-")[0])) for f in files
    )


def test_the_whole_story(project, user, monkeypatch, tmp_path_factory):
    def mavuno(command, *arguments):
        (project.root / "recipe.yaml").write_text(json.dumps(project.content))
        monkeypatch.chdir(project.root)
        result = CliRunner().invoke(
            app, [command, "recipe.yaml", *arguments], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.output

    with LlmServer(lambda text, request: json.dumps({"label": mood(text)})) as llm:
        # Raw posts, of which the budget lets the LLM label some.
        (project.root / "sources").mkdir()
        write_posts(project.root / "sources" / "march.jsonl", make_posts(160))
        project.content |= {
            "sources": [{"name": "posts", "path": "sources/*.jsonl", "share": "text"}],
            "tasks": {"sentiment": {"preset": "sentiment"}},
            "label": {"llms": [llm.settings(budget=60)], "folds": 0},
            "evaluate": {"resamples": 100},
        }
        mavuno("label")
        assert len(llm.texts) == 60

        # Two annotators disagree now and then, and the lead settles it.
        annotations = project.root / "annotations" / "demo"
        mavuno("annotate", "--annotators", "amina,baraka", "--size", "70")
        fill(
            annotations / "batch-001",
            lambda id, who, text: "neutral" if who == "baraka" and id % 5 == 0 else mood(text),
        )
        mavuno("annotate", "--pick", "disagreements", "--annotators", "lead")
        fill(annotations / "batch-002", lambda id, who, text: mood(text))
        assert "No tie is open" in mavuno(
            "annotate", "--pick", "disagreements", "--annotators", "lead"
        )

        assert 'datasets.load_dataset("releases/demo/1.0.0")' in mavuno("release")
        assert user.publish(project)[0] == 0
        first = rows_of(project.workspace.releases / "1.0.0")
        assert set(first.filter(split="test")["sentiment_origin"]) == {"human"}
        assert set(first.filter(split="train")["sentiment_origin"]) == {"human", "llm"}

        # A month of new posts arrives, and an author asks to be forgotten.
        write_posts(project.root / "sources" / "april.jsonl", make_posts(60, start=160))
        ids = pl.Series([str(FIRST_ID + number) for number in range(160)])
        released_ids = opaque_ids(project.workspace.vault, ids)
        number = released_ids.is_in(first.filter(split="test")["id"].implode()).arg_true()[0] // 2
        theirs = set(released_ids[2 * number : 2 * number + 2])
        assert "published to lab/demo" in mavuno("forget", "--author", f"rider_{number:03d}")

        # A colleague gets the sources, the votes and the vault: no cache and no release.
        elsewhere = tmp_path_factory.mktemp("colleague")
        for folder in ("sources", "annotations", "vault"):
            shutil.copytree(project.root / folder, elsewhere / folder)
        project.root = elsewhere
        project.content["version"] = "1.1.0"
        project.content["label"]["llms"] = [llm.settings(budget=1000)]
        mavuno("label")
        mavuno("release")
        assert user.publish(project)[0] == 0

    assert len(llm.texts) > 60
    assert max(Counter(llm.texts).values()) == 1
    second = rows_of(project.workspace.releases / "1.1.0")
    before, after = user.load("1.0.0"), user.load("1.1.0")
    assert before == dict(first.select("id", "split").rows())
    assert after == dict(second.select("id", "split").rows())
    assert before.keys() - after.keys() == theirs & before.keys() != set()
    assert len(after.keys() - before.keys()) == 60
    assert all(after[id] == s for id, s in before.items() if id in after and s != "unlabelled")
    both = first.join(second, on="id")
    assert both["text"].equals(both["text_right"], check_names=False)
    changelog = user.hub.files["CHANGELOG.md"].decode()
    assert "- 60 rows added.\n" in changelog
    assert "## 1.0.0" in changelog
