import csv
import gzip
import io
import json
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from mavuno.errors import InputError
from mavuno.io.files import delimited, json_values, streams
from mavuno.io.files import rows as limits
from mavuno.io.files.headers import find_column
from mavuno.io.files.numbers import parse_counts, parse_numbers
from mavuno.io.files.tables import joined, read_rows, read_table, stream_rows

CLEAN = 'text,label,age\n"Habari, café ’yako’",pos,31\nna,NA,\n"Sema ""poa""\nsana",null,7\n'
ROWS = [("Habari, café ’yako’", "pos", "31"), ("na", "NA", None), ('Sema "poa"\nsana', "null", "7")]


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def table(**dialect):
    return written([("text", "label", "age"), *ROWS], **dialect)


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


SAVED = {
    "clean": CLEAN,
    "semicolons": table(delimiter=";", quoting=csv.QUOTE_ALL),
    "tabs": table(delimiter="\t"),
    "pipes": table(delimiter="|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": table(lineterminator="\r\r\n"),
    "title": "Complaints, March\n\n" + CLEAN,
    "padded title": "Complaints,,\nExported by,Amina,\n,,\n" + CLEAN,
    "excel hint": "sep=;\n" + table(delimiter=";"),
    "empty rows": CLEAN.replace("\nna,", "\n\n,,\n  \nna,") + ",,\n",
    "empty columns": written([(None, *r, None) for r in [("text", "label", "age"), *ROWS]]),
    "spaces": CLEAN.replace(",pos,", ", pos ,").replace("text,label", ' "text" , label '),
    "stacked": CLEAN.replace("\nna,", "\n\nWave 2\nTEXT,Label,age\nna,"),
    "stacked in another order": CLEAN[: CLEAN.index('"Sema')]
    + written([("age", "text", "label"), ("7", *ROWS[2][:2])]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, form):
    frame = read_table(save(SAVED[form]))
    assert (frame.columns, frame.rows()) == (["text", "label", "age"], ROWS)


def test_utf16_may_end_in_an_emoji_that_holds_a_line_feed_byte(save):
    assert read_table(save("text\npoa 😊".encode("utf-16")))["text"].to_list() == ["poa 😊"]


def test_unquoted_tsv_keeps_stray_quote_marks_and_every_row(save):
    texts = ['"Alisema poa', "hakuna kitu", 'akaondoka"', '"Sawa"', "urefu 5'7\""]
    path = save("tweet\tlabel\n" + "".join(f"{text}\tneutral\n" for text in texts), "a.tsv")
    assert read_table(path)["tweet"].to_list() == texts


def test_a_fuller_table_below_does_not_pass_the_first_one_over(save):
    path = save("text,label\nsawa,pos\n\nid,text,date\n1,poa,2024-01-01\n")
    with pytest.raises(InputError, match="line 4: a second table"):
        read_table(path, known=["id", "text", "date"])


@pytest.mark.parametrize(
    "rows",
    [
        "sawa,pos\npoa,pos\n\nmbaya,neg\novyo,neg\n",
        "a,pos\nb,pos\nc,pos\nd,mixed\ne,neg\nf,neg\ng,neg\n",
        "ni bei nafuu sana,pos\nleo ni siku njema,pos\n\nsawa,neg\nhii ni poa sana,pos\n",
    ],
)
def test_sorted_or_spaced_rows_are_no_second_table(save, rows):
    assert read_table(save("text,label\n" + rows)).height == rows.count(",")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block", range(40, 48, 2))
def test_the_encoding_is_found_wherever_its_sample_ends(save, monkeypatch, encoding, block):
    monkeypatch.setattr(streams, "BLOCK", block)
    assert read_table(save(("text\n" + "😂" * 30).encode(encoding))).item() == "😂" * 30


def test_a_file_that_starts_in_plain_ascii_may_go_on_in_utf8(save, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 50)
    start = "text;label\nHabari, yako, leo;pos\nPoa, sana, tu;neg\n"
    assert read_table(save(start + "café 😂;pos\n"))["text"][-1] == "café 😂"


@pytest.mark.parametrize(
    ("cell", "line", "texts"),
    [("XFD1048576", 1048576, 100), ("A1048576", 1048576, 100), ("XFD3", 3, 99)],
)
def test_a_far_cell_costs_only_its_row(tmp_path, cell, line, texts):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", *["sawa"] * 100])
        sheet.write(cell, "x")
    rows = joined(stream_rows(tmp_path / "a.xlsx"))
    assert rows.cells.to_dict(as_series=False) == {"text": ["sawa"] * texts}
    assert rows.broken == [(line, "it has a stray cell far from the table")]


@pytest.mark.parametrize("block", [70, 300, 10_000])
@pytest.mark.parametrize(("end", "after"), [('"', 1), ("", 61)])
def test_a_long_quoted_cell_costs_one_row_and_so_does_a_stray_quote(
    save, monkeypatch, block, end, after
):
    monkeypatch.setattr(streams, "BLOCK", block)
    for module in (delimited, limits):
        monkeypatch.setattr(module, "MOST_CELL_BYTES", 100)
    content = 'text,label\nsawa,pos\n"' + "neno neno, pili\n" * 60 + f"tatu{end},pos\npoa,neg\n"
    rows = joined(stream_rows(save(content)))
    assert [row.line for row in rows.broken] == [3]
    assert (rows.cells.height, rows.lines[-1], rows.cells[-1, 0]) == (1 + after, 64, "poa")


def test_a_stray_byte_costs_one_character(save):
    path = save("text\npoa 😂\n".encode() + b"caf\xe9\n")
    assert read_table(path)["text"].to_list() == ["poa 😂", "caf\ufffd"]


def test_another_encoding_stops_the_run_until_it_is_named(save):
    path = save(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: this is not UTF-8.*encoding: windows-1252"):
        read_table(path)
    assert read_rows(path, encoding="windows-1252").cells.rows() == ROWS
    assert read_rows(path, unread=["text"]).cells["label"][0] == "pos"
    path = save("text\nŁódź\n".encode("cp1250"))
    assert joined(stream_rows(path, encoding="cp1250")).cells.item() == "Łódź"
    with pytest.raises(InputError, match="'latin-99' is not an encoding"):
        joined(stream_rows(path, encoding="latin-99"))


def test_a_lone_carriage_return_is_part_of_its_cell(save):
    rows = read_rows(save("bio,text\r\nMkulima.\rMwalimu.,sawa\r\nMkazi,poa\r\n"))
    assert rows.cells.rows() == [("Mkulima.\nMwalimu.", "sawa"), ("Mkazi", "poa")]


@pytest.mark.parametrize(
    "content",
    [
        "1900000000000000123,Stima imepotea\n1900000000000000124,Maji hakuna\n",
        "Stima imepotea tena leo,hasi\nMaji hakuna huku kwetu,hasi\n",
    ],
)
def test_the_first_row_of_a_table_with_no_header_stays_a_row(save, content):
    frame = read_table(save(content), known=["text"])
    assert (frame.columns, frame.height) == (["column 1", "column 2"], 2)


def test_blank_rows_are_kept_on_request(save):
    rows = read_rows(save("text,label\nsawa,pos\n\n,\npoa,neg\n"), verbatim=True)
    assert rows.cells["text"].to_list() == ["sawa", None, None, "poa"]


def test_a_table_of_names_right_below_the_posts_is_not_taken_for_posts(save):
    posts = "".join(f"stima imepotea siku ya {n},{'pos' if n % 2 else 'neg'}\n" for n in range(9))
    with pytest.raises(InputError, match="line 11: a second table"):
        read_table(save(f"text,label\n{posts}Enumerator,Area\nGrace Wambui Njeri Mfano,Kibera\n"))


def test_far_formatting_is_no_content(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "sawa"])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(tmp_path / "a.xlsx").item() == "sawa"


def test_typed_files_may_be_gzipped(tmp_path, save):
    frame = pl.DataFrame({"text": ["na"]})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    pyreadstat.write_sav(frame.to_pandas(), str(tmp_path / "a.sav"))
    for file in list(tmp_path.iterdir()):
        assert read_table(save(gzip.compress(file.read_bytes()), "a.gz")).equals(frame)


def test_ticked_boxes_that_repeat_their_headers_are_data(save):
    assert read_table(save("Uber,Bolt,Why\nUber,Bolt,Zote ni poa\n")).height == 1


def test_a_single_column_keeps_its_commas(save):
    path = save("text\nHabari, yako\nPoa, sana\nSawa, basi\n")
    assert read_table(path, known=["text"])["text"][0] == "Habari, yako"


def test_a_broken_row_costs_only_itself(save):
    lines = [b"id,text", b'1,"two', b'lines"', b'2,"never closed', b"3,sawa", b'4,"poa"', b"5,a,b"]
    lines += [b"6", "8,nzuri 😂".encode(), b'9,"Poa" alisema']
    rows = joined(stream_rows(save(b"\n".join(lines))))
    assert [row.line for row in rows.broken] == [4, 7, 8]
    assert rows.lines.to_list() == [2, 5, 6, 9, 10]
    assert rows.cells["text"].to_list() == [
        "two\nlines",
        "sawa",
        "poa",
        "nzuri 😂",
        '"Poa" alisema',
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n\n,,\n", "holds no table"),
        (b"text,label\nsawa,pos,extra\n", "line 2: it has 3 cells"),
        (b"text,label\nsawa,pos\n\nlabel,count\npos,1\n", "line 4: a second table"),
        (b"text,age\nsawa,31\npoa,7\n\nCounty,Total\nKisumu,1\n", "line 5: a second table"),
        (gzip.compress(CLEAN.encode())[:-9], "unfinished gzip"),
        (b"PK\x03\x04 not a workbook", "not a workbook"),
        (b"PAR1 cut short", "Parquet"),
        (b"$FL2 cut short", "SPSS"),
        (b"\0\1\2\3" * 9, "is not text"),
        (b"text,label\nsawa,pos\npoa,pos\n\nKaunti,Eneo\nKisumu,Nyanza\n", "line 5: a second"),
        (b"text,label\nni bei nafuu sana,pos\n\nMji,Eneo\nKisumu,Nyanza\n", "line 4: a second"),
        (b"text,age\na,1\nb,2\nc,3\nMji,Eneo\nd,x\ne,y\nf,z\n", "line 5: a second table"),
        (b"a," * 9_999 + b"a\n" + b"b\n" * 10_000, "limit of 64,000,000 cells"),
        (b"text,label\n" + b"a" * 1_000_001 + b",pos\n", "line 2: a value is longer"),
        (b'{"a":' * 100 + b"1" + b"}" * 100, "deeper than the limit"),
        (b'{"a":' + b"[" * 100_000 + b"\n", "nested too deeply"),
        (b"a," * 20_001 + b"a\n", "20,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_message(save, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content))


def test_an_endless_line_is_refused(save, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 100)
    monkeypatch.setattr(streams, "MOST_LINE_BYTES", 1000)
    with pytest.raises(InputError, match="line longer than the limit"):
        read_table(save("a" * 5000))


@pytest.mark.parametrize("cell", ["a" * 5000, '"' + 'a""' * 2000 + '"', '"' + "a" * 5000 + '\nb"'])
def test_an_overlong_line_below_the_header_costs_one_row(save, monkeypatch, cell):
    monkeypatch.setattr(streams, "BLOCK", 100)
    monkeypatch.setattr(streams, "MOST_LINE_BYTES", 1000)
    for module in (streams, delimited, limits):
        monkeypatch.setattr(module, "MOST_CELL_BYTES", 50)
    rows = joined(stream_rows(save(f'text,label\n{cell},pos\n"poa",neg\n')))
    assert (rows.cells.rows(), len(rows.broken)) == ([("poa", "neg")], 1)


def test_a_far_cell_in_an_open_document_costs_only_its_row(tmp_path):
    whole = Path(__file__).parent / "workbooks" / "posts.ods"
    far = (
        b'<table:table-row table:number-rows-repeated="5000"><table:table-cell/></table:table-row>'
        b'<table:table-row><table:table-cell office:value-type="string"><text:p>x</text:p>'
        b"</table:table-cell></table:table-row></table:table>"
    )
    with ZipFile(whole) as source, ZipFile(tmp_path / "a.ods", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</table:table>", far))
    rows = joined(stream_rows(tmp_path / "a.ods"))
    assert rows.cells.equals(read_table(whole))
    assert [row.reason for row in rows.broken] == ["it has a stray cell far from the table"]


CELL = st.text(' ,;\t"\nab😂é', max_size=8).map(lambda text: f"x{text}y")


@given(
    rows=st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=12),
    separator=st.sampled_from(",;|"),
    block=st.integers(1, 200),
)
def test_what_the_csv_module_writes_reads_back_at_any_block_size(
    tmp_path_factory, rows, separator, block
):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_bytes(written([("one", "two", "three"), *rows], delimiter=separator).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        read = read_rows(path)
    heights = [1 + sum(cell.count("\n") for cell in row) for row in rows]
    assert read.cells.rows() == rows
    assert read.lines.to_list() == [2 + sum(heights[:i]) for i in range(len(rows))]


@given(st.text(',"\n a1\t', max_size=40), st.sampled_from(",\t"), st.booleans())
def test_every_character_lands_in_one_cell(text, separator, more_follows):
    block = (text + "\n").encode()
    tokens = delimited.Fields(block, delimited.Dialect(separator), more_follows)
    whole = "".join(tokens.tokens[: int(tokens.widths.sum())])
    assert whole.encode() + tokens.unfinished == block


@given(st.lists(st.sampled_from([b'"', b",", b"\n", b"a", b"\xff", b"{", b"[", b"\0", b'{"a":1}'])))
def test_any_bytes_give_rows_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("any") / "file"
    path.write_bytes(b"".join(pieces))
    try:
        rows = joined(stream_rows(path))
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert rows.cells.height == len(rows.lines)


@given(
    records=st.lists(st.fixed_dictionaries({"text": CELL, "n": st.integers(0, 2**70)}), min_size=1),
    indent=st.sampled_from([None, 2]),
    block=st.integers(1, 100),
)
def test_a_json_array_reads_back_at_any_block_size(tmp_path_factory, records, indent, block):
    path = tmp_path_factory.mktemp("json") / "a.json"
    path.write_text(json.dumps(records, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "BLOCK", block)
        assert read_table(path)["text", "n"].rows() == [(r["text"], str(r["n"])) for r in records]


def test_json_lines_keep_numbers_nested_keys_and_python_s_liberties(save):
    path = save('{"text": "a \\ud83d", "m": {"n": 1}, "l": ["x"], "v": NaN}\n\n{"v": true}\n')
    assert read_table(path).rows(named=True) == [
        {"text": "a \ufffd", "m.n": "1", "l": '["x"]', "v": None},
        {"text": None, "m.n": None, "l": None, "v": "true"},
    ]


def test_a_workbook_gives_the_sheet_with_the_wanted_columns(tmp_path):
    data = [["Wave 1"], [], ["text", "age", "day"], ["na", 31, datetime(2024, 3, 2)]]
    path = workbook(tmp_path / "a.xlsx", {"Codebook": [["name", "meaning"]], "Data": [[], *data]})
    rows = read_rows(path, known=["text"])
    assert (rows.cells.rows(), rows.lines.to_list()) == ([("na", "31", "2024-03-02 00:00:00")], [5])
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dta")


def test_no_sheet_of_data_is_passed_over(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"March": [["text"], ["a"]], "April": [["text"], ["b"]]})
    with pytest.raises(InputError, match="March, April"):
        read_table(path, known=["text"])


def test_parquet_and_spss_read_as_text(tmp_path):
    frame = pl.DataFrame({"text": ["na", None], "sex": [2.0, None], "score": [0.5, float("nan")]})
    frame.write_parquet(tmp_path / "a.parquet")
    labels = {"sex": {1.0: "Male", 2.0: "Female"}}
    pyreadstat.write_sav(frame.to_pandas(), str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert read_table(tmp_path / "a.parquet").rows() == [("na", "2", "0.5"), (None, None, None)]
    assert read_table(tmp_path / "a.sav").rows() == [("na", "2 - Female", "0.5"), (None,) * 3]


def test_headers_match_loosely_but_numbers_in_them_do_not():
    assert find_column(["Tweet  ID"], "tweet_id") == "Tweet  ID"
    assert find_column(["Q11", "q1_1"], "Q1_1") == "q1_1"
    assert find_column(["Q11"], "Q1_1") is None


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["7 - Very healthy", "20%", "Agree (4)", "3 (good)", "−1", "１２"], [7, 20, 4, 3, -1, 12]),
        (["0,5", "1,200", "1.234,5"], [0.5, 1.2, 1234.5]),
        (["1,200", "1,234.5", "1 200"], [1200, 1234.5, 1200]),
        (["1-2 hours", "NaN", "inf", "n/a", "5'7\"", None], [None] * 6),
    ],
)
def test_numbers(cells, numbers):
    assert parse_numbers(pl.Series(cells)).to_list() == numbers


def test_counts():
    cells = pl.Series(["1.200", "1,200", "1.2K", "3M", "12.0", "many", None])
    assert parse_counts(cells).to_list() == [1200, 1200, 1200, 3_000_000, 12, None, None]
