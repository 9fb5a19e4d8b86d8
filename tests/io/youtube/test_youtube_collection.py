import pytest
from standins.youtube_api import CHANNEL, KEY, YouTubeStandIn, refusal, serving

from mavuno.errors import CheckFailed, InputError
from mavuno.io import retries
from mavuno.io.youtube import client

VIDEO, OTHER = "demoVideo01", "demoVideo02"


@pytest.fixture
def youtube(monkeypatch):
    stand_in = YouTubeStandIn()
    stand_in.page_size = 4
    for number in range(10):
        stand_in.write(VIDEO, f"maoni {number}", f"mtu{number}")
    with serving(stand_in) as url:
        monkeypatch.setenv("MAVUNO_YOUTUBE_URL", url)
        monkeypatch.setenv("YOUTUBE_API_KEY", KEY)
        monkeypatch.setattr(retries, "backoff", lambda _: 0)
        yield stand_in


def collect(project, spend=True, **asked):
    project.content["sources"] = [{"youtube": {"videos": [VIDEO]} | asked}]
    return project.run("collect", spend=spend)["collect"]


def stored(project):
    return b"".join(f.read_bytes() for f in project.root.rglob("*") if f.is_file())


def test_threads_come_with_all_their_replies(project, youtube):
    thread = youtube.write(VIDEO, "Maji hakuna", "juma")
    for number in range(7):
        youtube.write(VIDEO, f"jibu {number}", parent=thread)
    collect(project, videos=[f"https://youtu.be/{VIDEO}?t=3"], channels=[CHANNEL])
    records = project.table("collect", "records")
    assert records["platform_id"].n_unique() == records.height == 18
    kept = ["id", "platform", "text", "author", "author_id", "parent_id", "like_count"]
    assert records[kept].row(0) == (thread, "youtube", "Maji hakuna", "juma", "UCjuma", VIDEO, 2)
    assert records.filter(parent_id=thread).height == 7
    assert KEY.encode() not in stored(project) and b"picture.jpg" not in stored(project)


def test_the_quota_is_never_passed_and_the_next_day_goes_on(project, youtube, monkeypatch):
    for _ in range(2):
        summary = collect(project, quota=2)
        assert (summary.records, len(youtube.requests)) == (8, 2)
        assert summary.sources[0].cut_short == client.OUT_OF_QUOTA
    monkeypatch.setattr(client, "today", lambda: "2099-01-01")
    summary = collect(project, quota=2)
    assert (summary.records, len(youtube.requests), summary.sources[0].cut_short) == (10, 3, None)


def test_only_a_named_collect_asks_and_then_only_for_what_is_new(project, youtube):
    with pytest.raises(CheckFailed):
        collect(project, spend=False)
    assert not youtube.requests
    collect(project)
    youtube.pinned = youtube.videos[VIDEO][0]["id"]
    for number in range(5):
        youtube.write(VIDEO, f"mapya {number}")
    assert (collect(project).records, len(youtube.requests)) == (15, 3 + 2)


def test_faults_lose_nothing(project, youtube):
    youtube.faults = {1: (503, {}), 2: (200, {}), 4: refusal(403, "quotaExceeded")}
    assert collect(project).sources[0].cut_short == client.OUT_OF_QUOTA
    youtube.token_age += 1
    assert collect(project).records == 10


def test_a_video_without_comments_does_not_stop_the_others(project, youtube):
    youtube.disabled.add(OTHER)
    summary = collect(project, videos=[OTHER, "demoVideo03", VIDEO])
    assert summary.records == 10
    assert [finding.message for finding in summary.findings] == [
        "youtube: demoVideo02 has its comments turned off.",
        "youtube: demoVideo03 was not found.",
    ]


def test_a_wrong_key_address_or_video_gets_a_message(project, youtube, monkeypatch):
    with pytest.raises(InputError, match="is not a video's id or address"):
        collect(project, videos=["habari"])
    monkeypatch.setenv("YOUTUBE_API_KEY", "wrong-key")
    with pytest.raises(InputError, match=r"not valid: <key>\. Check the key"):
        collect(project)
    monkeypatch.setenv("MAVUNO_YOUTUBE_URL", "ftp://127.0.0.2")
    with pytest.raises(InputError, match="must start with https"):
        collect(project)


def test_a_forgotten_writer_leaves_the_vault_and_is_not_stored_again(project, youtube, cli):
    collect(project)
    (project.root / "recipe.yaml").write_text(str(project.content))
    done = cli("forget", "recipe.yaml", "--author", "mtu3")
    assert done.returncode == 0, done.stderr
    youtube.write(VIDEO, "maoni tena", "mtu3")
    assert collect(project).records == 9
    assert b"maoni 4" in stored(project)
    assert not any(gone in stored(project) for gone in (b"maoni 3", b"maoni tena", b"mtu3"))
