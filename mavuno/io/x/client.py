"""Requests to the X API v2, with its waits, retries and refusals."""

import re
from dataclasses import dataclass
from time import time
from typing import Any, Protocol

import httpx2

from mavuno.errors import InputError
from mavuno.io.paged import Api, BadCursor, Stopped, json_object
from mavuno.io.retries import Amended, PassingFault, RateLimit, Retries

X_API = Api("X", "https://api.x.com", "MAVUNO_X_URL", "app's bearer token", "X_BEARER_TOKEN")
ARCHIVE_SEARCH, RECENT_SEARCH, LOOKUP = (
    "/2/tweets/search/all",
    "/2/tweets/search/recent",
    "/2/tweets",
)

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


class Meter(Protocol):
    """Accounts for one page, at the most that it can cost."""

    def reserve(self) -> None:
        """Called before each attempt. Raises Stopped when the budget does not allow it."""

    def refund(self) -> None:
        """Called when the attempt certainly sold nothing."""


def _is_page(body: dict[str, Any] | None, path: str) -> bool:
    """Errors alone answer a lookup of deleted posts, but say nothing of where a search ends."""
    return body is not None and (path == LOOKUP or bool(body.keys() & {"data", "meta"}))


class XClient:
    def __init__(self) -> None:
        self._http = X_API.connect("Authorization", "Bearer ")
        self._vocabularies = list(_VOCABULARIES)
        self._retries = Retries("X")

    def close(self) -> None:
        self._http.close()

    def page(self, path: str, parameters: dict[str, str], meter: Meter) -> dict[str, Any]:
        try:
            return self._retries.run(lambda: self._attempt(path, parameters, meter)) or {}
        except PassingFault as fault:
            limited = isinstance(fault, RateLimit)
            raise Stopped("X kept limiting the rate" if limited else "X kept failing") from None

    def _attempt(self, path: str, parameters: dict[str, str], meter: Meter) -> dict[str, Any]:
        """An attempt that got no answer may have been billed, and stays on the meter."""
        meter.reserve()
        fields = self._vocabularies[0].fields(text_only=path == LOOKUP)
        try:
            reply = self._http.get(path, params=parameters | fields)
        except httpx2.HTTPError as error:
            if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                meter.refund()
            raise PassingFault from error
        self._heed_limits(reply, path)
        if reply.status_code != 200:
            meter.refund()
        elif _is_page(body := json_object(reply), path):
            return body or {}
        if reply.status_code in (200, 408) or reply.is_server_error:
            raise PassingFault
        raise self._refusal(reply, "next_token" in parameters)

    def _heed_limits(self, reply: httpx2.Response, path: str) -> None:
        if path == ARCHIVE_SEARCH:
            self._retries.pause(1)
        if reply.status_code == 429 or reply.headers.get("x-rate-limit-remaining") == "0":
            reset = reply.headers.get("x-rate-limit-reset", "")
            # The archive's limit of one request a second refuses while the window still has room.
            has_room = reply.headers.get("x-rate-limit-remaining", "0") != "0"
            seconds = 2 if has_room else int(reset) - time() + 1 if reset.isdecimal() else 60
            self._retries.pause(min(max(seconds, 1), _WINDOW_SECONDS + 1))

    def _refusal(self, reply: httpx2.Response, had_cursor: bool) -> Exception:
        status, words = reply.status_code, re.sub("[^a-z]", "", reply.text.lower())
        if status == 402 or (status == 403 and "spendcap" in words):
            return Stopped("the X account ran out of credit or reached its spending cap")
        if status == 429 and "usagecap" in words:
            return Stopped("the X account reached its usage cap")
        if status == 429:
            return RateLimit()
        if status == 400 and had_cursor and ("nexttoken" in words or "paginationtoken" in words):
            return BadCursor()
        names_fields = "fields" in words or "expansions" in words
        if status == 400 and names_fields and len(self._vocabularies) > 1:
            del self._vocabularies[0]
            return Amended()
        return InputError(f"X refused the request with status {status}. {self._advice(reply)}")

    def _advice(self, reply: httpx2.Response) -> str:
        if reply.status_code == 401:
            return f"Check the token in {X_API.secret_variable}."
        body = json_object(reply) or {}
        errors = [error for error in body.get("errors") or () if isinstance(error, dict)]
        said = [error.get("message") or error.get("detail") for error in errors]
        detail = str(next(filter(None, said), body.get("detail", "nothing")))
        fix = "Check the source's keywords, `filter` and dates."
        if reply.status_code == 403:
            fix = "Check that the app's plan includes this endpoint."
        return f"It said: {detail.replace(X_API.secret, '<token>')[:300]} {fix}"
