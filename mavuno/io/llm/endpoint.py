"""One chat completion: what to retry, what to wait for and what to stop on."""

import json
import os
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any

import httpx2

from mavuno.errors import CheckFailed, InputError
from mavuno.io.llm.cache import Cache
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.progress import say

FIRST_WAIT = 1.0
_LONGEST_BACKOFF = 60.0
_LONGEST_WAIT = 900.0
_MOST_FAULTS = 5  # in a row, for one text
_MOST_RATE_LIMITS = 12  # in a row, for one text
_NO_QUOTA = ("insufficient_quota", "billing_hard_limit")
_ABOUT_THE_TEXT = ("context_length", "context length", "context size", "content_filter")
# Optional parameters, and the words by which an endpoint refuses each.
_OPTIONAL = {
    "response_format": ("response_format", "json_schema", "structured output"),
    "temperature": ("temperature",),
    "top_p": ("top_p",),
    "max_tokens": ("max_tokens",),
}
_KEPT = "The answers so far are in the vault."


@dataclass(frozen=True)
class Reply:
    content: str
    cut_short: bool = False


class Connection:
    """Shared by the threads of one run. Setting `stop` makes each give up at its next request."""

    def __init__(self, endpoint: Endpoint, cache: Cache, account: str) -> None:
        self.stop = Event()
        self._endpoint, self._cache, self._account = endpoint, cache, account
        self._refused: set[str] = set()
        self._resume_at = 0.0
        self._key = _key_of(endpoint)
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=endpoint.timeout,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )

    def close(self) -> None:
        self._http.close()

    def complete(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> Reply | None:
        """The reply, or None when the budget is spent or the run is stopping."""
        faults = limits = 0
        while not self.stop.wait(max(0, self._resume_at - time.monotonic())):
            if not self._cache.charge(self._account, self._endpoint.budget):
                return None
            body = self._body(messages, schema)
            response = self._send(body)
            if isinstance(response, str):
                fault = response
            elif response.is_success:
                if reply := self._read(response):
                    return reply
                fault = "its reply is not a chat completion"
            elif self._is_final(response):
                if any(words in response.text.lower() for words in _ABOUT_THE_TEXT):
                    return Reply("")
                self._drop_refused_parameter(response, body)
                continue
            elif response.status_code in (429, 503) and limits < _MOST_RATE_LIMITS:
                self._pause(_asked_wait(response) or _backoff(limits))
                limits += 1
                continue
            else:
                fault = f"it answers {response.status_code}"
            if (faults := faults + 1) == _MOST_FAULTS:
                raise CheckFailed(
                    f"{self._endpoint.base_url} failed {faults} times in a row: {fault}. Check "
                    f"`base_url` and the server, then run again. {_KEPT}"
                )
            self.stop.wait(_backoff(faults - 1))
        return None

    def _body(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> dict[str, Any]:
        endpoint = self._endpoint
        optional = {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "vote", "schema": schema, "strict": True},
            },
            "temperature": endpoint.temperature,
            "top_p": endpoint.top_p,
            "max_tokens": endpoint.max_tokens,
        }
        body = {k: v for k, v in optional.items() if v is not None and k not in self._refused}
        if "max_tokens" not in body:
            body["max_completion_tokens"] = endpoint.max_tokens
        return {"model": endpoint.model, "messages": messages, **body}

    def _send(self, body: dict[str, Any]) -> httpx2.Response | str:
        """The response, or what went wrong. A request that cannot have been billed is refunded."""
        try:
            response = self._http.post(f"{self._endpoint.base_url}/chat/completions", json=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            self._cache.adjust(self._account, requests=-1)
            return "nothing answers there"
        except httpx2.TimeoutException:
            return f"no answer came in {self._endpoint.timeout:g} s (see `timeout`)"
        except httpx2.RequestError:
            return "the connection broke"
        if not response.is_success:
            self._cache.adjust(self._account, requests=-1)
        return response

    def _read(self, response: httpx2.Response) -> Reply | None:
        try:
            completion = json.loads(response.content)
            choice = completion["choices"][0]
            content = choice["message"].get("content")
            tokens = (completion.get("usage") or {}).get("total_tokens")
        except (ValueError, LookupError, TypeError, AttributeError):
            return None
        if isinstance(tokens, int):
            self._cache.adjust(self._account, tokens=tokens)
        text = content if isinstance(content, str) else ""
        return Reply(text, cut_short=choice.get("finish_reason") == "length")

    def _is_final(self, response: httpx2.Response) -> bool:
        """Whether sending the same request again is pointless. Raises when the quota is spent."""
        status = response.status_code
        if status == 402 or any(words in response.text.lower() for words in _NO_QUOTA):
            raise CheckFailed(
                f"{self._endpoint.base_url} says that the account's quota is used up. Add credit, "
                f"then run again. {_KEPT}"
            )
        return status < 500 and status not in (408, 409, 429)

    def _drop_refused_parameter(self, response: httpx2.Response, body: dict[str, Any]) -> None:
        status, endpoint = response.status_code, self._endpoint
        for name, phrases in _OPTIONAL.items():
            if status in (400, 422) and name in body and any(p in response.text for p in phrases):
                self._refused.add(name)
                return
        advice = "Check `base_url`, which usually ends in /v1, and `model`."
        if status in (401, 403):
            advice = (
                f"Check the key in {endpoint.api_key_env or 'a variable named by `api_key_env`'}."
            )
        said = "" if status in (401, 403) else f" ({self._complaint(response)})"
        raise InputError(
            f"{endpoint.base_url} refused {endpoint.model!r} with status {status}{said}. {advice}"
        )

    def _complaint(self, response: httpx2.Response) -> str:
        text = response.text.replace(self._key, "…") if self._key else response.text
        return " ".join(text.split())[:200] or "no reason given"

    def _pause(self, seconds: float) -> None:
        """Hold every thread back: the limit is the account's, not one request's."""
        if seconds > _LONGEST_WAIT:
            raise CheckFailed(
                f"{self._endpoint.base_url} asks for a wait of {seconds / 60:.0f} minutes. "
                f"Run again then. {_KEPT}"
            )
        if seconds > 5 and self._resume_at < time.monotonic():
            say(f"The endpoint is busy; waiting {seconds:.0f} s.")
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)


def _key_of(endpoint: Endpoint) -> str:
    if not endpoint.api_key_env:
        return ""
    key = os.environ.get(endpoint.api_key_env, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        raise InputError(f"Set {endpoint.api_key_env} to the key for {endpoint.base_url}.")
    return key


def _backoff(earlier_tries: int) -> float:
    return min(FIRST_WAIT * 2**earlier_tries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)


def _asked_wait(response: httpx2.Response) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(response.headers[header]) * unit)
    with suppress(KeyError, ValueError):
        return max(
            0, parsedate_to_datetime(response.headers["retry-after"]).timestamp() - time.time()
        )
    return None
