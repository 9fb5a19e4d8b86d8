from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mavuno.review.markdown import render
from mavuno.runtime.blocks import Bars, Bullets, Figure, Heading, Notice, Paragraph, Table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def texts_in(markdown):
    tokens = PARSER.parse(markdown)
    assert not {"html_block", "fence", "code_block", "hr"} & {token.type for token in tokens}
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert all(child.type == "text" for children in inlines for child in children)
    return ["".join(child.content for child in children) for children in inlines]


@settings(max_examples=300)
@given(st.text("a1 _*`[]()<>|\\&#~!$-+.=:;\n", min_size=1, max_size=12).filter(str.strip))
@example("<img src=x> [link](there) &amp; **bold**")
@example("1. not a list")
@example("---")
@example("[1, 2](there)")
def test_any_string_stays_text_in_every_block(text):
    blocks = [Paragraph(text), Heading(text), Bullets([text]), Table([text], [[text]], text)]
    assert texts_in(render(blocks)) == [" ".join(text.split())] * 6


def test_ordinary_text_stays_readable():
    text = "macro_f1 is -0.25 [−0.31, 0.02], 3.5 points"
    assert render([Paragraph(text)]) == text


def test_numbers_are_formatted_and_aligned():
    assert render([Bars("County", [("Kisumu", 1200)])]).splitlines() == [
        "| County | Count |",
        "| --- | ---: |",
        "| Kisumu | 1,200 |",
    ]


def test_captions_cannot_close_their_element():
    blocks = [Table(["a"], [[1]], "</summary><b>", folded=True), Figure("x.png", "](y)<b>")]
    page = PARSER.render(render([*blocks, Notice("warn", "<b>")], "figures/{}".format))
    assert "<b>" not in page
    assert page.count("</summary>") == 1
    assert 'src="figures/x.png"' in page
