"""Requests to the X API v2, with its waits, retries and refusals."""

import os
import re
from dataclasses import dataclass
from time import monotonic, sleep, time
from typing import Any, Protocol
from urllib.parse import urlsplit

import httpx2

from mavuno.errors import InputError
from mavuno.runtime.progress import say

TOKEN_VARIABLE = "X_BEARER_TOKEN"
URL_VARIABLE = "MAVUNO_X_URL"  # not a recipe key, or a shared recipe could send the token elsewhere
ARCHIVE_SEARCH, RECENT_SEARCH, LOOKUP = (
    "/2/tweets/search/all",
    "/2/tweets/search/recent",
    "/2/tweets",
)

TIMEOUT_SECONDS = 30.0
_MOST_FAILURES = 5
_MOST_WAITS = 8
_WINDOW_SECONDS = 15 * 60


@dataclass(frozen=True)
class FieldNames:
    """X's guides and its specification name fields differently, and a server may take one only."""

    parameter: str
    text_fields: str  # for the whole of a long post
    expansion: str  # for the whole of a retweeted one

    def fields(self, text_only: bool) -> dict[str, str]:
        if text_only:  # X bills for each author that it sends
            return {self.parameter: self.text_fields, "expansions": self.expansion}
        return {
            self.parameter: f"{self.text_fields},created_at,geo,lang,public_metrics",
            "expansions": f"{self.expansion},author_id,geo.place_id",
            "user.fields": "username,location",
            "place.fields": "full_name,country_code,place_type",
        }


_VOCABULARIES = (
    FieldNames("tweet.fields", "note_tweet,referenced_tweets", "referenced_tweets.id"),
    FieldNames("post.fields", "note_post", "referenced_posts"),
)


class Stopped(Exception):
    """No more can be fetched for now. The message completes "It was cut short: ..."."""


class BadCursor(Exception):
    """X no longer accepts a `next_token`."""


class Meter(Protocol):
    """Accounts for one page, at the most that it can cost."""

    def reserve(self) -> None:
        """Called before each attempt. Raises Stopped when the budget does not allow it."""

    def refund(self) -> None:
        """Called when the attempt certainly sold nothing."""


def has_token() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            f"The X API needs your app's bearer token, alone, in the variable {TOKEN_VARIABLE}."
        )
    return token


def _base_url() -> str:
    url = os.environ.get(URL_VARIABLE) or "https://api.x.com"
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError(f"{URL_VARIABLE} must start with https://, or the token travels in clear.")
    return url


def _body(reply: httpx2.Response) -> dict[str, Any] | None:
    try:
        body = reply.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _is_page(body: dict[str, Any] | None, path: str) -> bool:
    """Errors alone answer a lookup of deleted posts, but say nothing of where a search ends."""
    return body is not None and (path == LOOKUP or bool(body.keys() & {"data", "meta"}))


class XClient:
    def __init__(self) -> None:
        self._token = _token()
        headers = {"Authorization": f"Bearer {self._token}"}
        self._http = httpx2.Client(base_url=_base_url(), headers=headers, timeout=TIMEOUT_SECONDS)
        self._vocabularies = list(_VOCABULARIES)
        self._not_before = 0.0

    def close(self) -> None:
        self._http.close()

    def page(self, path: str, parameters: dict[str, str], meter: Meter) -> dict[str, Any]:
        """One page. An attempt that got no answer may have been billed, and stays on the meter."""
        failures = waits = 0
        while failures < _MOST_FAILURES and waits < _MOST_WAITS:
            self._wait()
            meter.reserve()
            reply = self._send(path, parameters, meter)
            if (
                reply is not None
                and reply.status_code == 200
                and _is_page(body := _body(reply), path)
            ):
                return body or {}
            if reply is not None and reply.status_code != 200:
                meter.refund()
            if reply is None or reply.status_code in (200, 408) or reply.is_server_error:
                failures += 1
                self._pause(2.0**failures)
            else:
                self._handle_refusal(reply, "next_token" in parameters)
                waits += reply.status_code == 429
        raise Stopped("X kept limiting the rate" if waits >= _MOST_WAITS else "X kept failing")

    def _send(self, path: str, parameters: dict[str, str], meter: Meter) -> httpx2.Response | None:
        fields = self._vocabularies[0].fields(text_only=path == LOOKUP)
        try:
            reply = self._http.get(path, params=parameters | fields)
        except httpx2.HTTPError as error:
            if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                meter.refund()
            return None
        if path == ARCHIVE_SEARCH:
            self._pause(1)
        if reply.status_code == 429 or reply.headers.get("x-rate-limit-remaining") == "0":
            reset = reply.headers.get("x-rate-limit-reset", "")
            # The archive's limit of one request a second refuses while the window still has room.
            has_room = reply.headers.get("x-rate-limit-remaining", "0") != "0"
            seconds = 2 if has_room else int(reset) - time() + 1 if reset.isdecimal() else 60
            self._pause(min(max(seconds, 1), _WINDOW_SECONDS + 1))
        return reply

    def _pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, monotonic() + seconds)

    def _wait(self) -> None:
        seconds, self._not_before = self._not_before - monotonic(), 0.0
        if seconds > 5:
            say(f"Waiting {seconds:.0f} s for X. Ctrl-C is safe: every page is stored.")
        if seconds > 0:
            sleep(seconds)

    def _handle_refusal(self, reply: httpx2.Response, had_cursor: bool) -> None:
        """Return if the request is worth repeating; raise otherwise."""
        status, words = reply.status_code, re.sub("[^a-z]", "", reply.text.lower())
        if status == 402 or (status == 403 and "spendcap" in words):
            raise Stopped("the X account ran out of credit or reached its spending cap")
        if status == 429 and "usagecap" in words:
            raise Stopped("the X account reached its usage cap")
        if status == 429:
            return
        if status == 400 and had_cursor and ("nexttoken" in words or "paginationtoken" in words):
            raise BadCursor
        names_fields = "fields" in words or "expansions" in words
        if status == 400 and names_fields and len(self._vocabularies) > 1:
            del self._vocabularies[0]
            return
        raise InputError(f"X refused the request with status {status}. {self._advice(reply)}")

    def _advice(self, reply: httpx2.Response) -> str:
        if reply.status_code == 401:
            return f"Check the token in {TOKEN_VARIABLE}."
        body = _body(reply) or {}
        errors = [error for error in body.get("errors") or () if isinstance(error, dict)]
        said = [error.get("message") or error.get("detail") for error in errors]
        detail = str(next(filter(None, said), body.get("detail", "nothing")))
        fix = "Check the source's keywords, `filter` and dates."
        if reply.status_code == 403:
            fix = "Check that the app's plan includes this endpoint."
        return f"It said: {detail.replace(self._token, '<token>')[:300]} {fix}"
