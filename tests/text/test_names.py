import csv
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mavuno
from mavuno.text import words
from mavuno.text.names.finder import find_names
from mavuno.text.phrases import find_phrases
from mavuno.text.redaction import redact_column
from mavuno.text.redaction.brands import brand_handles

with Path(__file__).with_name("names.tsv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file, delimiter="\t"))

# What is in brackets must go, and the rest must stay.
MARKED = """
Mũrata wakwa [Mũthoni Ng'ang'a] nĩ mũrwaru 😢 huko Nyeri
My cousin [Halima Abdullahi]'s shop in Garissa was closed by KRA
[Kipng'eno arap Sigei] owes the Catholic church in Bomet money
Raila, Gachagua and Martha Karua met Zakayo and Riggy G in Kisumu
the speaker and wetangula will meet next week
[Kevin Ruto] hajalipa kodi, lakini Ruto amepandisha ushuru
jirani yangu [Ruto] ana deni
Luos, Kikuyus and Hindus voted for ODM and Jubilee, says Safaricom
We met on Tom Mboya Street near Kenyatta Hospital
I hope for peace, grace and a little mercy
""".strip().splitlines()
MARK = re.compile(r"\[(.*?)\]")


def test_the_shared_cases():
    for case, text in zip(CASES, mavuno.redact([case["text"] for case in CASES]), strict=True):
        assert case["stays"] in text
        assert not any(word in text for word in case["goes"].split()), text
        assert case["goes"] or text == case["text"]


def test_masks_private_names_and_nothing_else():
    found = mavuno.redact([MARK.sub(r"\1", text) for text in MARKED])
    assert found.tolist() == [MARK.sub("<name>", text) for text in MARKED]


def test_kept_names_stay_in_any_case_and_their_namesakes_do_not():
    texts = ["Wanjiru Kamotho amesema", "wanjiru kamotho amesema", "Brian Kamotho amesema"]
    kept = mavuno.redact([*texts, "Achieng amesema"], keep_names=["Wanjiru Kamotho", "achieng"])
    assert kept.tolist() == [*texts[:2], "<name> amesema", "Achieng amesema"]


@pytest.mark.parametrize(
    ("syntax", "text", "expected"),
    [
        (None, "@_.k.i.p.r.o.p._ bei, @amina-mfano7 na /u/Demo-Jina1", "@user bei, @user na @user"),
        (None, "@demo1.co.ke njoo @5pm.sawa, menu/bei", "@user njoo @5pm.sawa, menu/bei"),
        (None, "@safaricom.please help", "@safaricom.please help"),
        (r"@\w+", "@jane.asante sana", "@user.asante sana"),
        (r"@\w+", "IG: @jane.mfano", "IG: @user"),
        (
            r"@[\w.]*\w",
            "@Jane.Mfano njoo. @safaricom.fan @safaricom.",
            "@user njoo. @user @safaricom.",
        ),
    ],
)
def test_a_handle_follows_its_platforms_syntax(syntax, text, expected):
    syntaxes = pl.Series([syntax], dtype=pl.String)
    assert redact_column(pl.Series([text]), ["safaricom"], (), syntaxes)["text"].item() == expected


pieces = [*MARK.sub(r"\1", " ".join(MARKED)).split(), "\n", "  ", "<name>", "é", "Kubotaz"]
posts = st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=9).map(" ".join)


@given(st.lists(st.none() | posts, max_size=5))
@settings(max_examples=25, deadline=None, derandomize=True)
def test_a_text_is_read_by_itself_and_its_tokens_are_where_they_say(texts):
    column = pl.Series(texts, dtype=pl.String)
    names = find_names(column)
    tokens = names.vocabulary.tokens
    for row, form, start in zip(tokens.rows, tokens.forms[tokens.ids], tokens.offsets, strict=True):
        assert texts[row].encode()[start:].startswith(form.encode())
    last = names.mentions.filter(row=max(len(texts) - 1, 0)).drop("row")
    assert last.equals(find_names(column.tail(1)).mentions.drop("row"))


def test_batches_change_no_mask(monkeypatch):
    column = pl.Series(case["text"] for case in CASES[:3])
    whole = redact_column(column)
    monkeypatch.setattr(words, "_BATCH_BYTES", 70)
    assert redact_column(column).equals(whole)


def test_phrases_are_found_whole_and_in_any_case():
    texts = pl.Series(["MŨTHONI, Kenyans", "Kamũthoni okenya", None, "ng’ang’a wa kenya"])
    found = find_phrases(texts, ["mũthoni", "kenya*", "Ng'ang'a wa", "thoni"]).sort("row", "start")
    assert found.select("row", "start", "phrase").rows() == [
        (0, 0, "mũthoni"), (0, 10, "kenya*"), (3, 0, "Ng'ang'a wa"), (3, 16, "kenya*"),
    ]  # fmt: skip
    assert find_phrases(texts, []).is_empty()


def test_only_brands_that_many_mention_are_proposed():
    texts = [f"@Safaricom_Care @wanjiku_254 @safaricom_fan {number}" for number in range(6)]
    assert brand_handles(pl.Series([*texts, "@airtel_ke"])) == ["Safaricom_Care"]
    assert brand_handles(pl.Series(texts), pl.Series(["one"] * 6)) == []


@pytest.mark.parametrize(("change", "least"), [(str, 0.85), (str.lower, 0.77)])
def test_finds_the_names_in_swahili_news(reference_data, change, least):
    blocks = (reference_data / "masakhaner" / "swa-dev.txt").read_text("utf-8").split("\n\n")
    sentences = [re.findall(r"(?m)^(\w+|[.,]) (\S+)$", block) for block in blocks]
    names = find_names(pl.Series(change(" ".join(word for word, _ in s)) for s in sentences))
    tokens = names.vocabulary.tokens
    tags = [[tag for word, tag in s for _ in f"{word} ".encode()] for s in sentences]
    truth = pl.Series(tags[r][at] for r, at in zip(tokens.rows, tokens.offsets, strict=True))
    is_person = truth.str.ends_with("PER").to_numpy()
    assert names.is_name[is_person].mean() >= least
    assert is_person[names.is_name].mean() >= 0.8
