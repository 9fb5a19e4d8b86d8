"""Comments in the vault: a folder a video or channel, a file a page, each with what is left."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from mavuno.io.files.json_values import Values, table_of
from mavuno.io.files.judge import Judgement, ReadOptions
from mavuno.io.files.log import FileLog
from mavuno.io.files.posts import stream_judged
from mavuno.io.files.rows import Rows
from mavuno.io.paged import BadCursor, Stopped, Stored, load
from mavuno.io.platforms import PLATFORMS
from mavuno.io.platforms.table import YOUTUBE_API
from mavuno.io.youtube.client import Unavailable, YouTubeClient
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import has_withdrawals, is_withdrawn

Comment = dict[str, Any]

# Nothing else is stored: no picture, and no link to a channel.
_KEPT = (
    "textOriginal", "textDisplay", "authorDisplayName", "authorChannelId", "publishedAt",
    "likeCount", "parentId", "videoId",
)  # fmt: skip
_HEADERS = ["id", "snippet.authorChannelId.value", *(f"snippet.{key}" for key in _KEPT)]
_BATCH_COMMENTS = 20_000


class Progress(Stored):
    pending: list[dict[str, str]] = []  # the requests that are still to be made
    newest: str = ""  # the time of the newest thread seen
    known_until: str = ""  # threads older than this came with an earlier, finished pass
    unavailable: str = ""


class CommentPage(Progress):
    comments: list[Comment] = []


def _folder(vault: Vault) -> Path:
    return vault.part("pages") / "youtube"


def comment_posts(comments: Iterable[Comment], log: FileLog) -> Iterator[Rows]:
    """Stored comments as posts. A line is a comment's place among them."""

    def batches(raw: Iterator[bytes], start: int = 1) -> Iterator[Rows]:
        while batch := list(islice(raw, _BATCH_COMMENTS)):
            rows = table_of(Values(batch, range(start, start := start + len(batch))), log.path)
            cells = pl.concat([empty, rows.cells], how="diagonal")
            yield Rows(cells, rows.lines, rows.broken)

    empty = pl.DataFrame(schema=dict.fromkeys(_HEADERS, pl.String))
    judgement = Judgement(log.path, ReadOptions(), YOUTUBE_API, PLATFORMS["youtube"], _HEADERS)
    return stream_judged(judgement, batches(map(msgspec.json.encode, comments)), log)


def _not_withdrawn(comments: list[Comment], vault: Vault) -> list[Comment]:
    if not has_withdrawals(vault):
        return comments
    gone = set()
    for rows in comment_posts(comments, FileLog(Path("YouTube"))):
        posts = rows.cells.with_columns(id=pl.coalesce("platform_id", "given_id"))
        gone |= set(posts["id"].filter(is_withdrawn(vault, posts)))
    return [comment for comment in comments if comment["id"] not in gone]


def _comments_in(item: dict[str, Any]) -> Iterator[Comment]:
    """A thread's comment and the replies that came with it, or a reply itself."""
    about = item["snippet"]
    for comment in (
        about.get("topLevelComment", item),
        *item.get("replies", {}).get("comments", ()),
    ):
        snippet = {"videoId": about.get("videoId")} | comment["snippet"]
        yield {
            "id": comment["id"],
            "snippet": {key: snippet[key] for key in _KEPT if key in snippet},
        }


class CommentStore:
    """The pages of one video or channel. They are its own, so a renamed source asks for none."""

    def __init__(self, vault: Vault, parameter: str, target: str) -> None:
        self.target, self._vault, self._first = target, vault, {parameter: target}
        # Ids differ by case alone, and some file systems ignore case.
        self._folder = _folder(vault) / target.encode().hex()
        self._files = sorted(self._folder.glob("[0-9]*.json"))
        self.progress = load(self._files[-1], Progress) if self._files else None

    def comments(self) -> Iterator[Comment]:
        return (comment for file in self._files for comment in load(file, CommentPage).comments)

    def _add(self, progress: Progress, comments: list[Comment]) -> None:
        page = CommentPage(**progress.model_dump(), comments=_not_withdrawn(comments, self._vault))
        self._files.append(self._folder / f"{len(self._files) + 1:07d}.json")
        write_durably(self._files[-1], page.model_dump_json().encode())
        self.progress = progress

    def fetch(self, client: YouTubeClient) -> Iterator[None]:
        """Go on from the last page, or look for new threads. It pauses after each request."""
        now, restarted = self.progress or Progress(), False
        if not now.pending:
            now = Progress(pending=[self._first], newest=now.newest, known_until=now.newest)
        held = {comment["id"] for comment in self.comments()}
        while now.pending:
            request, *rest = now.pending
            try:
                body = client.page(request)
            except Unavailable as cause:
                body, now = {"items": []}, now.model_copy(update={"unavailable": str(cause)})
            except BadCursor:
                if restarted:
                    raise Stopped("YouTube refused its own page token") from None
                again = {key: value for key, value in request.items() if key != "pageToken"}
                now, restarted = now.model_copy(update={"pending": [again, *rest]}), True
                continue
            found = {c["id"]: c for item in body["items"] for c in _comments_in(item)}
            now = _after(now, body)
            if (new := [c for id, c in found.items() if id not in held]) or now != self.progress:
                self._add(now, new)
            held |= found.keys()
            yield


def _after(progress: Progress, body: dict[str, Any]) -> Progress:
    """What is left once the first pending request has been answered."""
    request, *rest = progress.pending
    threads = [item for item in body["items"] if "topLevelComment" in item["snippet"]]
    times = [thread["snippet"]["topLevelComment"]["snippet"]["publishedAt"] for thread in threads]
    replies = [
        {"parentId": thread["snippet"]["topLevelComment"]["id"]}
        for thread, time in zip(threads, times, strict=True)
        if time > progress.known_until
        and thread["snippet"].get("totalReplyCount", 0)
        > len(thread.get("replies", {}).get("comments", ()))
    ]
    # A pinned thread comes first whatever its age, so the last one tells how far the page reaches.
    goes_on = body.get("nextPageToken") and (not times or times[-1] > progress.known_until)
    following = [request | {"pageToken": body["nextPageToken"]}] if goes_on else []
    newest = max([progress.newest, *times])
    return progress.model_copy(update={"pending": [*replies, *following, *rest], "newest": newest})


def scrub(vault: Vault) -> int:
    """Remove withdrawn comments from every stored page, and count them."""
    removed = 0
    for file in sorted(_folder(vault).glob("*/[0-9]*.json")):
        page = load(file, CommentPage)
        kept = _not_withdrawn(page.comments, vault)
        if gone := len(page.comments) - len(kept):
            page.comments, removed = kept, removed + gone
            write_durably(file, page.model_dump_json().encode())
    return removed
