"""Votes from an LLM: replayed from the vault, and bought only when they are not there."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING

import polars as pl

from mavuno.io.llm.cache import Cache, opened
from mavuno.io.llm.prompts import Prompt
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.progress import track
from mavuno.runtime.vault import Vault

if TYPE_CHECKING:
    from mavuno.io.llm.endpoint import Connection

# A new alias may yet make a short answer valid. A long one may repeat an example's text, which
# `forget` could not find.
_LONGEST_INVALID_ANSWER = 24


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


class LlmQuery:
    """One prompt to one model. Texts must be redacted ones.

    `examples_token` stands for the examples in the cache key, so that replacing a withdrawn
    example does not void every answer.
    """

    def __init__(
        self, endpoint: Endpoint, prompt: Prompt, cache: Cache, examples_token: str | None = None
    ) -> None:
        self.prompt, self._endpoint, self._cache = prompt, endpoint, cache
        sampling = [endpoint.model, endpoint.temperature, endpoint.top_p]
        self._key = hash_of([sampling, prompt.instructions, examples_token or prompt.examples])[:32]
        self.known = cache.answers(self._key, endpoint.max_tokens)

    def replay(self, texts: pl.Series) -> pl.DataFrame:
        """For each text, whether it was `answered`, and the `value`: null for an abstention."""
        answers = pl.Series([self.known.get(_digest(text)) for text in texts], dtype=pl.String)
        votes = {answer: self.prompt.vote(answer) for answer in answers.drop_nulls().unique()}
        values = answers.replace_strict(votes, default=None, return_dtype=pl.String)
        return pl.DataFrame({"answered": answers.is_not_null(), "value": values})

    def buy_one(self, connection: "Connection", id: str, text: str) -> bool:
        reply = connection.complete(self.prompt.messages(text), self.prompt.answer_schema)
        if reply is None:
            return False
        answer = self.prompt.answer_in(reply.content)
        valid = self.prompt.vote(answer) is not None
        if not valid and len(answer) > _LONGEST_INVALID_ANSWER:
            answer = ""
        cut_at = self._endpoint.max_tokens if reply.cut_short and not valid else None
        self._cache.store(self._key, _digest(text), id, answer, cut_at)
        self.known[_digest(text)] = answer
        return True


def buy(
    endpoint: Endpoint, cache: Cache, account: str, wanted: Iterable[tuple[LlmQuery, str, str]]
) -> None:
    """Ask each question about its record id and text, in order, while the budget lasts."""
    new: dict[tuple[LlmQuery, str], str] = {}
    for question, id, text in wanted:
        if _digest(text) not in question.known:
            new.setdefault((question, text), id)
    room = max(0, endpoint.budget - cache.spent(account)[0])
    jobs = [(question, id, text) for (question, text), id in islice(new.items(), room)]
    if not jobs:
        return
    from mavuno.io.llm.endpoint import Connection

    with (
        closing(Connection(endpoint, cache, account)) as connection,
        ThreadPoolExecutor(endpoint.concurrency) as pool,
    ):
        try:
            finished = _in_flight(pool, connection, jobs, endpoint.concurrency)
            for future in track(finished, f"Asking {endpoint.model}", total=len(jobs)):
                future.result()
        finally:
            connection.stop.set()  # requests in flight are paid for, so they finish and are kept


def _in_flight(
    pool: ThreadPoolExecutor,
    connection: "Connection",
    jobs: list[tuple[LlmQuery, str, str]],
    most: int,
) -> Iterator[Future[bool]]:
    running: set[Future[bool]] = set()
    for sent, (question, id, text) in enumerate(jobs):
        # The first request goes alone: it finds a wrong key or a refused parameter only once.
        if len(running) >= (most if sent > 1 else 1):
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from done
        running.add(pool.submit(question.buy_one, connection, id, text))
    yield from running


def ask(
    endpoint: Endpoint,
    prompt: Prompt,
    rows: pl.DataFrame,
    vault: Vault,
    account: str,
    may_spend: bool,
) -> pl.DataFrame:
    """`answered` and `value` for each row's `id` and `clean_text`. `account` names a budget."""
    with opened(vault, create=may_spend) as cache:
        question = LlmQuery(endpoint, prompt, cache)
        if may_spend:
            pairs = rows.select("id", "clean_text").iter_rows()
            buy(endpoint, cache, account, ((question, id, text) for id, text in pairs))
        return question.replay(rows["clean_text"])
