"""A `youtube` source: fetch what the vault lacks, if the user named this stage, then replay it."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from mavuno.collect.source_log import SourceLog
from mavuno.io.files.log import FileLog
from mavuno.io.files.rows import Rows
from mavuno.io.paged import Stopped
from mavuno.io.youtube.client import YOUTUBE_API, Quota, YouTubeClient
from mavuno.io.youtube.pages import Comment, CommentStore, comment_posts
from mavuno.recipe.sources_live import YouTubeComments
from mavuno.runtime.progress import say, track
from mavuno.runtime.stage import Context


def _in_turn(stores: Sequence[CommentStore], client: YouTubeClient) -> Iterator[None]:
    """One request for each in turn, so that they share a small quota. The unfinished go first."""
    ordered = sorted(stores, key=lambda store: bool(store.progress and not store.progress.pending))
    waiting = deque(store.fetch(client) for store in ordered)
    while waiting:
        for _ in (fetching := waiting.popleft()):
            waiting.append(fetching)
            yield
            break


def _fetch(stores: Sequence[CommentStore], quota: Quota, source_log: SourceLog) -> str | None:
    """Fetch what is missing, and give the reason if that ended early."""
    if not YOUTUBE_API.secret and any(store.progress for store in stores):
        return f"{YOUTUBE_API.secret_variable} is not set, so only the stored pages were read"
    with closing(YouTubeClient(quota)) as client:
        say(f"{source_log.source.name}: asking YouTube, with {quota.left:,} units left for today.")
        try:
            deque(track(_in_turn(stores, client), "Asking YouTube"), maxlen=0)
        except Stopped as stopped:
            return str(stopped)
    return None


def _distinct(stores: Sequence[CommentStore]) -> Iterator[Comment]:
    """A video may be listed beside its channel."""
    seen: set[str] = set()
    for comment in (comment for store in stores for comment in store.comments()):
        if comment["id"] not in seen:
            seen.add(comment["id"])
            yield comment


def youtube_rows(asked: YouTubeComments, source_log: SourceLog, context: Context) -> Iterator[Rows]:
    stores = [CommentStore(context.vault, "videoId", video) for video in asked.videos]
    stores += [
        CommentStore(context.vault, "allThreadsRelatedToChannelId", c) for c in asked.channels
    ]
    stopped = None
    if context.may_spend:
        stopped = _fetch(stores, Quota(context.vault, asked.quota), source_log)
    facts, source_log.can_fetch_more = source_log.facts, True
    if any(not store.progress or store.progress.pending for store in stores):
        facts.cut_short = stopped or "`mavuno collect` has not fetched all of it"
    if reason := facts.cut_short or stopped:
        state = "cut short" if facts.cut_short else "nothing new"
        source_log.warn(f"{state}: {reason}. `mavuno collect` goes on from there.")
    for store in stores:
        if store.progress and store.progress.unavailable:
            source_log.warn(f"{store.target} {store.progress.unavailable}.")
    facts.kind, source_log.logs = "post", [log := FileLog(Path(source_log.source.name))]
    return comment_posts(_distinct(stores), log)
