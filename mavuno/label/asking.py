"""Which rows each LLM is asked about, and in what order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from mavuno.io.llm.account import Account
from mavuno.io.llm.cache import CUT_SHORT, FILTERED, MALFORMED, TOO_LONG, Cache
from mavuno.io.llm.client import buy, estimate, plan
from mavuno.io.llm.prompts import Prompt
from mavuno.io.llm.query import LlmQuery
from mavuno.io.llm.requests import Row, size_of
from mavuno.label.context import question_wording
from mavuno.label.corpus import Corpus
from mavuno.label.examples import choose_examples
from mavuno.label.groups import shuffled
from mavuno.label.summary import LlmUse
from mavuno.recipe.label import Labeller
from mavuno.recipe.llm import NO_LIMIT
from mavuno.runtime import tables
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.listings import write_listing
from mavuno.runtime.stage import Context
from mavuno.runtime.summary import Finding
from mavuno.tasks import Task

Queries = Mapping[str, LlmQuery]  # by task

_NEW_ROWS_PER_CHECKED_ROW = 2  # so that even a small budget both labels and measures
_MOST_IN_A_ROUND = 200_000  # answers whose texts are held at once
_ESTIMATED_FROM = 2000
_MOST_IDS_NAMED = 5
_ANSWERS = dict.fromkeys(["id", "task", "value", "note", "fault"], pl.String)
_ABSTENTIONS = {
    FILTERED: "the provider's filter refused the text",
    TOO_LONG: "the text is too long for the model (any other `max_tokens` asks again)",
    CUT_SHORT: "the reply was cut short (a higher `max_tokens` asks again)",
    MALFORMED: "the reply names no valid label",
}


@dataclass(frozen=True)
class Asked:
    votes: pl.DataFrame  # a null value is an abstention
    use: LlmUse
    findings: list[Finding]
    can_buy_more: bool


@dataclass(frozen=True)
class Asker:
    context: Context
    corpus: Corpus
    rows: pl.DataFrame  # with group splits and claims
    labels: pl.DataFrame  # merged before any endpoint voted
    scopes: Mapping[str, pl.Expr]
    tasks: Mapping[str, Task]
    cache: Cache

    def ask(self, llm: Labeller) -> Asked:
        surveyed = set(self.labels.filter(pl.col("origin") == "survey")["task"])
        names = llm.tasks or [name for name in self.tasks if name not in surveyed]
        queries = {name: query for name in names if (query := self._query(llm, self.tasks[name]))}
        account = Account(llm.account, llm, self.cache)
        wanted = self._wanted(llm, list(queries))
        while True:
            answers = self._replay(queries)
            missing = wanted.join(answers, ["id", "task"], "anti").sort("turn", "order", "task")
            # Equal texts share one answer, so a round may leave some of the budget for another.
            turn = missing.head(min(account.answers_left, _MOST_IN_A_ROUND))
            if not (self.context.may_spend and buy(account, self._questions(turn, queries))):
                break
        findings = [_too_few_examples(llm, name) for name in names if name not in queries]
        findings += self._about_abstentions(llm, answers)
        shortfall, can_buy_more = self._about_missing(llm, account, missing, queries)
        votes = answers.drop("fault").with_columns(
            annotator=pl.lit(llm.annotator), kind=pl.lit("llm")
        )
        use = _use(llm, account, answers, missing.height)
        return Asked(votes, use, findings + _about_dropped(use) + shortfall, can_buy_more)

    def _trusted(self, task: str) -> pl.DataFrame:
        return self.labels.filter(pl.col("task") == task, pl.col("origin") != "llm")

    def _wanted(self, llm: Labeller, tasks: list[str]) -> pl.DataFrame:
        """Training rows that nobody labelled, and some labelled rows to measure the LLM on."""
        seed = self.context.recipe.label.seed
        rows = self.rows.with_columns(shuffled(self.rows["hash"], seed, "llm"))
        wanted = [rows.clear().select("id", "order", task=pl.lit(""), turn=pl.lit(0, pl.UInt32))]
        for task in tasks:
            trusted = self._trusted(task)
            own = rows.filter(self.scopes[task]).select("id", "order", "group_split").sort("order")
            new = own.clear() if llm.trial else own.filter(group_split="train")
            new = new.join(trusted, "id", "anti", maintain_order="left")
            shown = [id for id, _ in self.cache.pins(_set_name(task, llm))[1]]
            checked = own.join(trusted, "id", "semi", maintain_order="left")
            checked = checked.filter(~pl.col("id").is_in(shown)).head(llm.check_rows)
            for part, step in ((new, 1), (checked, _NEW_ROWS_PER_CHECKED_ROW)):
                turn = pl.int_range(pl.len(), dtype=pl.UInt32) * step
                wanted.append(part.select("id", "order", task=pl.lit(task), turn=turn))
        return pl.concat(wanted)

    def _as_rows(self, records: pl.DataFrame) -> list[Row]:
        shown = records.select("id", "clean_text", question_wording(self.context.recipe))
        return [Row(*row) for row in shown.iter_rows()]

    def _questions(self, wanted: pl.DataFrame, queries: Queries) -> Iterator[tuple[LlmQuery, Row]]:
        rows = {
            row.id: row for row in self._as_rows(self.corpus.details(wanted["id"], "clean_text"))
        }
        return ((queries[task], rows[id]) for id, task in wanted.select("id", "task").iter_rows())

    def _replay(self, queries: Queries) -> pl.DataFrame:
        """Every stored answer about a record of the corpus, wanted now or not."""
        found = [pl.DataFrame(schema=_ANSWERS)]
        answered = {task: query for task, query in queries.items() if query.has_answers}
        for shard in tables.shards(self.corpus.folder) if answered else []:
            records = tables.read_shard(shard, ["id", "source", "question", "clean_text"])
            for task, query in answered.items():
                own = records.filter(self.scopes[task])
                replayed = own.with_columns(query.replay(self._as_rows(own))).filter("answered")
                found.append(replayed.with_columns(task=pl.lit(task)).select(*_ANSWERS))
        return pl.concat(found)

    def _query(self, llm: Labeller, task: Task) -> LlmQuery | None:
        """None while there are too few examples to pin."""
        task.require_choices()
        task = task.settled(task.name, guidelines=llm.guidelines.get(task.name, task.guidelines))
        if not llm.shots:
            return LlmQuery(llm, Prompt(task), self.cache)
        name, seed = _set_name(task.name, llm), self.context.recipe.label.seed
        token, pinned = self.cache.pins(name)
        training = self.rows.filter(group_split="train").select("id", "hash")
        # A row that is uncoded for a label would teach the LLM to leave that label out.
        labels = self._trusted(task.name).filter(pl.col("codebook").is_null()).join(training, "id")
        examples = choose_examples(labels, task, pinned, llm.shots, self.corpus, seed)
        if token is None and len(examples) < llm.shots:
            return None
        token = token or hash_of(examples)
        if self.context.may_spend and examples != pinned:
            self.cache.pin(name, token, examples)
        ids = pl.Series([id for id, _ in examples], dtype=pl.String)
        texts = dict(self.corpus.details(ids, "clean_text").select("id", "clean_text").iter_rows())
        prompt = Prompt(task, [(texts[id], value) for id, value in examples])
        return LlmQuery(llm, prompt, self.cache, token, ids.to_list())

    def _about_abstentions(self, llm: Labeller, answers: pl.DataFrame) -> list[Finding]:
        failed = answers.drop_nulls("fault").select("id", "task", reason="fault").sort(pl.all())
        if failed.is_empty():
            return []
        causes = [
            f"{own.height:,} because {meaning} (ids {', '.join(own['id'].head(_MOST_IDS_NAMED))})"
            for fault, meaning in _ABSTENTIONS.items()
            if (own := failed.filter(reason=fault)).height
        ]
        message = (
            f"{failed.height:,} of {llm.annotator}'s {answers.height:,} answers are abstentions: "
            f"{'; '.join(causes)}."
        )
        name = f"abstentions-{self.context.recipe.label.llms.index(llm) + 1}"
        listing = write_listing(failed, self.context.out, name)
        return [Finding(level="warn", message=message, listing=listing)]

    def _about_missing(
        self, llm: Labeller, account: Account, missing: pl.DataFrame, queries: Queries
    ) -> tuple[list[Finding], bool]:
        """What is still to be bought, and whether the budget has room for any of it."""
        sample = missing.head(_ESTIMATED_FROM)
        if not (jobs := plan(llm, self._questions(sample, queries))):
            return [], False
        smallest = jobs[0]
        while len(halves := smallest.halves()) > 1:
            smallest = halves[0]
        request = smallest.request(llm)
        exhausted = account.exhausted(size_of(request.messages, request.schema))
        advice = "Run `mavuno label RECIPE` to ask for them; no other command spends on labels."
        message = (
            f"{llm.annotator} has yet to give {missing.height:,} answers: "
            f"{estimate(account, jobs, missing.height / sample.height)}. {exhausted or advice}"
        )
        return [Finding(level="warn", message=message)], not exhausted


def _set_name(task: str, llm: Labeller) -> str:
    return f"{task} {llm.shots}"


def _use(llm: Labeller, account: Account, answers: pl.DataFrame, missing: int) -> LlmUse:
    spent = account.spent
    return LlmUse(
        name=llm.annotator,
        model=llm.model,
        shots=llm.shots,
        trial=llm.trial,
        answers=answers.height,
        abstentions=dict(answers["fault"].drop_nulls().value_counts().sort("fault").iter_rows()),
        missing=missing,
        requests=spent.requests,
        budget_used=spent.answers,
        budget=None if llm.budget == NO_LIMIT else llm.budget,
        tokens=spent.tokens,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        cost=account.cost,
        dropped=account.cache.dropped(account.name),
    )


def _too_few_examples(llm: Labeller, task: str) -> Finding:
    message = (
        f"{llm.annotator} was not asked about {task}: `shots: {llm.shots}` needs that many "
        "training rows labelled by people. Label a batch first, or lower `shots`."
    )
    return Finding(level="warn", message=message)


def _about_dropped(use: LlmUse) -> list[Finding]:
    message = f"{use.name} was asked without {', '.join(use.dropped)}, which its server refused."
    return [Finding(level="warn", message=message)] if use.dropped else []
