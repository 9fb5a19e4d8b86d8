"""Sends the requests of one run, and decides what a refusal or a bad reply means."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Event, Lock

from mavuno.errors import CheckFailed, InputError
from mavuno.io.llm.account import Account
from mavuno.io.llm.cache import CUT_SHORT, FILTERED, MALFORMED, TOO_LONG, LlmAnswer, LlmSpending
from mavuno.io.llm.endpoint import KEPT, Connection
from mavuno.io.llm.query import Job, LlmQuery
from mavuno.io.llm.replies import Reply
from mavuno.io.llm.requests import Request, Row
from mavuno.runtime.progress import track

_MOST_UNUSABLE = 8  # in a row, on one task
_MOST_AFTER_A_USABLE_ONE = 50  # hard rows come in runs, since they are asked again together
_LONGEST_SHOWN = 300
_HARMLESS = Row("", "Habari za asubuhi.")
_ADVICE = {
    CUT_SHORT: "It ran out of `max_tokens`, which reasoning counts towards: raise it.",
    FILTERED: "The provider's filter may object to the guidelines or examples, not to the texts.",
    TOO_LONG: "Lower `max_tokens` or `shots`, or give the server a longer context.",
    MALFORMED: "Try `shots`, `aliases` for what it writes, or a stronger model.",
}


@dataclass
class _Outcome:
    reply: Reply
    usable: list[LlmQuery] = field(default_factory=list)  # once for each answer
    abstained: LlmQuery | None = None
    again: list[Job] = field(default_factory=list)


class AnswerBuyer:
    def __init__(self, connection: Connection, account: Account) -> None:
        self._connection, self._account, self._endpoint = connection, account, account.endpoint
        self._most_rows = account.endpoint.rows_per_request
        self._unusable: Counter[LlmQuery] = Counter()
        self._working: set[LlmQuery] = set()  # the server has taken these prompts in this run
        self._promising, self._probing = Event(), Lock()

    def run(self, jobs: Sequence[Job]) -> bool:
        """Whether anything was answered."""
        total = sum(len(job.rows) * len(job.queries) for job in jobs)
        with ThreadPoolExecutor(self._endpoint.concurrency) as pool:
            try:
                settled = self._settled(pool, deque(jobs))
                return bool(sum(track(settled, f"Asking {self._endpoint.model}", total)))
            finally:  # requests in flight are paid for, so they finish and are kept
                self._connection.retries.stop.set()

    def _settled(self, pool: ThreadPoolExecutor, queue: deque[Job]) -> Iterator[bool]:
        """Yields once for each answer that is stored."""
        running: dict[Future[_Outcome | None], Job] = {}
        short_of_budget = False
        while queue or running:
            # Requests go alone until one is of use: a wrong key or prompt is then found only once.
            alone = not running and (short_of_budget or not self._promising.is_set())
            together = self._promising.is_set() and not short_of_budget
            while queue and len(running) < (self._endpoint.concurrency if together else alone):
                if len((job := queue.popleft()).rows) > self._most_rows:
                    queue.extendleft(reversed(job.halves()))
                else:
                    running[pool.submit(self._ask, job)] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if outcome := future.result():
                    self._weigh(job, outcome)
                    queue.extendleft(reversed(outcome.again))
                    yield from [True] * (len(outcome.usable) + bool(outcome.abstained))
                elif not alone:  # what other requests have reserved may yet come back
                    short_of_budget = True
                    queue.appendleft(job)
                elif len(smaller := job.halves()) > 1:
                    queue.extendleft(reversed(smaller))
                else:
                    return

    def _weigh(self, job: Job, outcome: _Outcome) -> None:
        """Send fewer rows to a model that cannot cope with many, and stop if none is of use."""
        refused = outcome.reply.fault in (FILTERED, TOO_LONG)
        if len(outcome.again) > len(outcome.usable) and not refused and len(job.rows) > 1:
            self._most_rows = min(self._most_rows, max(1, len(job.rows) // 2))
        for query in outcome.usable:
            self._unusable[query] = 0
            self._promising.set()
        if (failed := outcome.abstained) and not (refused and failed in self._working):
            self._unusable[failed] += 1
            most = _MOST_AFTER_A_USABLE_ONE if failed.has_votes else _MOST_UNUSABLE
            if self._unusable[failed] >= most:
                raise CheckFailed(
                    f"{self._endpoint.model} gave {most} unusable answers in a row on "
                    f"{failed.prompt.task.name}. The last was "
                    f"{outcome.reply.content[:_LONGEST_SHOWN]!r}. "
                    f"{_ADVICE[outcome.reply.fault or MALFORMED]} {KEPT}"
                )

    def _send(self, request: Request) -> Reply | None:
        # `max_tokens` is the room for one answer and any reasoning; further answers add theirs.
        more = request.output_tokens if request.answers > 1 else 0
        limit = self._endpoint.max_tokens + more
        return self._connection.complete(request.messages, request.schema, request.answers, limit)

    def _ask(self, job: Job) -> _Outcome | None:
        """None when the budget has no room for it."""
        request = job.request(self._endpoint)
        if (reply := self._send(request)) is None:
            return None
        if reply.body is None:
            return self._refused(job, reply)
        shown = [id for query in job.queries for id in query.example_ids]
        number = self._account.cache.keep_reply(reply.body, [*(row.id for row in job.rows), *shown])
        said, outcome, answers = request.read(reply.content), _Outcome(reply), []
        for index, query in enumerate(job.queries):
            for position, row in enumerate(job.rows):
                found = said.get((index, position))
                answer = LlmAnswer(row.id, row.digest, "", reply=number)
                if found and query.prompt.is_usable(found.answer):
                    answers.append((query, answer._replace(**found._asdict())))
                    outcome.usable.append(query)
                elif request.answers == 1:
                    answers.append((query, self._failed(answer, reply)))
                    outcome.abstained = query
                else:
                    outcome.again.append(Job((query,), [row]))
        self._store(answers)
        # What is asked again is charged then. A request always counts, so no fault is free.
        self._account.settle(LlmSpending(request.answers), LlmSpending(max(1, len(answers))))
        if reply.fault != FILTERED:
            self._working.update(job.queries)
        elif outcome.again:
            outcome.again = job.halves()
        return outcome

    def _refused(self, job: Job, reply: Reply) -> _Outcome | None:
        """Narrow a refusal down to one text, and blame it only if the prompt takes other texts."""
        if len(smaller := job.halves()) > 1:
            return _Outcome(reply, again=smaller)
        (query,), (row,) = job.queries, job.rows
        with self._probing:
            if query not in self._working:
                if (
                    control := self._send(Job((query,), [_HARMLESS]).request(self._endpoint))
                ) is None:
                    return None
                if control.body is None:
                    raise InputError(
                        f"{self._endpoint.model} refuses the prompt for {query.prompt.task.name}"
                        f", whatever the text ({control.complaint}). {_ADVICE[control.fault or '']}"
                    )
                self._working.add(query)
        self._store([(query, self._failed(LlmAnswer(row.id, row.digest, ""), reply))])
        return _Outcome(reply, abstained=query)

    def _failed(self, answer: LlmAnswer, reply: Reply) -> LlmAnswer:
        return answer._replace(fault=reply.fault or MALFORMED, max_tokens=self._endpoint.max_tokens)

    def _store(self, answers: list[tuple[LlmQuery, LlmAnswer]]) -> None:
        self._account.cache.store((query.key, answer) for query, answer in answers)
        for query, answer in answers:
            query.add(answer)
