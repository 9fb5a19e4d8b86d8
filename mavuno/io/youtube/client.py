"""Requests to the YouTube Data API v3, each counted against the day's quota."""

import os
import re
from datetime import datetime
from time import sleep
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import httpx2

from mavuno.errors import InputError
from mavuno.io.x.client import BadCursor, Stopped
from mavuno.io.x.stored import Stored, load
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault

KEY_VARIABLE = "YOUTUBE_API_KEY"
URL_VARIABLE = "MAVUNO_YOUTUBE_URL"  # not a recipe key, or a shared recipe could divert the key
OUT_OF_QUOTA = "the day's quota ran out"

_MOST_ATTEMPTS = 5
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


def has_key() -> bool:
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def _body(reply: httpx2.Response) -> dict[str, Any]:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


class YouTubeClient:
    def __init__(self, quota: Quota) -> None:
        self._quota, self._key = quota, os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            raise InputError(
                f"The YouTube API needs your key, alone, in the variable {KEY_VARIABLE}."
            )
        url = os.environ.get(URL_VARIABLE) or "https://www.googleapis.com"
        parts = urlsplit(url)
        if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise InputError(
                f"{URL_VARIABLE} must start with https://, or the key travels in clear."
            )
        # In a header, the key stays out of addresses, and so out of logs.
        self._http = httpx2.Client(base_url=url, headers={"X-Goog-Api-Key": self._key}, timeout=30)

    def close(self) -> None:
        self._http.close()

    def page(self, request: dict[str, str]) -> dict[str, Any]:
        """A page of threads, or of one thread's replies if the request has a `parentId`."""
        path, asked = "comments", {"part": "snippet"}
        if "parentId" not in request:
            path, asked = "commentThreads", {"part": "snippet,replies", "order": "time"}
        asked |= {"maxResults": "100", "textFormat": "plainText"} | request
        for attempt in range(_MOST_ATTEMPTS):
            sleep(2**attempt - 1)
            self._quota.book()
            try:
                reply = self._http.get(f"/youtube/v3/{path}", params=asked)
            except httpx2.HTTPError:
                continue
            body = _body(reply)
            if reply.status_code == 200 and isinstance(body.get("items"), list):
                return body
            if reply.status_code not in (200, 408, 429) and not reply.is_server_error:
                self._handle_refusal(reply.status_code, body, "pageToken" in request)
        raise Stopped("YouTube kept failing")

    def _handle_refusal(self, status: int, body: dict[str, Any], had_token: bool) -> None:
        """Return if the request is worth repeating; raise otherwise."""
        error = body["error"] if isinstance(body.get("error"), dict) else {}
        reason = next((e.get("reason") for e in error.get("errors", ())), None)
        if reason in ("quotaExceeded", "dailyLimitExceeded"):
            raise Stopped(OUT_OF_QUOTA)
        if reason in _UNAVAILABLE:
            raise Unavailable(_UNAVAILABLE[reason])
        if had_token and reason in ("invalidPageToken", "processingFailure"):
            raise BadCursor
        if reason not in ("rateLimitExceeded", "userRateLimitExceeded", "processingFailure"):
            said = str(error.get("message", "nothing")).replace(self._key, "<key>")[:300]
            raise InputError(
                f"YouTube refused the request with status {status}. It said: {said} Check the key "
                f"in {KEY_VARIABLE}, and that its project has the YouTube Data API turned on."
            )
