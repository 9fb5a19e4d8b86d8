"""The files in exports/ are model-written, in the shapes of real exports."""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mavuno import read_posts
from mavuno.errors import InputError
from mavuno.io.files import json_values, streams
from mavuno.io.files.judge import ReadOptions, judge, stream_cells
from mavuno.io.files.posts import read_post_frame
from mavuno.io.files.tables import joined, stream_rows

EXPORTS = Path(__file__).parent / "exports"
STIMA = "Stima imepotea tena mtaani kwetu tangu asubuhi"
X_ID, TIKTOK_ID = "1900000000000000123", "7480000000000001234"
HANDLE, NAME = "wanjiku_demo1", "Wanjiku Mfano"
AT_URI = "at://did:plc:demo0/app.bsky.feed.post/3kdemo0"

# Rows, then the first one's platform, platform's id, author and time of day.
EXPECTED = {
    "apify_instagram_posts.json": (4, "instagram", "3587000000000000123", HANDLE, "07:00"),
    "apify_tiktok_comments.json": (5, "tiktok", TIKTOK_ID, HANDLE, "07:00"),
    "apify_x_noresults.json": (2, "x", X_ID, HANDLE, "07:00"),
    "bare_cr.csv": (5, "x", X_ID, NAME, "07:00"),
    "bluesky_posts.jsonl": (4, "bluesky", AT_URI, "demo0.bsky.social", "07:00"),
    "doccano_annotator_as_author.jsonl": (6, None, None, None, None),
    "fourcat_full_names.csv": (16, "tiktok", "7481234567890123456", "mtaa.person0", "08:10"),
    "fourcat_tiktok.csv": (4, "tiktok", TIKTOK_ID, HANDLE, "07:00"),
    "instagram_comments.csv": (4, "instagram", "17846000000000011", HANDLE, "14:00"),
    "nitter_raw_dates.csv": (4, "x", X_ID, HANDLE, "07:00"),
    "play_reviews.csv": (6, "google_play", "00000000-0000-4000-8000-000000000001", NAME, "00:00"),
    "reddit_posts.csv": (4, "reddit", "1demo0", HANDLE, "07:00"),
    "sms_backup.xml": (3, "sms", None, "+254700000110", "07:00"),
    "telegram_result.json": (4, "telegram", None, NAME, "06:01"),
    "tiktok_description.csv": (4, "tiktok", TIKTOK_ID, NAME, None),
    "truncated_retweet.jsonl": (3, "x", X_ID, HANDLE, "07:00"),
    "twikit_tweets.csv": (4, "x", None, NAME, "07:00"),
    "twint_headerless.csv": (5, "x", X_ID, HANDLE, "07:00"),
    "vicinitas_two_tables.csv": (3, "x", X_ID, HANDLE, "07:00"),
    "whatsapp_android.txt": (4, "whatsapp", None, NAME, "09:01"),
    "whatsapp_iphone.txt": (6, "whatsapp", None, NAME, "09:00"),
    "youtube_api.json": (6, "youtube", "Ugx0abc", "WanjikuMwende", "08:10"),
    "youtube_comment_downloader.jsonl": (4, "youtube", "UgxDemo0AaABAg", HANDLE, "07:00"),
    "youtube_top_comment_reply.csv": (8, None, None, None, None),
    "ytdlp_comments.info.json": (4, "youtube", "UgxDemo0AaABAg", HANDLE, "07:00"),
    "zeeschuimer_tiktok.ndjson": (6, "tiktok", TIKTOK_ID, HANDLE, "07:00"),
    "zeeschuimer_x.ndjson": (4, "x", X_ID, HANDLE, "07:00"),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.json", **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return read_post_frame(tmp_path / name, ReadOptions(**options))

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_gives_what_it_holds(name):
    posts = read_post_frame(EXPORTS / name)
    *first, time = posts["platform", "platform_id", "author", "created_at"].row(0)
    assert (posts.height, *first, time and f"{time:%H:%M}") == EXPECTED[name]
    assert {posts[c].null_count() for c in ("platform_id", "author", "created_at")} <= {
        0,
        len(posts),
    }
    assert all(posts["text"]) and not posts["text"].str.contains("Mfano|2025|[<{]\\W").any()
    lines = [line for rows in stream_cells(judge(EXPORTS / name)) for line in rows.lines]
    assert set(posts["line"]) <= set(lines)


def test_texts_are_the_writers_own_words():
    def texts(name):
        return read_post_frame(EXPORTS / name)["text"].to_list()

    assert texts("reddit_posts.csv")[::2] == [f"Stima tena?\n\n{STIMA}", "Unga bei gani kwenu?"]
    assert texts("whatsapp_android.txt")[1] == "Hata kwetu hakuna\nna maji pia yamekatika"
    assert texts("youtube_top_comment_reply.csv")[2] == "Kweli kabisa ndugu"
    assert texts("hate_vote_counts.csv")[:2] == [STIMA, "USERNAME_1 it's a fine morning in town"]
    assert "Dereva alifika mapema na gari lilikuwa safi kabisa" in texts("telegram_result.json")[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("truncated_retweet.jsonl", "3 rows had a text that X cut short"),
        ("vicinitas_two_tables.csv", "4 rows left out, as a second table"),
        ("doccano_spans.jsonl", "spans, which are not supported"),
        ("apify_x_noresults.json", "3 rows had no post"),
    ],
)
def test_what_is_not_read_is_reported(name, message):
    with pytest.warns(UserWarning, match=message):
        posts = read_posts(EXPORTS / name)
    assert posts.is_truncated.any() == ("cut" in message)


@pytest.mark.parametrize(
    "stamp",
    [
        "13/03/2025, 21:05 - ",
        "3/13/25, 9:05\u202fPM - ",
        "13/03/2025, 9:05 p. m. - ",
        "13/03/2025, 9:05 usiku - ",
        "13/03/2025, 9:05 in the evening - ",
        "13/03/25 21.05 - ",
        "13.03.25, 21:05 - ",
        "2025-03-13, 21:05 - ",
        "[13/03/2025 21:05:00] ~\u202f",
        "\u200e[3/13/25, 9:05:00\u202fPM] ",
        "[21:05, 13/03/2025] ",
        " [13/03/2025,\xa0 21:05]\xa0",
        "13 Mar 2025, 21:05 - ",
    ],
)
def test_whatsapp_s_forms_of_date(read, stamp):
    posts = read(f"{stamp}Amina K: Saa: 3:00\n\nkesho\n", "a.txt")
    when = datetime(2025, 3, 13, 21, 5, tzinfo=UTC)
    assert posts["author", "created_at", "text"].rows() == [("Amina K", when, "Saa: 3:00\n\nkesho")]


def test_a_chat_s_last_message_may_prove_the_order_of_its_dates(read):
    posts = read("01/02/2025, 09:00 - Juma: a\n13/02/2025, 09:00 - Juma: b\n", "a.txt")
    assert posts["created_at"].dt.month().to_list() == [2, 2]


def test_what_whatsapp_wrote_is_no_message(read):
    lines = [
        'Juma changed the subject from "a: b" to "Maji: leo"',
        "Mtaa: \u200eJuma Mfano joined using this group's invite link",
        "Juma: This message was deleted",
        "Juma: Juma CV.pdf • \u200e2 pages \u200edocument omitted",
        "Juma: Juma Mfano.mp4 \u200edocument omitted",
        '"J" Mfano: Sawa',
        "Juma: location: https://maps.example/?q=-1.2,36.8",
        "Juma: IMG-1.jpg (file attached)\nTazama",
        "Juma: Picha \u200eimage omitted",
        "Juma: @\u2068Amina Mfano\u2069 njoo <This message was edited>",
    ]
    posts = read("".join(f"13/03/2025, 21:05 - {line}\n" for line in lines), "a.txt")
    assert posts["text"].to_list() == ["Sawa", "Tazama", "Picha", "@Amina_Mfano njoo"]


@given(
    texts=st.lists(st.from_regex(r"a[ab:\n]{0,6}b", fullmatch=True), min_size=1, max_size=8),
    block=st.integers(1, 90),
)
def test_a_chat_reads_back_at_any_block_size(tmp_path_factory, texts, block):
    path = tmp_path_factory.mktemp("chat") / "a.txt"
    path.write_text("".join(f"[13/03/2025, 09:00:00] Juma: {text}\n" for text in texts))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        assert [t for rows in stream_cells(judge(path)) for t in rows.cells["text"]] == texts


def test_a_zipped_chat_is_found_among_its_media_and_in_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "WhatsApp Chat - Mtaa.zip", "w") as archive:
        archive.write(EXPORTS / "whatsapp_iphone.txt", "_chat.txt")
        archive.writestr("00000012-PHOTO.jpg", "picture")
    (tmp_path / "README.txt").write_text("Notes on the chats")
    assert read_post_frame(tmp_path).height == 6


def test_sms_emoji_sent_messages_and_mms(read):
    backup = """<?xml version='1.0' ?><!--Made by an app-->
    <smses><sms address="+254700000110" date="1741849200000" type="2" body="Poa &#55357;&#56834;"/>
    <mms address="+254700000111" date="1741849200000" msg_box="1"><parts>
    <part ct="image/jpeg" text="null"/>
    <part ct="text/plain" text="a &gt; b&#10;c"/></parts></mms>"""
    assert read(backup + "</smses>", "a.xml")["author", "text"].rows() == [
        ("(the phone's owner)", "Poa 😂"),
        ("+254700000111", "a > b\nc"),
    ]
    with pytest.raises(InputError, match="XML is damaged or unfinished"):
        read(backup, "a.xml")


def test_a_telegram_account_s_chats_and_a_chat_past_the_limit_of_a_record(read, monkeypatch):
    chat = json.loads((EXPORTS / "telegram_result.json").read_text())
    chat["messages"][1]["text"] = ["Njoo ", {"type": "mention_name", "text": "Juma Mfano"}]
    assert read({"about": "", "chats": {"list": [chat]}})["text"][0] == "Njoo @Juma_Mfano"
    monkeypatch.setattr(json_values, "BLOCK", 300)
    monkeypatch.setattr(json_values, "MOST_LINE_BYTES", 900)
    assert read(json.dumps(chat, indent=1).replace("\n", "\r\n"))["id"].to_list() == [*"2345"]
    with pytest.raises(InputError, match="Telegram Desktop offers JSON"):
        read("<!DOCTYPE html>\n<div>Juma</div>", "messages.html")


def _reddit(kind, **data):
    return {"kind": kind, "data": {"subreddit": "Kenya", "author": "juma"} | data}


def _listing(*children):
    return {"kind": "Listing", "data": {"children": list(children)}}


def _youtube(id, **snippet):
    return {"id": id, "snippet": {"textDisplay": "a<br>b", "authorDisplayName": "@juma"} | snippet}


STORY = {"post_id": "1234567890123", "message": {"text": "a"}, "actors": [{"name": "juma"}]}
THREAD = {"videoId": "v", "topLevelComment": _youtube("Ugx1")}
ANSWER = _reddit("t1", id="c00002", body="c", parent_id="t1_c00001", replies="")
NESTED = {
    "reddit": (
        [
            _listing(_reddit("t3", id="p00001", title="a", selftext="[removed]")),
            _listing(
                _reddit(
                    "t1", id="c00001", body="b", parent_id="t3_p00001", replies=_listing(ANSWER)
                ),
                {"kind": "more", "data": {"id": "c00003", "children": ["c00003"]}},
            ),
        ],
        [("p00001", None, "a"), ("c00001", "p00001", "b"), ("c00002", "c00001", "c")],
    ),
    "youtube": (
        {
            "items": [
                {"id": "Ugx1", "snippet": THREAD, "replies": {"comments": [_youtube("Ugx1.2")]}}
            ]
        },
        [("Ugx1", "v", "a\nb"), ("Ugx1.2", "Ugx1", "a\nb")],
    ),
    "bluesky": (
        {
            "feed": [
                {"post": {"uri": "at://1", "author": {"handle": "juma"}, "record": {"text": "a"}}}
            ]
        },
        [("at://1", None, "a")],
    ),
    "facebook": (
        {
            "source_platform": "facebook.com",
            "data": {"comet_sections": {"content": {"story": STORY}}},
        },
        [("1234567890123", None, "a")],
    ),
    "app_store": (
        {
            "feed": {
                "entry": [
                    {
                        "id": {"label": "12345678901"},
                        "author": {"name": {"label": "juma"}},
                        "im:rating": {"label": "5"},
                        "content": {"label": "a"},
                    }
                ]
            }
        },
        [("12345678901", None, "a")],
    ),
}


@pytest.mark.parametrize("platform", NESTED)
def test_posts_are_found_inside_pages(read, platform):
    posts = read(NESTED[platform][0])
    assert posts["platform_id", "parent_id", "text"].rows() == NESTED[platform][1]
    assert set(posts["platform", "author"].rows()) == {(platform, "juma")}


def test_a_retweet_names_its_writer(read):
    user = {"user_results": {"result": {"legacy": {"screen_name": "juma"}}}}
    original = {"rest_id": "5", "core": user, "legacy": {"full_text": STIMA, "user_id_str": "9"}}
    legacy = {"full_text": "RT @juma: Stima…", "retweeted_status_result": {"result": original}}
    kept = ["text", "referenced_author", "referenced_author_id", "is_truncated"]
    assert read({"rest_id": X_ID, "legacy": legacy})[kept].rows() == [
        (f"RT @juma: {STIMA}", "juma", "9", False)
    ]
    assert read("text\nRT @juma : Stima\n", "a.csv")["referenced_author"].item() == "juma"


@pytest.mark.parametrize(
    ("table", "platforms"),
    [
        ("text,platform\na,Twitter\nb,TikTok\nc,radio\n", ["x", "tiktok", None]),
        (f"id,text,url\n{X_ID},a,https://youtu.be/demoVideo01\n", ["x"]),
        ("text,video_url\na,https://www.youtube.com/watch?v=demoVideo01\n", ["youtube"]),
        (
            "post_id,text,url\n" + "10160000000000001,a,https://facebook.com/p\n" * 3,
            ["facebook"] * 3,
        ),
        ("handle,text,reposts\na.bsky.social,a,1\nb.bsky.social,b,1\nc.ke,c,1\n", ["bluesky"] * 3),
        ("text,reposts\na,1\n", ["x"]),
        ("comment_id,text\n17846000000000011,a\n", [None]),
        ("text\nsoma https://t.co/abc\nsawa\n", ["x", "x"]),
    ],
)
def test_rows_prove_their_platform(read, table, platforms):
    assert read(table, "a.csv")["platform"].to_list() == platforms


def test_every_caller_leaves_out_a_table_of_users():
    assert joined(stream_rows(EXPORTS / "vicinitas_two_tables.csv")).cells.height == 3


def test_a_named_column_is_the_whole_text():
    posts = read_post_frame(EXPORTS / "reddit_posts.csv", ReadOptions({"text": "selftext"}))
    assert posts["text"][0] == STIMA


def test_the_recipe_s_platform_decides(read):
    assert read("tweet\nsawa\n", "a.csv", platform="none")["kind"].item() == "text"
    assert read("text\nsawa\n", "a.csv", platform="WhatsApp")["platform"].item() == "whatsapp"
    with pytest.raises(InputError, match="Did you mean 'tiktok'"):
        read("text\nsawa\n", "a.csv", platform="tictok")


def test_a_video_s_id_is_not_taken_for_its_comments(read):
    posts = read(f"id,comment\n{TIKTOK_ID},a\n{TIKTOK_ID},b\n", "a.csv")
    assert posts["platform_id"].count() == 0 and posts["id"].n_unique() == 2


def test_a_snippet_of_text_is_not_taken_for_youtube_s(read):
    assert read('{"text": "a b", "snippet": "a"}\n', "a.jsonl")["text"].item() == "a b"


def test_the_whole_file_is_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 100)
    lines = [{"noResults": True}] * 20 + [{"cid": "1", "text": "a", "diggCount": 1, "mood": "b"}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    judgement = judge(path)
    assert (judgement.shape, judgement.headers[-1]) == ("TikTok comments", "mood")
    assert read_post_frame(path)["text"].to_list() == ["a"]
