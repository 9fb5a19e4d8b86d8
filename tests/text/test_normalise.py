import polars as pl
import pytest

from mavuno.text.normalise import normalise

NATURAL = [
    "Sasaaa!!! Niko POA  sana 😂😂\nKesho?",
    "Mũrang'a, São Tomé, “ndio” — 𝐛𝐨𝐥𝐝 ½",
    "👩🏾‍⚕️ 🇰🇪 ❤️",
    "Q&A https://example.com/?a=1&copy=2",
]


def test_natural_text_is_kept():
    assert normalise(pl.Series(NATURAL)).to_list() == NATURAL


@pytest.mark.parametrize(
    ("damaged", "repaired"),
    [
        ("chai &amp; mandazi &lt;3 &#39;leo&#39;", "chai & mandazi <3 'leo'"),
        ("chai &amp;amp; mandazi", "chai & mandazi"),
        ("\ufeff 0712\u200b345\u00a0678\x00\r\nleo ", "0712345 678\nleo"),
        ("Gi\u0303ku\u0303yu\u0303", "Gĩkũyũ"),
        ("@\ufe0fmfano: habari", "@mfano: habari"),
        (None, None),
    ],
)
def test_transit_damage_is_undone(damaged, repaired):
    assert normalise(pl.Series([damaged, "sawa"])).to_list() == [repaired, "sawa"]


@pytest.mark.parametrize("codec", ["cp1252", "latin-1", "mac_roman"])
@pytest.mark.parametrize("text", ["It’s sawa", "Poa 😂😂 sana", "Mũrang'a", "café leo"])
def test_utf8_read_in_another_encoding_is_repaired(text, codec):
    assert normalise(pl.Series([text.encode().decode(codec)]))[0] == text


def test_a_site_s_tags_go_and_other_angle_brackets_stay():
    texts = ['Poa<br><a href="https://a.ke/juma">1:05</a> <b>sana</b>', "bei <a 5 na> <3 <url>"]
    assert normalise(pl.Series(texts)).to_list() == ["Poa\n1:05 sana", texts[1]]


def test_every_character_comes_out_composed():
    characters = [chr(point) for point in range(0x300, 0x30000) if not 0xD800 <= point < 0xE000]
    texts = normalise(pl.Series([f"e{character}" for character in characters]))
    assert texts.equals(texts.str.normalize("NFC"))
