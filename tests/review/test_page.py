import json
import shutil

import polars as pl
import pytest
from PIL import Image

from mavuno import Project
from mavuno.errors import CheckFailed, InputError
from mavuno.io.overrides import read_overrides
from mavuno.review import lists
from mavuno.review.page import write_review
from mavuno.review.run import PipelineRun
from mavuno.runtime import blocks
from mavuno.runtime.summary import Finding, Summary

LONG_ID = "1760000000000000123"


def listed(project, name):
    return pl.read_csv(project.workspace.work / "review-lists" / f"{name}.csv", infer_schema=False)


def test_a_maintainer_finds_removed_rows_and_adds_rulings_to_their_file(
    project, posts, visit, markup
):
    abroad = {f"p{n}": f"Safari ya namba {n} ilichelewa" for n in range(30)}
    posts(abroad | {LONG_ID: markup, "-a,b": "sawa " * 200 + "ng’ombe"})
    overrides = project.recipe.curate.overrides
    overrides.parent.mkdir(exist_ok=True)
    overrides.write_text('id,new_text,note\n\nhome,"Mvua, tena",mine\n')
    project.run("curate")
    page = visit(project.workspace.review_page)
    removed = page.locator("#list-curate-removed")
    shown = removed.locator("li:visible")
    assert shown.count() == 10
    removed.get_by_text("Show more").press("Enter")
    assert shown.count() == 32
    assert shown.nth(10).evaluate("row => row === document.activeElement")
    removed.get_by_role("searchbox").fill("NZURI kampala")
    assert shown.locator(".text").all_inner_texts() == [markup]
    shown.get_by_role("button", name="Keep").click()
    page.reload()
    removed.get_by_role("searchbox").fill("ng'ombe")
    shown.get_by_role("button", name="Keep").click()
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as(overrides)
    assert 'home,"Mvua, tena",mine' in overrides.read_text()
    project.run("curate")
    kept = project.table("curate", "records")
    assert (kept["id"].to_list(), kept["clean_text"][0]) == (
        ["home", LONG_ID, "-a,b"],
        "Mvua, tena",
    )
    page.reload()
    assert not page.locator("#rulings").is_visible()
    assert page.locator("#mine, img").count() == 0


def written(project, content, findings=()):
    """The page of a made-up stage with these blocks."""
    folder = project.workspace.folder("collect")
    folder.mkdir(parents=True)
    Image.new("RGB", (40, 30), "teal").save(folder / "chart.png")
    blocks.write_report(content, folder, public=False)
    (folder / "summary.json").write_text(Summary(findings=findings).model_dump_json())
    run = PipelineRun(
        title="demo",
        version="1.0.0",
        pipeline=["collect"],
        stages=["collect"],
        overrides=project.root / "overrides.csv",
    )
    write_review(run, project.workspace)
    return project.workspace.review_page


def test_every_block_shows_markup_as_text(project, visit, markup):
    content = [
        *(blocks.Paragraph(markup), blocks.Heading(markup), blocks.Bullets([markup])),
        blocks.Notice("warn", markup),
        blocks.Table([markup], [[markup]], markup, searchable=True, word_column=0),
        blocks.Table(["Empty"], [], folded=True),
        blocks.Bars(markup, [(markup, 3)]),
        blocks.Bars("Empty", []),
        blocks.Figure("chart.png", markup),
    ]
    finding = Finding(level="warn", message=markup, needs_decision=True)
    page = visit(written(project, [blocks.Section(markup, content)], [finding]))
    assert page.locator("main").text_content().count(markup) == 13
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [40]
    assert page.locator("#mine").count() == 0
    page.get_by_text("Mask everywhere").click()
    page.get_by_text("Mark reviewed").click()
    with page.expect_download() as download:
        page.locator("#download").click()
    overrides = read_overrides(download.value.path())
    assert (overrides.masked, overrides.reviewed_findings) == ((markup,), {finding.key})


def test_no_column_is_out_of_sight_on_a_phone_or_on_paper(project, visit):
    wide = blocks.Table([f"Measurement{n}" for n in range(14)], [[0.5] * 13 + ["flagged"]])
    folded = blocks.Table(["Group"], [["Kisumu"]], folded=True)
    page = visit(written(project, [blocks.Section("Fairness", [wide, folded])]), width=360)
    page.wait_for_selector(".stacked")
    flag = page.get_by_text("flagged")
    assert flag.bounding_box()["x"] < 360 == page.evaluate("document.documentElement.scrollWidth")
    assert not page.get_by_text("Kisumu").is_visible()
    page.set_viewport_size({"width": 700, "height": 900})
    page.emulate_media(media="print")
    assert page.get_by_text("Kisumu").is_visible()
    assert flag.bounding_box()["x"] < 700


def test_the_page_is_capped_its_csv_is_complete_and_the_card_gets_no_row(project, posts):
    count = lists.MOST_ROWS + 500
    posts({f"p{n}": f"={n} " + "😂" * 300 for n in range(count)})
    project.run("curate")
    assert project.workspace.review_page.stat().st_size < 1_500_000
    removed = listed(project, "curate-removed")
    assert removed.height == count
    first = removed.row(0, named=True)
    assert (first["id"], first["line"], first["value"]) == ("p0", "3", "Kampala")
    assert first["file"].endswith("posts.csv") and first["text"].startswith("'=0 😂")
    public = repr(blocks.read_report(project.workspace.folder("curate"), public=True))
    assert "country is UG" in public
    assert not any(private in public for private in ("😂", "Mvua", "home", "Kampala"))


def test_the_page_follows_a_run_that_stops_fails_and_is_mended(project, posts):
    check = {"type": "expect_column_value_lengths_to_be_between", "table": "raw"}
    check["kwargs"] = {"column": "text", "min_value": 20}
    posts({f"p{n}": f"fupi {n}" for n in range(73)}, expectations=[check])
    overrides = project.recipe.curate.overrides
    overrides.parent.mkdir(exist_ok=True)

    def page():
        return project.workspace.review_page.read_text()

    project.run("collect", recipe_file=project.root / "my recipe.yaml")
    assert "ran up to collect" in page() and "my recipe.yaml&#39;</code>" in page()
    with pytest.raises(CheckFailed, match="It needs at least 20 characters"):
        project.run("curate")
    assert "Stopped in curate: 1 problem needs a fix" in page()
    name = "curate-raw-check-text-expect-value-lengths-to-be-between"
    failing = listed(project, name)
    assert (failing.height, failing["value"][0]) == (73, "6 characters")
    overrides.write_text("id,action\np0,dorp\n")
    with pytest.raises(InputError):
        project.run("curate")
    recipe = project.root / "recipe.yaml"
    recipe.write_text(json.dumps(project.content))
    assert "Failed in curate" in Project(recipe, workers=1).review()._repr_html_()
    assert "Failed in curate" in page() and "line 2: this is no valid action" in page()
    failing.select("id", action=pl.lit("drop")).write_csv(overrides)
    project.run("curate")
    assert "ran up to curate" in page() and "Passed" not in page()
    assert not (project.workspace.work / "review-lists" / f"{name}.csv").exists()


def test_a_shared_page_holds_no_masked_name_or_note(project, visit):
    overrides = project.root / "overrides.csv"
    overrides.write_text("id,action,mask,note\n*,,Njeri,\na,keep,,Otieno asked\n# Wafula,,,\n")
    page = written(project, [], [Finding(level="warn", message="A gap.", needs_decision=True)])
    assert not any(name in page.read_text() for name in ("Njeri", "Otieno", "Wafula"))
    assert visit(page).get_by_text("Mark reviewed").count() == 1
    shared = visit(project.root.joinpath(shutil.copy(page, project.root)))
    assert shared.get_by_text("Mark reviewed").count() == 0  # a download would lose the rulings


@pytest.mark.parametrize(
    ("typed", "private"),
    [
        ("id,action,county,note\na,keep,Kisumu,\n", False),
        ("id,action,note\na,keep,Njeri\n", True),
        ("id,new_text\na,Njeri\n", True),
        ("id,unmask\na,Njeri\n", True),
        ("id,action\n# Njeri\n", True),
        ("Njeri's list\nid,action\n", True),
    ],
)
def test_only_ids_actions_and_tags_travel_with_the_page(project, typed, private):
    (project.root / "overrides.csv").write_text(typed)
    page = written(project, [])
    assert "Njeri" not in page.read_text()
    assert page.with_name("private-rulings.js").exists() == private


def test_a_killed_run_or_a_broken_recipe_withdraws_the_verdict(project, posts, monkeypatch):
    posts({})
    recipe, page = project.root / "recipe.yaml", project.workspace.review_page
    recipe.write_text(typed := json.dumps(project.content))
    Project(recipe, workers=1).run("collect")
    recipe.write_text(typed[:-1])
    with pytest.raises(InputError):
        Project(recipe)
    assert "the recipe cannot be read" in page.read_text() and "ran up to" not in page.read_text()
    recipe.write_text(typed)
    Project(recipe, workers=1).run("collect")
    assert "ran up to collect" in page.read_text()
    meanwhile = []

    def killed(context):
        meanwhile.extend([page.read_text(), PipelineRun.load(project.workspace).failure.headline])
        raise SystemExit

    monkeypatch.setattr("mavuno.curate.stage.run", killed)
    with pytest.raises(SystemExit):
        Project(recipe, workers=1).run("curate")
    assert "still in curate, or was killed" in meanwhile[0] and meanwhile[1] == "Not finished"
