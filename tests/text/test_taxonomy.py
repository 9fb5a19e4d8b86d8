import polars as pl
import pytest

from mavuno.errors import InputError
from mavuno.io.files.word_lists import read_entries, read_lexicons
from mavuno.text.language import analyse, word_tags


@pytest.mark.parametrize(
    ("text", "name", "count"),
    [
        ("Nataka kucancel hii trip leo", "code_mixing", 2),
        ("Nataka kwenda sokoni leo", "code_mixing", 0),
        ("Wasee walibonga, ni kunoma", "sheng", 3),
        ("Tulikula githeri na mursik", "tribal", 2),
        ("Ninawesa kubolesha afya yangu", "tribal", 2),
        ("Ninaweza kuboresha afya yangu", "tribal", 0),
        ("Daktari yuko ofisini na kitabu", "loanwords", 3),
        ("The video data is here", "loanwords", 0),
        ("@user maji ni uhai, maji tu 2024", "words", 5),
        ("Maji ni uhai, maji tu", "hapaxes", 3),
        ("ni hospitali", "word_length_range", 7),
        ("chai na mkate of the day", "function_words", 3),
        ("Anatembeatembea polepole, pole pole. Sawa, sawa", "reduplication", 3),
        ("ngombe na ng'ombe wana garama", "unmarked_sounds", 2),
        ("Kweli?! Ndio, ng'ombe. https://t.co/a?b", "punctuation", 4),
        ("Kweli?! Ndio, ng'ombe. https://t.co/a?b", "questions_exclamations", 2),
        ("Alisoma utafiti wa wanafunzi lakini hatujaona kazi", "inflected_verbs", 2),
        ("Kwa hivyo, hata hivyo tutaenda", "discourse_markers", 2),
        ("Alitibiwa shinikizo la damu na malaria", "medical_terms", 3),
    ],
)
def test_counts(text, name, count):
    assert analyse(pl.Series([text]))[f"tax_{name}"].item() == count


def test_a_phrase_does_not_span_two_texts():
    assert (
        analyse(pl.Series(["homa ya", "matumbo", "kifua", "kikuu"]))["tax_medical_terms"].sum() == 1
    )


def test_a_recipe_extends_the_lexicons(tmp_path):
    (tmp_path / "sheng.txt").write_text("Mbrokoto\n-zibula  # a verb\npiga mbonji\n")
    (tmp_path / "names.txt").write_text("Little Cab")
    lexicons = read_lexicons({"sheng": tmp_path / "sheng.txt", "names": tmp_path / "names.txt"})
    texts = pl.Series(["huyo mbrokoto alituzibulia", "tuna piga mbonji", "napenda little cab sana"])
    assert analyse(texts)["tax_sheng"].to_list() == [0, 0, 0]
    assert analyse(texts, lexicons)["tax_sheng"].to_list() == [2, 2, 0]
    assert [tag for _, tag in word_tags(texts, lexicons)[2]] == ["sw", "neutral", "neutral", "sw"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_a_list_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "list.txt"
    path.write_bytes('# mine\r\n"ng’ara", mbogi ;\r\n\r\n- kula  fare\r\n'.encode(encoding))
    assert read_entries(path) == ("ng’ara", "mbogi", "kula fare")


def test_a_list_in_another_encoding_is_refused(tmp_path):
    (tmp_path / "list.txt").write_bytes("mbogi\nng’ara".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        read_entries(tmp_path / "list.txt")


def test_a_bad_list_is_refused_with_its_place(tmp_path):
    path = tmp_path / "list.txt"
    with pytest.raises(InputError, match="There is no file"):
        read_entries(path)
    path.write_text("mbogi\nkeja = house\n")
    with pytest.raises(InputError, match=r"list\.txt, line 2"):
        read_entries(path)
