import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mavuno.errors import InputError
from mavuno.io.overrides import read_overrides, read_sheet
from mavuno.io.overrides_editing import Ruling, undo_changes, write_rulings

TYPED = (
    "id,action,language,county,new_text,note\n"
    "'1760000000052899842,keep,,,,a Kenyan abroad\n"
    "\n"
    "'1760000033267593223,drop,,,,advertising\n"
    "'1760000066482286593,,luo,Kisumu,,\n"
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "overrides.csv"


def ruled(path, column="action"):
    return dict(read_overrides(path).rows.select("id", column).drop_nulls().rows())


def test_blank_lines_short_lines_and_repeated_headers_are_read(path):
    path.write_text(TYPED + "\nid,action\nr5a,Reviewed\n# seen in May\n")
    assert ruled(path) == {
        "1760000000052899842": "keep",
        "1760000033267593223": "drop",
        "r5a": "reviewed",
    }
    assert read_overrides(path).rows["line"].to_list() == [2, 4, 5, 8]


def test_words_are_ruled_for_one_row_or_for_all(path):
    path.write_text("id,mask,unmask\na,Wanjiru; Mama Njeri,\na,Otieno,\n*,Kamau,Baba\n")
    overrides = read_overrides(path)
    assert ruled(path, "mask") == {"a": ["Wanjiru", "Mama Njeri", "Otieno"]}
    assert (overrides.masked, overrides.unmasked) == (("Kamau",), ("Baba",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,new_text\na,drop\n", "line 2: .*'drop' belongs in a column headed action"),
        ("id,action\n*,drop\n", "takes only mask and unmask"),
        ("id,mask\n,Kamau\n", "line 2: the id is missing"),
        ("id,new_text\na,Asante, rafiki\n", "line 2: it has 3 cells"),
        ('id,new_text\na,"Asante\nb,sawa\n', "line 2: a quote mark opens and never closes"),
        ("id,action,Action\na,keep,drop\n", "two columns headed 'action'"),
        ("a,drop\n", "has no column 'id'"),
    ],
)
def test_a_slip_is_named_and_the_file_is_not_written_to(path, content, message):
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        write_rulings(path, [Ruling("z", "action", "drop")])
    assert path.read_text() == content


def test_a_note_in_another_encoding_is_not_written_back_damaged(path):
    path.write_bytes(content := "id,action,note\na,keep,ng’ombe\n".encode("cp1252"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        write_rulings(path, [Ruling("z", "action", "drop")])
    assert path.read_bytes() == content


def test_writing_keeps_every_other_line_and_undo_restores_the_file(path):
    before = TYPED.replace("\n", "\r\n").encode()
    path.write_bytes(before)
    changes = write_rulings(
        path, [Ruling("1760000033267593223", "action", "keep"), Ruling("17", "action", "drop")]
    )
    assert path.read_bytes() == before.replace(b"drop", b"keep") + b"'17,drop,,,,\r\n"
    undo_changes(path, changes)
    assert path.read_bytes() == before


def test_a_ruling_adds_the_column_that_it_needs(path):
    path.write_text("ID;New text\na;Asante <name>\n")
    write_rulings(path, [Ruling("b", "action", "drop"), Ruling("c", "new_text", "@user =1+1")])
    assert path.read_text() == "ID;New text;action\na;Asante <name>;\nb;;drop\nc;'@user =1+1;\n"
    assert ruled(path, "new_text") == {"a": "Asante <name>", "c": "@user =1+1"}


def test_undo_leaves_a_later_hand_edit(path):
    path.write_text("id,action,note\n")
    changes = write_rulings(path, [Ruling(key, "action", "drop") for key in "abc"])
    path.write_text("id,action,note\na,keep,\nb,drop,spam?\nc,drop,\nd,drop,\n")
    undo_changes(path, changes)
    assert path.read_text() == "id,action,note\na,keep,\n# b,,spam?\nd,drop,\n"
    assert ruled(path) == {"a": "keep", "d": "drop"}


def test_a_file_that_is_saved_during_the_write_is_not_lost(path, monkeypatch):
    def saved_meanwhile(_):
        monkeypatch.undo()
        sheet = read_sheet(path)
        path.write_text("id,action\nb,keep\n")
        return sheet

    monkeypatch.setattr("mavuno.io.overrides_editing.read_sheet", saved_meanwhile)
    write_rulings(path, [Ruling("a", "action", "drop")])
    assert ruled(path) == {"b": "keep", "a": "drop"}


def test_unmasking_takes_a_mask_back(path):
    write_rulings(path, [Ruling("*", "mask", "Kamau"), Ruling("*", "mask", "Otieno")])
    changes = write_rulings(path, [Ruling("*", "unmask", "kamau")])
    assert (read_overrides(path).masked, read_overrides(path).unmasked) == (("Otieno",), ("kamau",))
    undo_changes(path, changes)
    assert (read_overrides(path).masked, read_overrides(path).unmasked) == (("Otieno", "Kamau"), ())
    write_rulings(path, [Ruling("*", "mask", "Kamau", withdrawn=True)])
    assert (read_overrides(path).masked, read_overrides(path).unmasked) == (("Otieno",), ())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.text("ab ,;\t\n\"'=@-ĩ😀", min_size=1).map(str.strip).filter(bool), st.sampled_from(",;\t")
)
def test_any_text_comes_back_as_written(tmp_path_factory, text, separator):
    path = tmp_path_factory.mktemp("rulings") / "overrides.csv"
    path.write_text(TYPED.replace(",", separator))
    write_rulings(path, [Ruling("r1", "new_text", text)])
    assert ruled(path, "new_text") == {"r1": text}
    assert len(ruled(path)) == 2
