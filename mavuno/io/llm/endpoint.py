"""One chat completion: what to retry, what to wait for and what to stop on."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from mavuno.errors import CheckFailed, InputError
from mavuno.io.llm import network
from mavuno.io.llm.account import BYTES_PER_TOKEN, Account
from mavuno.io.llm.cache import FILTERED, TOO_LONG, LlmSpending
from mavuno.io.llm.replies import Reply, read_completion
from mavuno.io.llm.requests import Messages, size_of
from mavuno.io.retries import MOST_FAULTS, Amended, PassingFault, RateLimit, Retries
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.progress import say

KEPT = "The answers so far are in the vault."
_LONGEST_WAIT = 900.0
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
    """Shared by the threads of one run."""

    def __init__(self, account: Account) -> None:
        self.retries = Retries("the endpoint")
        self._endpoint, self._account = account.endpoint, account
        self._dropped: set[str] = set()
        self._key = _key_of(self._endpoint)
        self._http = network.client_for(self._endpoint.base_url, self._key, self._endpoint.timeout)

    def close(self) -> None:
        self._http.close()
        self._account.cache.note_dropped(self._account.name, self._dropped - {"max_tokens"})

    def complete(
        self, messages: Messages, schema: dict[str, Any], answers: int, max_tokens: int
    ) -> Reply | None:
        """The reply, or None when the budget has no room for it or the run is stopping."""
        try:
            return self.retries.run(lambda: self._attempt(messages, schema, answers, max_tokens))
        except PassingFault as fault:
            often = "many" if isinstance(fault, RateLimit) else MOST_FAULTS
            raise CheckFailed(
                f"{self._endpoint.base_url} failed {often} times in a row: {fault}. Check "
                f"`base_url` and the server, then run again. {KEPT}"
            ) from None

    def _attempt(
        self, messages: Messages, schema: dict[str, Any], answers: int, max_tokens: int
    ) -> Reply | None:
        size = size_of(messages, schema)
        if not (charged := self._account.reserve(answers, size, max_tokens)):
            return None
        body = self._body(messages, schema, max_tokens)
        response = self._send(body, charged)
        if response.is_success and (reply := read_completion(response.content)):
            guess = (round(n / BYTES_PER_TOKEN) for n in (size, len(reply.content)))
            read, written = reply.tokens or guess
            self._account.settle(charged, self._account.usage(read, written, answers))
            return reply
        if refusal := self._refusal(response, charged):
            return refusal
        status, complaint = response.status_code, self._complaint(response)
        if response.is_success:
            raise PassingFault(f"its reply is not a chat completion ({complaint})")
        if status < 500 and status not in (408, 409, 429):
            self._drop_refused_parameter(response, body)
            raise Amended
        if is_busy := status in (429, 503):
            self._pause(_asked_wait(response) or 0)
        raise (RateLimit if is_busy else PassingFault)(f"it answers {status} ({complaint})")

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

    def _send(self, body: dict[str, Any], charged: LlmSpending) -> httpx2.Response:
        """A request that cannot have been billed is refunded."""
        url = self._endpoint.base_url
        try:
            return self._http.post(f"{url}/chat/completions", json=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            self._account.settle(charged, LlmSpending())
            raise PassingFault(network.why_unreachable(url, error)) from error
        except httpx2.RequestError as error:
            self._account.settle(charged, charged._replace(answers=1))
            late = f"no answer came in {self._endpoint.timeout:g} s (see `timeout`)"
            timed_out = isinstance(error, httpx2.TimeoutException)
            raise PassingFault(late if timed_out else "the connection broke") from error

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
        if seconds > _LONGEST_WAIT:
            raise CheckFailed(
                f"{self._endpoint.base_url} asks for a wait of {seconds / 60:.0f} minutes. "
                f"Run again then. {KEPT}"
            )
        self.retries.pause(seconds)


def _key_of(endpoint: Endpoint) -> str:
    if not endpoint.api_key_env:
        return ""
    key = os.environ.get(endpoint.api_key_env, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        raise InputError(f"Set {endpoint.api_key_env} to the key for {endpoint.base_url}.")
    return key


def _asked_wait(response: httpx2.Response) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(response.headers[header]) * unit)
    with suppress(KeyError, ValueError):
        return max(
            0, parsedate_to_datetime(response.headers["retry-after"]).timestamp() - time.time()
        )
    return None
