import json
import re

import polars as pl
import pytest
from ruamel.yaml import YAML

from mavuno.runtime.tables import write_table


def card_of(release):
    return release.files()["README.md"].decode().partition("\n---\n")[2]


def examples_of(release):
    table = card_of(release).partition("## Examples")[2].partition("\n## ")[0]
    return re.findall(r"(?m)^\| (.*?) \| \w+:", table)


def test_the_card_leads_with_the_data_and_the_report_has_the_rest(released):
    card, files = card_of(released), released.files()
    titles = re.findall("(?m)^## (.*)", card)
    assert titles[:5] == ["Examples", "Loading", "Labels", "Baselines", "Fairness"]
    assert len(set(titles)) == len(titles) and len(card.split()) < 1500
    assert (
        "[REPORT.md](REPORT.md)" in card
        and "X's terms" in card
        and "| Gender (of people) |" in card
    )
    assert "abusive" not in card
    assert len(examples_of(released)) == 3
    assert set(examples_of(released)) <= set(released.rows().filter(split="train")["text"])
    report = files["REPORT.md"].decode()
    assert {"Funnel", "Splits", "Shares", "Release checks"} <= set(
        re.findall("(?m)^## (.*)", report)
    )
    pictures = re.findall(r"\]\((figures/.*)\.png\)", report)
    expected = {f"{name}.{kind}" for name in pictures for kind in ("png", "pdf", "svg")}
    assert expected == {name for name in files if name.startswith("figures/")} != set()
    assert sum(name.endswith(".tex") for name in files) == len(re.findall(r"(?m)^\| ---", report))
    assert "tables/shares.csv" in files


def test_long_guidelines_are_cut_on_the_card_and_whole_in_the_report(fresh):
    summary = fresh.workspace.folder("label") / "summary.json"
    guidelines = "Happy, as in: piga 0712345678. " + "Read it twice. " * 2000 + "The end."
    changes = f'"guidelines":"{guidelines}","meanings":{{"yes":"is glad"}}'
    text = summary.read_text().replace('"guidelines":"","meanings":{}', changes, 1)
    summary.write_text(text.replace('"harmful":null', '"harmful":["no"]', 1))
    fresh.content["sources"][1]["survey"]["questions"]["why"]["prompt"] = "Kwa nini *unaamini*?"
    assert not fresh.stops()
    card = card_of(fresh)
    assert len(card.split()) < 1500 and "0712345678" not in card
    assert "Guidelines: Happy" in card and "| is glad |" in card and r"nini \*unaamini\*?" in card
    assert "The end." in fresh.files()["REPORT.md"].decode()
    assert "rows are labelled “no” in happy" in card.partition("\n## ")[0]
    assert "happy: no" not in card


@pytest.mark.parametrize("closed", ["", "ids", "no examples"])
def test_guidelines_quote_no_row_that_the_card_may_not_show(fresh, closed):
    texts = dict(fresh.table("curate", "records").select("id", "clean_text").rows())
    train, test = (texts[fresh.post_in(split)] for split in ("train", "test"))
    guidelines = f"Yes, as in “{train}”. No, as in “{test.upper()}”. Read each text twice over."
    fresh.content["tasks"]["happy"]["guidelines"] = guidelines
    summary = fresh.workspace.folder("label") / "summary.json"
    stated = f'"guidelines":{json.dumps(guidelines)}'
    summary.write_text(summary.read_text().replace('"guidelines":""', stated, 1))
    fresh.content["sources"][0]["share"] = "ids" if closed == "ids" else "text"
    fresh.content["release"]["examples"] = 0 if closed == "no examples" else 1
    assert not fresh.stops()
    for name in ("README.md", "REPORT.md", "manifest.json"):
        text = fresh.files()[name].decode().lower()
        assert "text twice over" in text and " ".join(test.lower().split()[:5]) not in text
        assert (" ".join(train.lower().split()[:5]) in text) == (not closed)


def test_abusive_text_gets_a_warning_and_is_never_an_example(fresh):
    abusive = pl.when(kind="post").then(pl.col("clean_text") + " mjinga").otherwise("clean_text")
    fresh.edit("curate", "records", lambda rows: rows.with_columns(clean_text=abusive))
    assert not fresh.stops()
    assert "hold an insult" in card_of(fresh) and "mjinga" not in card_of(fresh)


@pytest.mark.parametrize("reason", ["flagged", "gated"])
def test_no_row_is_quoted_that_should_not_be_on_a_front_page(fresh, reason):
    if reason == "gated":
        fresh.write_prose("---\nextra_gated_prompt: Ask.\n---\n" + "Word. " * 2000)
    else:
        schema = fresh.table("curate", "decisions").schema
        flags = fresh.table("curate", "records").with_columns(action=pl.lit("flagged"))
        write_table(flags, fresh.workspace.folder("curate") / "decisions", schema)
    warnings = [finding.message for finding in fresh.run().findings]
    assert "## Examples" not in card_of(fresh)
    assert any("Few people read" in message for message in warnings) == (reason == "gated")


def test_the_gate_holds_the_header_to_the_hubs_rules(fresh):
    fresh.content["license"] = "other"
    fresh.write_prose("---\nlanguage: [sw, sheng]\ntags: [2024]\n---\nAbout.")
    stops = fresh.stops()
    assert all(word in stops for word in ("license_name", "license_file", "'sheng'", "`tags`"))
    assert not fresh.folder.exists()
    fresh.write_prose("About.")
    (fresh.root / "terms.txt").write_text("Research only.")
    fresh.content["release"] |= {"license_name": "Lab Terms 1.0", "license_file": "terms.txt"}
    assert not fresh.stops()
    header = next(YAML(typ="safe").load_all(fresh.files()["README.md"].partition(b"\n---\n")[0]))
    assert (header["license_name"], header["license_link"]) == ("lab-terms-1.0", "LICENSE")
    assert fresh.files()["LICENSE"] == b"Research only."


@pytest.mark.parametrize(("prose", "warns"), [("# Rides", True), ("# Rides\nPosts.", False)])
def test_a_card_with_only_a_title_asks_for_a_description(fresh, prose, warns):
    fresh.write_prose(prose)
    assert any("Describe the data" in found.message for found in fresh.run().findings) == warns


def test_a_text_of_placeholders_is_no_example(fresh):
    thread = pl.when(kind="post").then("@user " * 3 + pl.col("clean_text")).otherwise("clean_text")
    fresh.edit("curate", "records", lambda rows: rows.with_columns(clean_text=thread))
    assert not fresh.stops() and "@user" not in card_of(fresh)


def test_the_card_says_when_authors_are_unknown(fresh, released):
    unknown = pl.when(pl.col("kind") != "post").then("author")
    fresh.edit("curate", "records", lambda rows: rows.with_columns(author=unknown))
    fresh.run()
    assert "a known author" in card_of(fresh) and "a known author" not in card_of(released)
