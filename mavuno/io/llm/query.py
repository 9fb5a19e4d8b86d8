"""The stored answers of one model to one prompt, and a job of asking for more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from mavuno.io.llm.cache import CUT_SHORT, MALFORMED, TOO_LONG, UNKNOWN_RECORD, Cache, LlmAnswer
from mavuno.io.llm.prompts import Prompt
from mavuno.io.llm.replies import read_completion
from mavuno.io.llm.requests import Request, Row
from mavuno.recipe.llm import Endpoint
from mavuno.runtime.fingerprints import hash_of
from mavuno.text.cells import folded


class LlmQuery:
    """Texts must be redacted ones.

    `examples_token` stands for the examples in the cache key, so that replacing a withdrawn
    example does not void every answer.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        prompt: Prompt,
        cache: Cache,
        examples_token: str | None = None,
        example_ids: Sequence[str] = (),
    ) -> None:
        self.prompt, self._endpoint, self._cache = prompt, endpoint, cache
        self.example_ids = example_ids or ([UNKNOWN_RECORD] if prompt.examples else [])
        sampling: list[object] = [endpoint.model, endpoint.temperature, endpoint.top_p]
        sampling += sorted(endpoint.parameters.items())
        examples, task = examples_token or prompt.examples, prompt.task
        self.key = hash_of([sampling, prompt.instructions, examples])[:32]
        self._family = hash_of([sampling, task.name, task.type, task.guidelines, examples])
        self._by_id: dict[str, LlmAnswer] = {}
        self._by_text: dict[bytes, LlmAnswer] = {}
        for key in self._relabelled():
            self._learn(cache.answers(key))
        if own := cache.answers(self.key):
            self._learn(own)
            self.describe()

    @property
    def has_answers(self) -> bool:
        return bool(self._by_id)

    @property
    def has_votes(self) -> bool:
        # A copy, since other threads add answers meanwhile.
        return any(each.answer and not each.fault for each in list(self._by_id.values()))

    def describe(self) -> None:
        """Note the prompt's codebook, so that its answers outlast a renaming of labels."""
        task = self.prompt.task
        meanings = {label: task.meanings.get(label, "") for label in task.labels}
        self._cache.describe_prompt(self.key, self._family, meanings)

    def _relabelled(self) -> Iterator[str]:
        """Earlier prompts whose labels have since only been renamed or merged."""
        task, spellings = self.prompt.task, self.prompt.task.spellings()
        for key, meanings in self._cache.prompts_of(self._family):
            now = {label: spellings.get(folded(label)) for label in meanings}
            changed = {new for old, new in now.items() if new != old}
            same = all(
                meanings[old] == task.meanings.get(old, "")
                for old in now
                if now[old] not in changed
            )
            if changed and same and set(now.values()) == set(task.labels):
                yield key

    def _learn(self, answers: Sequence[LlmAnswer]) -> None:
        limit = self._endpoint.max_tokens
        for answer in answers:
            if answer.fault in (CUT_SHORT, MALFORMED):
                answer = self._parsed_again(answer)
            then = answer.max_tokens or limit
            worth_asking = {CUT_SHORT: limit > then, TOO_LONG: limit != then}
            if not worth_asking.get(answer.fault or ""):
                self._by_id[answer.id] = self._by_text[answer.text_digest] = answer

    def _parsed_again(self, answer: LlmAnswer) -> LlmAnswer:
        """A new alias, or a better reader, may make sense of a reply that was of no use."""
        if not (reply := read_completion(self._cache.reply(answer.reply) or b"")):
            return answer
        request = Request([self.prompt], [Row(answer.id, "")], self._endpoint.rationale)
        said = request.read(reply.content)[0, 0]
        usable = self.prompt.is_usable(said.answer)
        return answer._replace(fault=None, **said._asdict()) if usable else answer

    def add(self, answer: LlmAnswer) -> None:
        self._by_id[answer.id] = self._by_text[answer.text_digest] = answer

    def find(self, row: Row) -> LlmAnswer | None:
        """The answer about this text or else, as after a change in redaction, about this record."""
        digest, own = row.digest, self._by_id.get(row.id)
        if own and own.text_digest == digest:
            return own
        found = self._by_text.get(digest) or own
        return found or (self._by_text.get(Row("", row.text).digest) if row.question else None)

    def replay(self, rows: Sequence[Row]) -> pl.DataFrame:
        """For each row: `answered`, then the `value` and its `note`, or an abstention's `fault`."""
        found = [self.find(row) for row in rows]
        # A copy of an answered text keeps the answer under its own id too.
        copies = [
            answer._replace(id=row.id, text_digest=row.digest)
            for row, answer in zip(rows, found, strict=True)
            if answer and row.id not in self._by_id
        ]
        self._cache.store((self.key, copy) for copy in copies)
        self._by_id |= {copy.id: copy for copy in copies}
        said = pl.DataFrame(
            [(a.answer, a.fault, a.rationale) if a else (None, None, None) for a in found],
            dict.fromkeys(["answer", "fault", "note"], pl.String),
            orient="row",
        )
        votes = {
            answer: self.prompt.vote(answer) for answer in said["answer"].drop_nulls().unique()
        }
        value = pl.col("answer").replace_strict(votes, default=None, return_dtype=pl.String)
        answered = pl.col("answer").is_not_null()
        fault = pl.when(answered & value.is_null()).then(pl.col("fault").fill_null(MALFORMED))
        return said.select("note", answered=answered, value=value, fault=fault)


@dataclass(frozen=True)
class Job:
    """The rows of one request, each to be answered on all its queries."""

    queries: tuple[LlmQuery, ...]
    rows: Sequence[Row]

    def request(self, endpoint: Endpoint) -> Request:
        return Request([query.prompt for query in self.queries], self.rows, endpoint.rationale)

    def halves(self) -> list["Job"]:
        if middle := len(self.rows) // 2:
            return [Job(self.queries, self.rows[:middle]), Job(self.queries, self.rows[middle:])]
        return [Job((query,), self.rows) for query in self.queries]
