"""Votes from an LLM: replayed from the vault, and bought only when they are not there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import polars as pl

from mavuno.io.llm.account import BYTES_PER_TOKEN, Account
from mavuno.io.llm.cache import opened
from mavuno.io.llm.prompts import MOST_CHARACTERS, Prompt
from mavuno.io.llm.query import Job, LlmQuery
from mavuno.io.llm.replies import read_completion
from mavuno.io.llm.requests import Messages, Row, size_of
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.progress import say
from mavuno.runtime.vault import Vault

Wanted = Iterable[tuple[LlmQuery, Row]]

_USUAL_SHARE_OF_OUTPUT = 0.6  # of the generous guess that limits a reply


def plan(endpoint: Endpoint, wanted: Wanted, most: int | None = None) -> list[Job]:
    """Requests for the first answers that the vault lacks. Equal texts are asked about once."""
    new: dict[tuple[LlmQuery, bytes], Row] = {}
    for query, row in wanted:
        if query.find(row) is None:
            new.setdefault((query, row.digest), row)
    queries: dict[Row, list[LlmQuery]] = {}
    for (query, _), row in islice(new.items(), most):
        queries.setdefault(row, []).append(query)
    return list(_packed(queries, endpoint.rows_per_request))


def _packed(queries: dict[Row, list[LlmQuery]], most_rows: int) -> Iterator[Job]:
    """No request holds more text than one long row would, so it fits wherever that does."""
    filling: dict[tuple[LlmQuery, ...], list[Row]] = {}
    lengths: Counter[tuple[LlmQuery, ...]] = Counter()
    for row, own in queries.items():
        key = tuple(sorted(own, key=lambda query: query.prompt.task.name))
        rows = filling.setdefault(key, [])
        if rows and (len(rows) == most_rows or lengths[key] + len(row.text) > MOST_CHARACTERS):
            yield Job(key, rows)
            filling[key], lengths[key] = [], 0
        filling[key].append(row)
        lengths[key] += len(row.text)
    yield from (Job(key, rows) for key, rows in filling.items())


def estimate(account: Account, jobs: Sequence[Job], scale: float = 1) -> str:
    """What the jobs, or so many times as many, would take."""
    sizes = [
        (
            size_of(request.messages, request.schema) / BYTES_PER_TOKEN,
            request.output_tokens * _USUAL_SHARE_OF_OUTPUT,
        )
        for request in (job.request(account.endpoint) for job in jobs)
    ]
    read, written = (round(scale * sum(size[part] for size in sizes)) for part in (0, 1))
    cost = f", costing {account.price_of(read, written):.3g}" if account.endpoint.price else ""
    return (
        f"about {round(scale * len(jobs)):,} requests, {read:,} input tokens and {written:,} "
        f"output tokens{cost}, not counting any reasoning"
    )


def buy(account: Account, wanted: Wanted) -> bool:
    """Ask in order while the budget lasts. Returns whether any request was answered."""
    if account.exhausted() or not (jobs := plan(account.endpoint, wanted, account.answers_left)):
        return False
    from mavuno.io.llm.buying import AnswerBuyer
    from mavuno.io.llm.endpoint import Connection

    count = sum(len(job.rows) * len(job.queries) for job in jobs)
    with closing(Connection(account)) as connection:
        say(f"Asking {account.endpoint.model} for {count:,} answers: {estimate(account, jobs)}.")
        for query in {query for job in jobs for query in job.queries}:
            query.describe()
        return AnswerBuyer(connection, account).run(jobs)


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
        query = LlmQuery(endpoint, prompt, cache)
        listed = [Row(*row) for row in rows.select("id", "clean_text").iter_rows()]
        if may_spend:
            buy(Account(account, endpoint, cache), ((query, row) for row in listed))
        return query.replay(listed)


def consult(
    account: Account, messages: Messages, schema: dict[str, Any], ids: Iterable[str]
) -> str:
    """One reply that is no vote, bought once; empty if none could be had. It quotes the `ids`."""
    from mavuno.io.llm.endpoint import Connection

    endpoint = account.endpoint
    key = hash_of([endpoint.model, endpoint.max_tokens, endpoint.parameters, messages])
    reply = read_completion(account.cache.reply(request=key) or b"")
    if reply is None and not account.exhausted():
        with closing(Connection(account)) as connection:
            reply = connection.complete(messages, schema, 1, endpoint.max_tokens)
        if reply and reply.body:
            account.cache.keep_reply(reply.body, ids, key)
    return reply.content if reply else ""
