import polars as pl
import pytest
from standins.withdrawals import withdraw

from mavuno.release import respondents


def refusal(made):
    message = made.stops()
    assert not made.workspace.releases.exists()
    assert made.workspace.vault.ledger_file() is None
    return message


def test_personal_data_is_named_by_row_and_never_echoed(fresh):
    row = fresh.post_in("train")
    fresh.set("curate", "records", row, clean_text="akaunti yangu ni 55512345678")
    message = refusal(fresh)
    assert f"a long run of digits in text ({row})" in message
    assert "55512345678" not in message
    assert row in (fresh.workspace.folder("release") / "refused.csv").read_text()

    fresh.content["release"]["waivers"] = {"personal_data": {"reason": "No.", "rows": ["other"]}}
    assert row in refusal(fresh)
    fresh.content["release"]["waivers"] = {"personal_data": {"reason": "A *till*.", "rows": [row]}}
    assert not fresh.stops()
    files = fresh.files()
    assert r"waived (1 failing): A \*till\*." in files["README.md"].decode()
    assert row.encode() not in files["manifest.json"] + files["validation.json"]


def test_an_author_named_without_an_at_is_refused(fresh):
    row = fresh.post_in("train")
    fresh.set("curate", "records", row, clean_text="muulize Rider_007 kuhusu bei")
    assert f"an author's handle in text ({row})" in refusal(fresh)


def test_the_votes_are_reread(fresh):
    row = fresh.post_in("train")
    fresh.set("label", "votes", row, kind="llm", annotator="otieno@example.com")
    assert f"an e-mail address in annotator ({row})" in refusal(fresh)


def test_the_card_and_manifest_are_reread(fresh):
    lines = [
        "Call 0712 345 678.",
        "Made in /home/wambui/data.",
        "Thanks, rider_003.",
        "See https://x.com/someone/status/1234.",
        "Token hf_" + "x" * 30,
    ]
    fresh.write_prose("## Notes\n" + "\n".join(lines))
    fresh.content["sources"][0]["credit"] = "ask otieno@example.com"
    refused = {(r.problem, r.place.split()[0]) for r in fresh.run().refusals}
    in_card = {problem for problem, file in refused if file == "README.md"}
    assert in_card == {
        *("a phone number", "a local path", "an author's handle", "a link to a post"),
        *("a secret", "an e-mail address"),
    }
    assert ("an e-mail address", "manifest.json") in refused
    assert not fresh.workspace.releases.exists()


def test_a_card_may_hold_links_citations_and_its_contact(fresh):
    fresh.write_prose("By @thelab, https://zenodo.org/1234567890, a@example.com\n\n@misc{key,}")
    fresh.content["release"]["contact"] = "a@example.com"
    assert not fresh.stops()


def test_a_survey_flag_is_released_whatever_its_reason_says(fresh):
    answer = fresh.table("curate", "records").filter(kind="survey").head(1).select("row", "id")
    flag = answer.with_columns(action=pl.lit("flagged"), flag=pl.lit("speeder"))
    fresh.edit("curate", "decisions", lambda none: pl.concat([none.clear(), flag], how="diagonal"))
    assert not fresh.stops() and fresh.rows()["speeder"].sum() == 1


def test_ordinary_names_that_look_private_pass(fresh):
    source = fresh.content["sources"][0]["name"] = "export-1705312345"
    fresh.edit(
        "curate", "records", lambda t: t.with_columns(pl.col("source").replace("posts", source))
    )
    fresh.edit(
        "label", "votes", lambda t: t.with_columns(pl.col("annotator").replace("mutua", "data"))
    )
    fresh.set("collect", "records", fresh.post_in("train"), author="sha256")
    assert not fresh.stops()


@pytest.mark.parametrize("name", ["Achieng", "Amina"])  # one of them is in Mavuno's own comments
def test_an_annotator_is_not_named_unless_credited(fresh, name):
    renamed = pl.col("annotator").replace("Achieng", name)
    fresh.edit("label", "votes", lambda votes: votes.with_columns(renamed))
    fresh.content["release"]["waivers"] = {"splits": f"{name} said so."}
    assert "an annotator's name" in refusal(fresh)
    fresh.write_prose(f"Labelled by {name}.")
    assert not fresh.stops()


@pytest.mark.parametrize(
    ("column", "problem"),
    [("author", "an author"), ("duplicate_group", "a duplicate"), ("clean_text", "a duplicate")],
)
def test_leaks_across_splits(fresh, column, problem):
    train, test = fresh.post_in("train"), fresh.post_in("test")
    value = fresh.table("curate", "records").filter(id=test)[column].item()
    fresh.set("curate", "records", train, **{column: value})
    message = refusal(fresh)
    assert f"{problem} in several splits" in message
    assert train in message
    assert test in message


def test_an_llm_label_in_a_human_test_set(fresh):
    row = fresh.post_in("test")
    fresh.set("label", "labels", row, origin="llm")
    assert f"a label of happy that no human gave, in a human test set ({row})" in refusal(fresh)


def test_k_is_counted_in_people_from_the_files(fresh, monkeypatch):
    real = respondents.anonymise

    def in_threes(people, *settings):  # three people write six rows, which is more than k
        groups = (pl.int_range(pl.len()) // 3).clip(0, 12).cast(pl.String)
        return people.select(groups.alias(n) for n in people.columns), real(people, *settings)[1]

    monkeypatch.setattr(respondents, "anonymise", in_threes)
    assert "demographics that fewer than 5 people share" in refusal(fresh)


def test_a_licence_that_a_source_forbids(fresh):
    fresh.content["sources"][1]["license"] = "CC BY-NC 4.0"
    assert "so use cc-by-nc-4.0 (source survey)" in refusal(fresh)


def test_a_failed_expectation(fresh):
    row = fresh.post_in("train")
    fresh.set("curate", "records", row, clean_text="fupi")
    check = {"type": "expect_column_value_lengths_to_be_between", "table": "released"}
    check["kwargs"] = {"column": "text", "min_value": 10}
    fresh.content["curate"] = {"expectations": [check]}
    assert f"needs at least 10 characters ({row})" in refusal(fresh)


def test_a_withdrawn_record(fresh):
    row = fresh.post_in("train")
    withdraw(
        fresh.workspace.vault, authors=fresh.table("collect", "records").filter(id=row)["author"]
    )
    message = refusal(fresh)
    assert f"a withdrawn record ({row}" in message
    assert "waiver" not in message


def test_what_cannot_be_checked_does_not_pass(fresh):
    fresh.edit("curate", "records", lambda t: t.with_columns(author=pl.lit(None, pl.String)))
    checks = {check.check: check for check in fresh.run().checks}
    assert checks["licence"].status == "not checked"
    assert "Authors are not checked" in checks["splits"].detail
