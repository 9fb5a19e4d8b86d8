"""One chat completion: what to retry, what to wait for and what to stop on."""

import os
import random
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any

import httpx2

from mavuno.errors import CheckFailed, InputError
from mavuno.io.llm import network
from mavuno.io.llm.account import BYTES_PER_TOKEN, Account
from mavuno.io.llm.cache import FILTERED, TOO_LONG, LlmSpending
from mavuno.io.llm.replies import Reply, read_completion
from mavuno.io.llm.requests import Messages, size_of
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.progress import say

KEPT = "The answers so far are in the vault."
FIRST_WAIT = 1.0
_LONGEST_BACKOFF = 60.0
_LONGEST_WAIT = 900.0
_MOST_FAULTS = 5  # in a row, for one request
_MOST_RATE_LIMITS = 12  # in a row, for one request
_NO_QUOTA = ("insufficient_quota", "billing_hard_limit")
_REFUSALS = {
    FILTERED: re.compile(
        r"flagged|invalid_prompt|content[_ ](filter|policy|management)|prohibited_content"
        r"|data_inspection_failed|content exists risk"
    ),
    TOO_LONG: re.compile(
        r"context[_ ](length|size|window)|(prompt|input) is too long|request (entity )?too large"
        r"|max_(completion_|new_)?tokens.{0,80}(too large|at most|less than|exceed|maximum|<=)"
    ),
}
_OTHER_NAMES = {"response_format": ("json_schema", "structured output")}


class Connection:
    """Shared by the threads of one run. Setting `stop` makes each give up at its next request."""

    def __init__(self, account: Account) -> None:
        self.stop = Event()
        self._endpoint, self._account = account.endpoint, account
        self._dropped: set[str] = set()
        self._resume_at = 0.0
        self._key = _key_of(self._endpoint)
        self._http = network.client_for(self._endpoint.base_url, self._key, self._endpoint.timeout)

    def close(self) -> None:
        self._http.close()
        self._account.cache.note_dropped(self._account.name, self._dropped - {"max_tokens"})

    def complete(
        self, messages: Messages, schema: dict[str, Any], answers: int, max_tokens: int
    ) -> Reply | None:
        """The reply, or None when the budget has no room for it or the run is stopping."""
        faults, limits, size = 0, 0, size_of(messages, schema)
        while not self.stop.wait(max(0, self._resume_at - time.monotonic())):
            if not (charged := self._account.reserve(answers, size, max_tokens)):
                return None
            body = self._body(messages, schema, max_tokens)
            response = self._send(body, charged)
            if isinstance(response, str):
                fault = response
            elif response.is_success and (reply := read_completion(response.content)):
                guess = (round(n / BYTES_PER_TOKEN) for n in (size, len(reply.content)))
                read, written = reply.tokens or guess
                self._account.settle(charged, self._account.usage(read, written, answers))
                return reply
            elif refusal := self._refusal(response, charged):
                return refusal
            elif response.is_success:
                fault = f"its reply is not a chat completion ({self._complaint(response)})"
            elif response.status_code < 500 and response.status_code not in (408, 409, 429):
                self._drop_refused_parameter(response, body)
                continue
            elif response.status_code in (429, 503) and limits < _MOST_RATE_LIMITS:
                self._pause(_asked_wait(response) or _backoff(limits))
                limits += 1
                continue
            else:
                fault = f"it answers {response.status_code} ({self._complaint(response)})"
            if (faults := faults + 1) == _MOST_FAULTS:
                raise CheckFailed(
                    f"{self._endpoint.base_url} failed {faults} times in a row: {fault}. Check "
                    f"`base_url` and the server, then run again. {KEPT}"
                )
            self.stop.wait(_backoff(faults - 1))
        return None

    def _body(self, messages: Messages, schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
        endpoint = self._endpoint
        optional = {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "vote", "schema": schema, "strict": True},
            },
            "temperature": endpoint.temperature,
            "top_p": endpoint.top_p,
            "max_tokens": max_tokens,
        } | endpoint.parameters
        body = {k: v for k, v in optional.items() if v is not None and k not in self._dropped}
        if "max_tokens" not in body:
            body["max_completion_tokens"] = max_tokens
        return {"model": endpoint.model, "messages": messages, **body}

    def _send(self, body: dict[str, Any], charged: LlmSpending) -> httpx2.Response | str:
        """The response, or what went wrong. A request that cannot have been billed is refunded."""
        url = self._endpoint.base_url
        try:
            return self._http.post(f"{url}/chat/completions", json=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            self._account.settle(charged, LlmSpending())
            return network.why_unreachable(url, error)
        except httpx2.RequestError as error:
            self._account.settle(charged, charged._replace(answers=1))
            late = f"no answer came in {self._endpoint.timeout:g} s (see `timeout`)"
            return late if isinstance(error, httpx2.TimeoutException) else "the connection broke"

    def _refusal(self, response: httpx2.Response, charged: LlmSpending) -> Reply | None:
        """Settle a failed request. Returns a refusal that a text may have caused."""
        status, said = response.status_code, response.text.lower()
        kind = next((kind for kind, words in _REFUSALS.items() if words.search(said)), None)
        billed = response.is_success and not kind
        self._account.settle(charged, charged._replace(answers=1) if billed else LlmSpending())
        if status == 402 or any(words in said for words in _NO_QUOTA):
            raise CheckFailed(
                f"{self._endpoint.base_url} says that the account's quota is used up. Add credit, "
                f"then run again. {KEPT}"
            )
        if status == 407:
            raise network.proxy_refusal(self._endpoint.base_url)
        # A busy server may run out of context for any text, and says so with a status of 500.
        if kind and status not in (401, 429) and (kind == FILTERED or status < 500):
            return Reply(fault=kind, complaint=self._complaint(response))
        return None

    def _drop_refused_parameter(self, response: httpx2.Response, body: dict[str, Any]) -> None:
        status, endpoint = response.status_code, self._endpoint
        optional = [*endpoint.parameters, "response_format", "temperature", "top_p", "max_tokens"]
        for name in optional if status in (400, 422) else ():
            words = "|".join(map(re.escape, (name, *_OTHER_NAMES.get(name, ()))))
            if name in body and re.search(rf"\b({words})\b", response.text):
                if name not in self._dropped | {"max_tokens"}:  # which has a newer name
                    say(f"{endpoint.model} refuses `{name}`, so it is left out.", style="yellow")
                self._dropped.add(name)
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
                f"Run again then. {KEPT}"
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
