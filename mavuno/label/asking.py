"""Which rows each LLM is asked about, in what order, and with which examples."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from mavuno.io.llm.cache import Cache
from mavuno.io.llm.client import LlmQuery, buy
from mavuno.io.llm.prompts import Prompt
from mavuno.label.corpus import Corpus
from mavuno.label.groups import shuffled
from mavuno.label.summary import LlmUse
from mavuno.recipe.label import Labeller
from mavuno.runtime import tables
from mavuno.runtime.fingerprints import hash_of
from mavuno.runtime.summary import Finding
from mavuno.tasks import Task
from mavuno.votes.merge import TIE

_NEW_ROWS_PER_CHECKED_ROW = 2  # so that even a small budget both labels and measures
_EXAMPLE_LENGTH = 600  # longer texts are the last choice: every request pays for them
_EXAMPLE_CANDIDATES = 20  # of each class, for each example wanted


@dataclass(frozen=True)
class Asked:
    votes: pl.DataFrame  # a null value is an abstention
    use: LlmUse
    findings: list[Finding]

    @property
    def can_buy_more(self) -> bool:
        return self.use.missing > 0 and self.use.requests < self.use.budget


@dataclass(frozen=True)
class Asker:
    corpus: Corpus
    rows: pl.DataFrame  # with group splits and claims
    labels: pl.DataFrame  # merged before any endpoint voted
    scopes: Mapping[str, pl.Expr]
    tasks: Mapping[str, Task]
    cache: Cache
    seed: int
    may_spend: bool

    def ask(self, llm: Labeller) -> Asked:
        surveyed = set(self.labels.filter(pl.col("origin") == "survey")["task"])
        questions, findings = {}, []
        for task in llm.tasks or [name for name in self.tasks if name not in surveyed]:
            if question := self._question(llm, self.tasks[task]):
                questions[task] = question
            else:
                message = (
                    f"{llm.annotator} was not asked about {task}: `shots: {llm.shots}` needs that "
                    "many training rows labelled by people. Label a batch first, or lower `shots`."
                )
                findings.append(Finding(level="warn", message=message))
        account = f"label {llm.annotator}"
        wanted = self._wanted(llm, list(questions))
        answers = self._replay(questions)
        missing = wanted.join(answers, on=["id", "task"], how="anti")
        room = llm.budget - self.cache.spent(account)[0]
        # Equal texts share one request, so a round may leave some of the budget for another.
        while self.may_spend and missing.height and room > 0:
            turn = missing.sort("turn", "order", "task").head(room)
            texts = self.corpus.details(turn["id"], "clean_text").select("id", "clean_text")
            jobs = turn.join(texts, on="id", maintain_order="left").select(
                "task", "id", "clean_text"
            )
            buy(llm, self.cache, account, ((questions[t], i, x) for t, i, x in jobs.iter_rows()))
            answers = self._replay(questions)
            missing = wanted.join(answers, on=["id", "task"], how="anti")
            room = llm.budget - self.cache.spent(account)[0]
        requests, tokens = self.cache.spent(account)
        use = LlmUse(
            name=llm.annotator,
            model=llm.model,
            shots=llm.shots,
            answers=answers.height,
            missing=missing.height,
            requests=requests,
            budget=llm.budget,
            tokens=tokens,
        )
        votes = answers.select(
            "id", "task", annotator=pl.lit(llm.annotator), kind=pl.lit("llm"), value="value"
        )
        return Asked(votes, use, findings + _missing(use))

    def _trusted(self, task: str) -> pl.DataFrame:
        return self.labels.filter(pl.col("task") == task, pl.col("origin") != "llm")

    def _wanted(self, llm: Labeller, tasks: list[str]) -> pl.DataFrame:
        """Training rows that nobody labelled, and some labelled rows to measure the LLM on."""
        rows = self.rows.with_columns(shuffled(self.rows["hash"], self.seed, "llm"))
        wanted = [rows.clear().select("id", "order", task=pl.lit(""), turn=pl.lit(0, pl.UInt32))]
        for task in tasks:
            trusted = self._trusted(task)
            own = rows.filter(self.scopes[task]).select("id", "order", "group_split").sort("order")
            new = own.filter(pl.col("group_split") == "train").join(
                trusted, "id", "anti", maintain_order="left"
            )
            shown = [id for id, _ in self.cache.pins(_set_name(task, llm))[1]]
            checked = own.join(trusted, "id", "semi", maintain_order="left")
            checked = checked.filter(~pl.col("id").is_in(shown)).head(llm.check_rows)
            for part, step in ((new, 1), (checked, _NEW_ROWS_PER_CHECKED_ROW)):
                turn = pl.int_range(pl.len(), dtype=pl.UInt32) * step
                wanted.append(part.select("id", "order", task=pl.lit(task), turn=turn))
        return pl.concat(wanted)

    def _replay(self, questions: Mapping[str, LlmQuery]) -> pl.DataFrame:
        """Every stored answer about a text of the corpus, wanted now or not."""
        found = [pl.DataFrame(schema=dict.fromkeys(["id", "task", "value"], pl.String))]
        answered = {task: question for task, question in questions.items() if question.known}
        for shard in tables.shards(self.corpus.folder) if answered else []:
            records = tables.read_shard(shard, ["id", "source", "question", "clean_text"])
            for task, question in answered.items():
                own = records.filter(self.scopes[task])
                replayed = own.with_columns(question.replay(own["clean_text"])).filter("answered")
                found.append(replayed.select("id", task=pl.lit(task), value="value"))
        return pl.concat(found)

    def _question(self, llm: Labeller, task: Task) -> LlmQuery | None:
        """None while there are too few examples to pin."""
        task.require_choices()
        if not llm.shots:
            return LlmQuery(llm, Prompt(task), self.cache)
        name = _set_name(task.name, llm)
        token, pinned = self.cache.pins(name)
        examples = self._examples(task, pinned, llm.shots)
        if token is None and len(examples) < llm.shots:
            return None
        token = token or hash_of(examples)
        if self.may_spend and examples != pinned:
            self.cache.pin(name, token, examples)
        ids = pl.Series([id for id, _ in examples], dtype=pl.String)
        texts = dict(self.corpus.details(ids, "clean_text").select("id", "clean_text").iter_rows())
        prompt = Prompt(task, [(texts[id], value) for id, value in examples])
        return LlmQuery(llm, prompt, self.cache, token)

    def _examples(
        self, task: Task, pinned: list[tuple[str, str]], shots: int
    ) -> list[tuple[str, str]]:
        """The pinned examples that are still training rows, then new ones of each class in turn."""
        training = self.rows.filter(pl.col("group_split") == "train").select("id", "hash")
        labels = self._trusted(task.name).join(training, on="id")
        labelled, prompt = set(labels["id"]), Prompt(task)
        kept = [
            (id, value) for id, value in pinned if id in labelled and prompt.vote(value) == value
        ]
        if len(kept) == shots:
            return kept
        new = labels.filter(pl.col("method") != TIE, ~pl.col("id").is_in([id for id, _ in kept]))
        new = new.with_columns(shuffled(new["hash"], self.seed, "examples"))
        if task.type == "continuous":
            kind = (pl.col("value").cast(pl.Float64).rank("min") - 1) * shots // pl.len()
        else:
            kind = pl.col("value")
        turn = pl.int_range(pl.len()).over("kind")
        new = new.with_columns(kind=kind).sort("order").filter(turn < _EXAMPLE_CANDIDATES * shots)
        long = pl.col("clean_text").str.len_chars() > _EXAMPLE_LENGTH
        new = new.join(self.corpus.details(new["id"], "clean_text").select("id", long=long), "id")
        disputed = ~pl.col("method").is_in(["unanimous", "single vote", "mean"])
        new = new.sort("long", disputed, "order").sort(turn, "order")
        return kept + new.select("id", "value").head(shots - len(kept)).rows()


def _set_name(task: str, llm: Labeller) -> str:
    return f"{task} {llm.shots}"


def _missing(use: LlmUse) -> list[Finding]:
    if not use.missing:
        return []
    advice = (
        "Run `mavuno label` to ask for them; no other command spends on labels."
        if use.requests < use.budget
        else f"Its budget of {use.budget:,} requests is spent; raise `budget` to go on."
    )
    message = f"{use.name} has yet to give {use.missing:,} answers. {advice}"
    return [Finding(level="warn", message=message)]
