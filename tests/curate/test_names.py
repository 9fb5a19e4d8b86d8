"""What the corpus, the sources' authors and the maintainer's rulings do to masks."""

import re

import polars as pl
import pytest

from mavuno.errors import InputError

DEEDS = [
    "amezindua barabara mpya",
    "anataka kura zetu tena",
    "alisema ushuru utapanda",
    "hajalipa wafanyakazi mishahara",
    "amekataa kujiuzulu leo",
]


def posts(name, authors="abcde", start=0):
    return [
        {"id": f"p{start + number}", "text": f"{name} {deed}", "author": f"writer_{author}"}
        for number, (deed, author) in enumerate(zip(DEEDS, authors, strict=False))
    ]


def texts(curator):
    return dict(curator.records.select("id", "clean_text").rows())


def rule(curator, lines):
    (curator.project.root / "overrides.csv").write_text(lines, "utf-8")


def test_a_full_name_stays_if_five_authors_write_it_whatever_the_shards(curator):
    rows = posts("Zedekia Ongondi") + posts("Halima Wekesa", "aabcd", 5)
    rows += posts("Mary Kiprono", start=10)
    rows += [{"id": "own", "text": "habari za asubuhi", "author": "kiprono_mary254"}]
    rows += [{"id": f"c{a}", "text": "Brian Otieno ni mwizi", "author": a} for a in "vwxyz"]
    found = texts(curator.add(rows).run(options={"shard_rows": 4}))
    assert curator.summary.public_names == {"zedekia ongondi": 5}
    assert found["p0"] == "Zedekia Ongondi amezindua barabara mpya"
    assert not any(name in str(found) for name in ("Halima", "Mary", "Brian"))
    sharded = curator.records
    assert curator.run(keep_handles=["nobody"]).records.equals(sharded)

    rule(curator, "id,mask\n*,Zedekia Ongondi\n")
    assert "Zedekia" not in str(texts(curator.run())) and not curator.summary.public_names


def test_a_lone_name_stays_where_the_posts_show_a_public_figure(curator):
    marked = [
        "Edwin Sifuna amesema hatakubali",
        "Edwin Sifuna anataka kura zetu tena",
        "Edwin Sifuna hajalipa wafanyakazi",
        "Edwin Sifuna amekataa kujiuzulu",
        "Edwin alisema ushuru utapanda",
        "Hi [Edwin], we are sorry about the delay",
        "@user Hi [Naman], apologies for the delay in our reply",
        "Senator Wekesa has failed the county",
        "God sent Elijah to the widow",
        "God bless [Elijah] and his new shop",
        "Mungu amponye [Mary] amelazwa tangu jana",
        "The elections are near and [Grace] still owes me rent money",
        "Ruto promised jobs but [Sharon] was fired for stealing",
        "I will vote for Gideon next time",
        "Mutula Kilonzo met Oparaya and Martha Karua",
        "[Wekesa] hajalipa kodi ya nyumba",
        "Ruto amepandisha bei na jirani yangu [Martha] analia",
    ]
    said = [text.replace("[", "").replace("]", "") for text in marked]
    curator.add([{"id": f"{n}", "text": t, "author": f"writer_{n}"} for n, t in enumerate(said)])
    expected = [re.sub(r"\[.*?\]", "<name>", text) for text in marked]
    assert curator.run().records["clean_text"].to_list() == expected
    assert list(curator.summary.public_names) == ["edwin"]

    curator.project.content["sources"] = []
    survey = {"questions": {"why": "text"}, "consent": "elsewhere"}
    answers = curator.add({"text": said}, "answers", survey=survey).run().records["clean_text"]
    assert not answers.str.contains("Edwin alisema|Wekesa|Elijah").any()


def test_a_name_that_a_chat_repeats_is_not_public_and_its_members_are_masked(curator):
    members = ["Baraka Mfano", "Shiku", "Mama Duka", "Otieno", "Mzee Kobe"]
    said = [f"Zedekia Ongondi {deed}" for deed in DEEDS] + ["leo ni zamu ya baraka kupika"]
    lines = [
        f"22/03/2024, 10:0{minute} - {member}: {text}\n"
        for minute, (member, text) in enumerate(zip(members * 2, said, strict=False))
    ]
    (curator.project.root / "chat.txt").write_text("".join(lines))
    curator.project.content["sources"].append({"path": "chat.txt", "consent": "elsewhere"})
    found = curator.run().records["clean_text"].to_list()
    assert found == [*(f"<name> {deed}" for deed in DEEDS), "leo ni zamu ya <name> kupika"]


def test_authors_named_without_an_at_are_masked_before_anyone_labels(curator):
    authors = ["mkaaji_254", "mkaajifulani", "Tumaini Mpole", "covid19", "Kenya Power"]
    rows = [{"id": f"a{n}", "text": DEEDS[n], "author": a} for n, a in enumerate(authors)]
    text = "cc MKAAJI_254, mkaajifulani na tumaini mpole: covid19 ipo, Kenya Power mko wapi"
    curator.add([*rows, {"id": "t", "text": text, "author": "other"}])
    assert (
        texts(curator.run())["t"] == "cc @user, @user na <name>: covid19 ipo, Kenya Power mko wapi"
    )
    assert texts(curator.run(redact=False))["t"] == text


def test_rulings_mask_and_unmask_words_and_one_rows_comes_first(curator):
    curator.add(
        [
            {"id": "a", "text": "Dr. Achieng wa duka la Tumbo alikataa, 0712345678 ni phone yake"},
            {"id": "b", "text": "jirani yangu Wanjiru Kamotho ana tumbo kubwa sana"},
            {"id": "c", "text": "Mary Atieno alilazwa jana usiku"},
            {"id": "d", "text": "Brian Otieno amepotea tangu juzi"},
        ]
    )
    rule(
        curator,
        "id,mask,unmask,new_text\n*,tumbo;phone,Achieng,\nb,kubwa,tumbo;Wanjiru,\n"
        "d,,,Mtu fulani wa Tumbo amepotea\n",
    )
    assert texts(curator.run()) == {
        "a": "Dr. Achieng wa duka la <name> alikataa, <phone> ni <name> yake",
        "b": "jirani yangu Wanjiru <name> ana tumbo <name> sana",
        "c": "<name> alilazwa jana usiku",
        "d": "Mtu fulani wa <name> amepotea",
    }


def test_the_keyword_filter_gives_each_row_its_reason(curator):
    said = ["Kenyans are tired", "Lagos and Nairobi traffic", "@Safaricom mbona hivi", "okenya ni"]
    said += ["Kenya PROMO  code here", "boda\nboda zimegoma"]
    curator.add([{"id": str(number), "text": text} for number, text in enumerate(said)])
    (curator.project.root / "keep.txt").write_text("# Topics\nboda boda\n@safaricom, nairobi\n")
    keywords = {"keep": "kenya*", "keep_file": "keep.txt", "drop": ["lagos"]}
    curator.run(keywords=keywords | {"drop_patterns": ["promo ?code"]})
    assert curator.kept == ["0", "2", "5"]
    assert curator.decisions.select("id", "step", "reason", "value").rows() == [
        ("1", "keyword filter", "has a keyword to drop", "lagos"),
        ("3", "keyword filter", "has none of the keywords to keep", None),
        ("4", "keyword filter", "has a keyword to drop", "promo ?code"),
    ]


@pytest.mark.parametrize(
    "keywords", [{"drop_patterns": "a("}, {"keep_patterns": "a|"}, {"keep": "*a"}]
)
def test_a_keyword_that_cannot_work_is_refused(curator, keywords):
    with pytest.raises(InputError, match=r"no valid pattern|empty text|no word"):
        curator.add([{"id": "1", "text": "habari"}]).run(keywords=keywords)


def test_the_corpus_settles_doubtful_words():
    from mavuno.curate.names import CorpusNames

    mentions = pl.DataFrame(
        [
            ("zidisha", 0.5, True),
            ("zidisha", 3.0, True),
            ("kubota", -1.5, False),
            ("x", -1.5, False),
        ],
        ["name", "odds", "masked"],
        orient="row",
    ).with_columns(listed=False, open=True, chatty=False)
    mentions = mentions.with_columns(addressed=False, customer=False, personal=False, notable=False)
    masks = CorpusNames({}, plain=("zidisha",), personal=("kubota",)).masks()
    assert mentions.select(masks).to_series().to_list() == [False, True, True, False]
