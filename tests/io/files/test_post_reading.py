import gzip
import json
import re
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from mavuno import read_posts
from mavuno.errors import InputError
from mavuno.io.files import streams
from mavuno.io.files.dates import DateReader
from mavuno.io.files.posts import read_post_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ID, OTHER = "1912285560976163417", "1912285560976100123"
LONG = "Safari ndefu & ngumu " * 20 + "mwisho"
ESCAPED = LONG.replace("&", "&amp;")
WHEN = datetime(2025, 4, 15, 19, 51, tzinfo=UTC)


def dump(folder, *records, name="dump.jsonl"):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    (folder / name).write_text("\n".join(lines) + "\n")
    return folder / name


def table(folder, text, name="posts.csv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("version", ["0.4", "0.5", "0.6", "0.7"])
def test_json_made_by_snscrape_s_own_classes(version):
    posts = read_posts(Path(__file__).parent / "snscrape" / f"{version}.jsonl")
    text = "Dere alikataa M-Pesa & cash, akasema nicancel trip"
    assert list(posts.id) == [f"164136850000000010{n}" for n in (1, 2, 3)]
    assert list(posts.text) == [text, f"RT @mfano_a: {text}", "Hii imenifanyikia pia"]
    assert list(posts.is_retweet) == [False, True, False]
    assert list(posts.referenced_author[1:]) == ["mfano_a"] * 2
    kept = ["author", "location", "place", "place_country", "longitude", "latitude", "like_count"]
    assert list(posts.loc[0, kept]) == [
        "mfano_a",
        "Kanairo",
        "Nairobi, Kenya",
        "KE",
        36.82,
        -1.29,
        3,
    ]
    assert posts.attrs["quarantined"] == []


USER = {"id": "7", "username": "amina", "location": "Thika"}
V2 = {"id": ID, "text": "cut…", "author_id": "7", "created_at": "2025-04-15T19:51:00.000Z"}
V2_OLD = V2 | {"note_tweet": {"text": ESCAPED}, "public_metrics": {"retweet_count": 4}}
V2_NEW = V2 | {"note_post": {"text": ESCAPED}, "public_metrics": {"repost_count": 4}}
V1 = {
    "id": float(ID),
    "id_str": ID,
    "text": "cut…",
    "extended_tweet": {"full_text": ESCAPED},
    "created_at": "Tue Apr 15 22:51:00 +0300 2025",
    "user": {"id": 7, "screen_name": "amina", "location": "Thika"},
    "retweet_count": 4,
}
SHAPES = {
    "twscrape": {
        "_type": "snscrape.modules.twitter.Tweet",
        "id": int(ID),
        "id_str": ID,
        "date": "2025-04-15 19:51:00+00:00",
        "rawContent": ESCAPED,
        "user": USER,
        "retweetCount": 4,
    },
    "v1.1": V1,
    "v1.1 page": {"statuses": [V1], "search_metadata": {"query": "%23uber"}},
    "v2 page": {"data": [V2_OLD], "includes": {"users": [USER]}, "meta": {"result_count": 1}},
    "v2 new names": {"data": [V2_NEW], "includes": {"users": [USER]}},
    "v2 stream": {"data": V2_OLD, "includes": {"users": [USER]}, "matching_rules": [{"tag": "a"}]},
    "v2 flattened": V2_OLD | {"author": USER},
}


@pytest.mark.parametrize("layout", ["lines", "array", "indented", "gzip", "utf-16"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_post(tmp_path, shape, layout):
    line = json.dumps(SHAPES[shape])
    content = {
        "lines": line.encode(),
        "array": f"[{line}]".encode(),
        "indented": json.dumps(SHAPES[shape], indent=2).encode(),
        "gzip": gzip.compress(line.encode()),
        "utf-16": f"{line}\r\n".encode("utf-16"),
    }
    (tmp_path / "dump").write_bytes(content[layout])
    kept = ["id", "text", "author", "author_id", "created_at", "location", "retweet_count"]
    posts = read_post_frame(tmp_path / "dump")
    assert posts[kept].rows() == [(ID, LONG, "amina", "7", WHEN, "Thika", 4)]


def test_a_v2_retweet_takes_its_whole_text_from_the_page(tmp_path):
    retweet = V2 | {"id": OTHER, "text": "RT @amina: Safari…", "author_id": "8"}
    retweet["referenced_posts"] = [{"type": "retweeted", "id": ID}]
    page = {"data": [retweet], "includes": {"posts": [V2_NEW], "users": [USER]}}
    page["__twarc"] = {"url": "https://x.example/search?query=%23Bolt+Kenya"}
    posts = read_post_frame(dump(tmp_path, page, {"meta": {"result_count": 0}}))
    assert posts["text", "referenced_id", "query"].rows() == [
        (f"RT @amina: {LONG}", ID, "#Bolt Kenya")
    ]


def test_an_archive_takes_its_author_and_long_posts_from_the_files_beside_it(tmp_path):
    post = {"id_str": ID, "full_text": f"@juma {ESCAPED[:270]}…", "favorite_count": "5"}
    parts = {
        "tweets": {"tweet": post | {"created_at": V1["created_at"]}},
        "account": {"account": {"username": "amina", "accountId": "7"}},
        "note-tweet": {"noteTweet": {"createdAt": V2["created_at"], "core": {"text": LONG}}},
        "like": {"like": {"tweetId": OTHER, "fullText": "somebody else's"}},
    }
    for name, item in parts.items():
        prefix = f"window.YTD.{name.replace('-', '_')}.part0 = "
        (tmp_path / f"{name}.js").write_text(prefix + json.dumps([item], indent=2))
    posts = read_post_frame(tmp_path)
    assert posts["id", "text", "author", "like_count"].rows() == [(ID, f"@juma {LONG}", "amina", 5)]


def test_broken_lines_are_quarantined_and_notices_skipped(tmp_path):
    path = dump(tmp_path, V1, '{"id": 5, "text": "cut', {"limit": {"track": 2}}, V1, "[]", V1)
    with pytest.warns(UserWarning, match=r"2 rows quarantined.*lines 2, 5"):
        assert len(read_posts(path)) == 3
    with pytest.raises(InputError, match=r"mostly broken: 2 of 3.*line 1"):
        read_posts(dump(tmp_path, "{oops", V1, "{oops"))


def test_an_indented_array_goes_on_after_a_broken_item(tmp_path):
    content = json.dumps([V1, V1 | {"lang": "BREAK"}, V1], indent=2).replace('"BREAK"', '"')
    posts = read_posts(table(tmp_path, content, "a.json"))
    assert (len(posts), len(posts.attrs["quarantined"])) == (2, 1)


def test_rideke_s_twelve_columns(tmp_path):
    header = (
        "Keyword,Date,Tweets,reply count,retweet count,like count,verified,user followers,"
        "user following,user tweets,user location,country\n"
    )
    posts = read_post_frame(
        table(tmp_path, header + "#UBER,2023-04-10,na,1,2,3,0,9,9,9,Ruaka,Kenya")
    )
    kept = [
        "query",
        "text",
        "reply_count",
        "retweet_count",
        "like_count",
        "location",
        "author",
        "kind",
    ]
    assert posts[kept].rows() == [("#UBER", "na", 1, 2, 3, "Ruaka", None, "post")]


RUINED = ["1.91e+18", "1,91E+18", "1.9122855609761633e+18", "1912285560976160000", ID + ".0"]


@pytest.mark.parametrize("ruined", [*RUINED, "1912285560976163300", ""])
def test_a_ruined_id_is_recovered_from_the_url(tmp_path, ruined):
    path = table(tmp_path, f"id;url;text\n{ruined};https://x.com/amina/status/{ID}?s=20;sawa\n")
    assert read_post_frame(path)["id", "platform_id", "author"].rows() == [(ID, ID, "amina")]


@pytest.mark.parametrize("ruined", RUINED)
def test_a_ruined_id_with_no_url_is_replaced_and_reported(tmp_path, ruined):
    path = table(tmp_path, f"Tweet ID;text\n{ruined};sawa\n{ruined};poa\n{OTHER};basi\n")
    with pytest.warns(UserWarning, match="2 rows had an id that a spreadsheet ruined"):
        posts = read_posts(path)
    assert posts.id.is_unique and list(posts.platform_id.dropna()) == [OTHER]


def test_a_number_in_a_workbook_is_not_taken_for_an_exact_id(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["tweet_id", "text"], [int(ID), "a"], [OTHER, "b"]]):
            sheet.write_row(number, 0, row)
    assert read_post_frame(tmp_path / "a.xlsx")["platform_id"].to_list() == [None, OTHER]


def test_a_true_id_that_ends_in_zeros_stays(tmp_path):
    ids = [str(int(ID) + 4096 * n) for n in range(400)] + [str(4096 * 625 * 746986547257)]
    path = table(tmp_path, "tweet_id,text\n" + "".join(f"{id},sawa\n" for id in ids))
    assert ids[-1].endswith("0000") and read_post_frame(path)["platform_id"].to_list() == ids


def test_zeros_are_judged_by_the_whole_column(tmp_path):
    def lost(ids):
        path = table(tmp_path, "tweet_id,text\n" + "".join(f"{id},sawa\n" for id in ids))
        return read_post_frame(path)["platform_id"].null_count()

    ids = [int(ID) + 7919 * n for n in range(40_000)]
    assert sum(id % 10_000 == 0 for id in ids) == 4
    assert lost(ids) == 0
    assert lost([f"{float(id):.0f}" for id in ids[:50]]) == 50
    assert lost([*ids[:200], *(id // 10_000 * 10_000 for id in ids[200:220])]) == 20
    assert lost([int(ID) // 4096 * 4096 + 4096 * n + 1 for n in range(400)] + [RUINED[3]]) == 1


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks(suffix):
    posts = read_post_frame(Path(__file__).parent / "workbooks" / f"posts.{suffix}")
    assert posts["platform_id", "text", "created_at", "like_count"].rows() == [
        (ID, "na café\nmstari", datetime(2025, 4, 2, 7, 5, tzinfo=UTC), 3),
        (None, "NA", WHEN, 1200),
    ]


def test_a_retweet_of_a_deleted_post_keeps_its_own_text(tmp_path):
    gone = {"_type": "snscrape.modules.twitter.Tombstone", "id": 4, "text": "This was deleted"}
    retweet = SHAPES["twscrape"] | {"rawContent": "RT @juma: Safari…", "retweetedTweet": gone}
    assert read_post_frame(dump(tmp_path, retweet, gone))["text"].item() == "RT @juma: Safari…"


def test_a_list_of_posts_is_not_taken_for_one_text(tmp_path):
    posts = read_posts(dump(tmp_path, {"tweets": [{"text": "sawa"}, {"text": "poa"}]}))
    assert list(posts.text) == ["sawa", "poa"]


def test_rows_with_no_text_and_numbered_sheets_get_a_message(tmp_path):
    path = table(tmp_path, "text,label\nsawa,pos\n,neg\n")
    with pytest.warns(UserWarning, match="1 row had no text; line 3"):
        read_posts(path)
    with pytest.raises(InputError, match="by name"):
        read_posts(path, sheet=0)


def test_a_text_file_with_no_header_is_one_post_a_line(tmp_path):
    texts = ["Habari, yako", '"Poa sana', "Sawa, basi, twende", "Leo, tena"]
    assert read_post_frame(table(tmp_path, "\n".join(texts), "a.txt"))["text"].to_list() == texts
    assert (
        read_post_frame(table(tmp_path, "text,label\nsawa,pos", "b.txt"))["text"].item() == "sawa"
    )


def test_a_damaged_character_is_reported(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "caf\xc3\xa9"}\n{"text": "po\xffa"}\n')
    with pytest.warns(UserWarning, match="1 row had a damaged character.*line 2"):
        assert list(read_posts(tmp_path / "a.jsonl").text) == ["café", "po\ufffda"]


def test_a_table_s_own_id_stays_unless_it_names_two_texts(tmp_path):
    posts = read_post_frame(table(tmp_path, "id,tweet\n1,sawa\n2,poa\n2,basi\n1,sawa\n"))
    assert posts["id"][0] == posts["id"][3] == "1" and "2" not in posts["id"]
    assert posts["id"].n_unique() == 3 and posts["platform_id"].count() == 0


def test_own_ids_are_the_same_on_every_machine(tmp_path):
    path = table(tmp_path, "user,date,text\n" + "amina,2025-04-15 19:51,cafe\u0301\n" * 2)
    assert read_post_frame(path)["id"].to_list() == ["re398bc3dca38ddd2", "re398bc3dca38ddd2-2"]


@given(texts=st.lists(st.sampled_from(["sawa", "poa", "na", "basi"]), min_size=1), data=st.data())
def test_ids_depend_on_neither_row_order_nor_folder_nor_format(tmp_path_factory, texts, data):
    shuffled = data.draw(st.permutations(texts))
    one = table(tmp_path_factory.mktemp("a"), "\n".join(["text", *texts]))
    other = dump(tmp_path_factory.mktemp("b"), *({"text": t} for t in shuffled), name="posts.jsonl")
    first, second = (read_post_frame(path)["id", "text"].sort("id") for path in (one, other))
    assert first.equals(second) and first["id"].is_unique().all()


def dates(*cells, order=None):
    lines = pl.int_range(2, len(cells) + 2, eager=True)
    return DateReader(Path("a.csv"), order).read(pl.Series(cells, dtype=pl.String), lines).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        "2025-04-15T19:51:00Z",
        "2025-04-15 22:51:00+03:00",
        "2025-04-15 22:51:00 EAT",
        "2025-04-15T19:51",
        "2025/04/15 19:51",
        "April 15, 2025 at 07:51 PM",
        "Apr 15, 2025 · 7:51 PM UTC",
        "7:51\u202fPM · Apr 15, 2025",
        "Tue, 15 Apr 2025 19:51:00 GMT",
        "Tue Apr 15 2025 22:51:00 GMT+0300 (East Africa Time)",
        "Tue Apr 15 19:51:00 +0000 2025",
        "15 Aprili 2025 19:51",
        "15-Apr-25 19:51",
        "15/04/2025 19:51",
        "4/15/25 7:51 pm",
        "15.04.2025 19:51:00",
        "1744746660",
        "1744746660000",
        "45762.827083333",
    ],
)
def test_dates_as_they_are_written(cell):
    assert dates(cell) == [WHEN]


def test_day_and_month_are_never_guessed():
    assert dates("01/02/2024", "25/02/2024")[0].month == 2
    assert dates("01/02/2024", "02/25/2024")[0].month == 1
    assert dates("01/02/2024", order="month-first")[0].month == 1
    with pytest.raises(InputError, match="line 3: 01/02/2024 may have the day or the month"):
        dates("03/03/2024", "01/02/2024")
    with pytest.raises(InputError, match="day first on line 2 and the month first on line 3"):
        dates("25/02/2024", "02/25/2024")


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    converted = [f"2024-0{day}-02 00:00:00" for day in (1, 3, 5)]
    with pytest.raises(InputError, match="swapped day and month"):
        dates(*converted, "25/02/2024")
    assert None not in dates(*converted, "2024-02-20 00:00:00", "25/02/2024")


def test_what_is_no_date_is_empty():
    assert dates("jana", "2024", "31/31/2024", "2024-01-01 25:00", "5h", None) == [None] * 6


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("snscrape-0.4.jsonl", 100),
        ("api-v1-kenya.jsonl", 717),
        ("api-v2-*s.jsonl", 100),
        ("api-v2-flat.jsonl", 100),
        ("api-v2-geo.jsonl", 2),
        ("api-v2-stream-one-broken-line.jsonl", 7),
        ("archive-tweets.js", 200),
    ],
)
def test_reference_dumps(reference_data, name, count):
    posts = read_post_frame(reference_data / "dumps" / name)
    assert posts["platform_id"].drop_nulls().n_unique() == posts["created_at"].count() == count


def test_the_safaricom_file_yields_its_true_ids(reference_data):
    path = reference_data / "kenyan-tweets" / "safaricom-llm-labelled.csv"
    linked = [re.search(r"/status/(\d+)", url) for url in pl.read_csv(path)["URL"]]
    assert read_post_frame(path)["platform_id"].to_list() == [m and m[1] for m in linked]


@pytest.mark.parametrize(("whole", "rounded"), [(0, 24), (99, 100), (99, 0)])
def test_floats_written_in_full_are_no_ids_though_their_counters_read_zero(
    tmp_path, whole, rounded
):
    ids = [
        ((335_000_000_000 + 977 * n) << 22) + (378 << 12) + n % 3 for n in range(whole + rounded)
    ]
    written = [*ids[:whole], *(int(float(id)) for id in ids[whole:])]
    file = table(tmp_path, "tweet_id,text\n" + "".join(f"{id},habari {id}\n" for id in written))
    assert read_post_frame(file)["platform_id"].drop_nulls().to_list() == [*map(str, ids[:whole])]


@pytest.mark.parametrize(
    ("year", "whole", "rounded", "lost"),
    [(2025, 0, 2, 2), (2025, 17, 3, 3), (2025, 19, 1, 0), (2021, 0, 11, 11), (2021, 0, 5, 0)],
)
def test_a_few_floats_show_where_true_ids_are_seldom_exact(tmp_path, year, whole, rounded, lost):
    start = (year - 2011) * 31_557_600_000
    ids = [((start + 977 * n) << 22) + (378 << 12) + 1 + n for n in range(whole + rounded)]
    for place in range(len(ids))[:: 2 if whole else 1][:rounded]:
        ids[place] = int(float(ids[place]))
    file = table(tmp_path, "tweet_id,text\n" + "".join(f"{id},habari {id}\n" for id in ids))
    assert read_post_frame(file)["platform_id"].null_count() == lost


@pytest.mark.parametrize("held", [2, 24])
def test_the_platform_and_the_order_of_dates_come_from_the_whole_file(tmp_path, monkeypatch, held):
    monkeypatch.setattr("mavuno.io.files.posts._MOST_BATCHES_HELD", held)
    monkeypatch.setattr(streams, "BLOCK", 200)
    rows = ["habari za leo,01/02/2024\n"] * 30 + ["RT @juma: habari,25/02/2024\n"] * 10
    posts = read_post_frame(table(tmp_path, "text,date\n" + "".join(rows)))
    assert set(posts["platform"]) == {"x"}
    assert set(posts["created_at"].dt.month()) == {2}
