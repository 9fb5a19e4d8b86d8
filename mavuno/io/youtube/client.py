"""Requests to the YouTube Data API v3, each counted against the day's quota."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import httpx2

from mavuno.errors import InputError
from mavuno.io.paged import Api, BadCursor, Stopped, Stored, json_object, load
from mavuno.io.retries import PassingFault, Retries
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault

YOUTUBE_API = Api(
    "YouTube", "https://www.googleapis.com", "MAVUNO_YOUTUBE_URL", "key", "YOUTUBE_API_KEY"
)
OUT_OF_QUOTA = "the day's quota ran out"

_UNAVAILABLE = {
    "commentsDisabled": "has its comments turned off",
    "videoNotFound": "was not found",
    "channelNotFound": "was not found",
    "commentNotFound": "",  # a thread was deleted while it was being read
}


class Unavailable(Exception):
    """A video or channel gives no comments. The message completes "It ..."."""


class _Used(Stored):
    units: dict[str, int] = {}  # by day


def today() -> str:
    """Google's day, which starts at midnight in California."""
    return datetime.now(ZoneInfo("America/Los_Angeles")).date().isoformat()


class Quota:
    """Every request costs one unit, even one that fails. It is booked before it is sent."""

    def __init__(self, vault: Vault, daily: int) -> None:
        self._file, self._daily = vault.part("spending") / "youtube.json", daily
        self._used = load(self._file, _Used) if self._file.exists() else _Used()

    @property
    def left(self) -> int:
        return max(0, self._daily - self._used.units.get(today(), 0))

    def book(self) -> None:
        if not self.left:
            raise Stopped(OUT_OF_QUOTA)
        day = today()
        self._used.units[day] = self._used.units.get(day, 0) + 1
        write_durably(self._file, self._used.model_dump_json().encode())


class YouTubeClient:
    def __init__(self, quota: Quota) -> None:
        self._quota, self._http = quota, YOUTUBE_API.connect("X-Goog-Api-Key")
        self._retries = Retries("YouTube")

    def close(self) -> None:
        self._http.close()

    def page(self, request: dict[str, str]) -> dict[str, Any]:
        """A page of threads, or of one thread's replies if the request has a `parentId`."""
        path, asked = "comments", {"part": "snippet"}
        if "parentId" not in request:
            path, asked = "commentThreads", {"part": "snippet,replies", "order": "time"}
        asked |= {"maxResults": "100", "textFormat": "plainText"} | request
        try:
            return self._retries.run(lambda: self._attempt(path, asked)) or {}
        except PassingFault:
            raise Stopped("YouTube kept failing") from None

    def _attempt(self, path: str, asked: dict[str, str]) -> dict[str, Any]:
        self._quota.book()
        try:
            reply = self._http.get(f"/youtube/v3/{path}", params=asked)
        except httpx2.HTTPError as error:
            raise PassingFault from error
        body = json_object(reply) or {}
        if reply.status_code == 200 and isinstance(body.get("items"), list):
            return body
        if reply.status_code in (200, 408, 429) or reply.is_server_error:
            raise PassingFault
        raise _refusal(reply.status_code, body, "pageToken" in asked)


def _refusal(status: int, body: dict[str, Any], had_token: bool) -> Exception:
    error = body["error"] if isinstance(body.get("error"), dict) else {}
    reason = next((e.get("reason") for e in error.get("errors", ())), None)
    if reason in ("quotaExceeded", "dailyLimitExceeded"):
        return Stopped(OUT_OF_QUOTA)
    if reason in _UNAVAILABLE:
        return Unavailable(_UNAVAILABLE[reason])
    if had_token and reason in ("invalidPageToken", "processingFailure"):
        return BadCursor()
    if reason in ("rateLimitExceeded", "userRateLimitExceeded", "processingFailure"):
        return PassingFault()
    said = str(error.get("message", "nothing")).replace(YOUTUBE_API.secret, "<key>")[:300]
    return InputError(
        f"YouTube refused the request with status {status}. It said: {said} Check the key in "
        f"{YOUTUBE_API.secret_variable}, and that its project has the YouTube Data API turned on."
    )
