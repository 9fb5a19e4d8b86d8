"""A maintainer who edits a dataset at random, and knows the truth about every row of it.

Collect, rulings, forget, splits and the ledger are the real ones. Cleaning and the release's files
are left out, which makes a run cheap.
"""

import csv
import random
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import polars as pl

from mavuno.collect import stage as collect
from mavuno.curate.rulings import load_overrides
from mavuno.errors import CheckFailed
from mavuno.label import stage as label
from mavuno.recipe import parse_recipe
from mavuno.release.forget import forget
from mavuno.release.subjects import Withdrawal
from mavuno.runtime import schemas, tables
from mavuno.runtime.executor import Executor
from mavuno.runtime.stage import Context
from mavuno.runtime.workspace import Workspace
from mavuno.text.duplicates import signatures

SYLLABLES = [
    c + v for c in ("b", "ch", "d", "k", "l", "m", "n", "ng", "p", "s", "t", "w") for v in "aeiou"
]
ACTS = (
    *("append", "append", "copy", "retweet", "delete", "delete", "renumber", "reorder", "resave"),
    *("typo", "typo", "rename", "move", "move_project", "change_handle"),
    *("rule", "annotate", "forget_post", "forget_person", "release"),
)


@dataclass(eq=False)
class Row:
    words: int  # shared by the copies of one text, through any typo
    text: str
    writer: int
    file: int
    number: str = ""
    retweeter: int | None = None
    id: str | None = None  # as last collected
    may_edit: bool = False  # one typo a run
    is_gone: bool = False


class Maintainer:
    def __init__(self, root, seed):
        self.root, self.chance = root, random.Random(seed)
        self.kind = self.chance.choice(["numbered", "numbered", "bare", "x", "survey", "survey"])
        self.has_writers = self.kind == "survey" or self.chance.random() < 0.7
        self.names, self.sources = ["jan", "feb"], [0, 1]
        self.rows, self.made, self.acts, self.counts = [], 0, [], Counter()
        self.handles, self.ruined, self.copied = {}, set(), set()
        self.gone_words, self.gone_writers, self.dropped = set(), set(), set()
        self.voted, self.named, self.splits, self.folds = {}, {}, {}, {}
        self.first_handles = {}
        root.mkdir()
        for _ in range(10):
            self.append()

    def play(self, steps):
        self.release()
        for _ in range(steps):
            self.acts.append(self.chance.choice(ACTS))
            getattr(self, self.acts[-1])()
        self.release()

    def _add(self, row):
        if self.kind == "x":
            row.number = str(1760000000052899841 + 4096 * 7919 * (self.made + 1))
        else:
            taken = [int(other.number) for other in self.rows if other.file == row.file]
            row.number = f"{max(taken, default=0) + 1:04d}"
        self.made += 1
        self.rows.append(row)

    def append(self):
        pick = self.chance
        words = ("".join(pick.choices(SYLLABLES, k=pick.randint(2, 4))) for _ in range(10))
        text = " ".join(words) + pick.choice(["", "", " 😀", " café’s"])
        writer = 100 + self.made if self.kind == "survey" else pick.randrange(8)
        self._add(Row(self.made, text, writer, self.made % 2))

    def _own(self):
        row = self.chance.choice([row for row in self.rows if row.retweeter is None] or self.rows)
        self.copied.add(row.words)
        return row

    def copy(self):
        if self.kind != "survey":
            row = replace(self._own(), id=None, may_edit=False, file=self.chance.randrange(2))
            self._add(row)

    def retweet(self):
        if self.kind != "survey" and self.has_writers:
            self._add(replace(self._own(), id=None, may_edit=False, retweeter=50 + self.made))

    def delete(self):
        row = self.chance.choice([row for row in self.rows if row.is_gone] or self.rows)
        if sum(other.file == row.file for other in self.rows) > 3:
            self.rows.remove(row)

    def renumber(self):
        for file in () if self.kind == "x" else self.sources:
            for number, row in enumerate((r for r in self.rows if r.file == file), start=1):
                row.number = f"{number:04d}"

    def reorder(self):
        self.chance.shuffle(self.rows)
        self.chance.shuffle(self.sources)

    def resave(self):
        """A spreadsheet drops zeros, rounds long ids, and loses what its code page lacks."""
        for row in self.rows:
            row.number = row.number.lstrip("0")
            row.text = row.text.replace("😀", "??").replace("é’", "Ã©â€™")
            if row.id or row.is_gone:
                self.ruined.add(row)

    def typo(self):
        for row in self.chance.sample(self.rows, 3):
            if row.may_edit:
                at = self.chance.randrange(40)
                row.text, row.may_edit = row.text[:at] + "z" + row.text[at + 1 :], False

    def rename(self):
        self.names[self.chance.randrange(2)] = f"final{len(self.acts)}"

    def move(self):
        row = self.chance.choice(self.rows)
        if sum(other.file == row.file for other in self.rows) > 3:
            self.rows.remove(row)
            number, row.file = row.number, 1 - row.file
            self._add(row)
            row.number = number if self.kind == "x" else row.number

    def move_project(self):
        self.root = self.root.rename(self.root.with_name(self.root.name + "+"))

    def change_handle(self):
        self.handles[self.chance.randrange(8)] = f"Mpya_{len(self.acts)}"

    def _collected(self):
        self.check()
        return self.chance.choice([row for row in self.rows if row.id] or [None])

    def rule(self):
        if row := self._collected():
            self.dropped.add(row.words)
            self._append_line("overrides.csv", "id,action", f"{row.id},drop")

    def annotate(self):
        if (row := self._collected()) and row.id not in self.voted:
            self.voted[row.id] = row.words
            self._append_line("votes.csv", "id,annotator,mood", f"{row.id},amina,a")

    def _forget(self, **named):
        context = self._context("collect")
        forget(context.recipe, context.workspace, Withdrawal(**named), dry_run=False)

    def forget_post(self):
        if (row := self._collected()) and self.kind != "survey":
            released = self.workspace.vault.pseudonyms("release", pl.Series([row.id])).item()
            self._forget(posts=[released])
            self.gone_words.add(row.words)

    def forget_person(self):
        if (row := self._collected()) and self.has_writers:
            if self.kind == "survey":
                self._forget(respondents=[f"{self.names[row.file]}/{row.number}"])
            else:
                self._forget(authors=[f"@{self._handle(row.writer).upper()}"])
            self.gone_writers.add(row.writer)

    def _append_line(self, name, header, line):
        file = self.root / name
        file.write_text((file.read_text() if file.exists() else header + "\n") + line + "\n")

    def _handle(self, writer):
        return self.handles.get(writer, f"mtu_{writer}")

    def _linked_handle(self, writer):
        """A retweet goes on naming the handle that its writer had when they were first seen."""
        return self.first_handles.setdefault(writer, self._handle(writer))

    def _cells(self, row):
        cells = {"text": row.text, "label": "ab"[row.words % 2]}
        if self.kind == "survey":
            return {"respondent_id": row.number, **cells}
        if self.kind == "x":
            cells["tweet_id"] = "1.76E+18" if row in self.ruined else row.number
        elif self.kind == "numbered":
            cells["id"] = row.number
        if self.has_writers:
            poster = row.writer if row.retweeter is None else row.retweeter
            self._linked_handle(poster)
            cells |= {"username": self._handle(poster), "user_id": 90000 + poster}
        if row.retweeter is not None:
            cells["text"] = f"RT @{self._linked_handle(row.writer)} : {row.text}"
        return cells

    @property
    def workspace(self):
        return Workspace(self.root, "demo")

    def _context(self, stage):
        survey = {"survey": {"questions": {"why": "text"}, "consent": "elsewhere"}}
        content = {"name": "demo", "version": "1.0.0", "license": "mit"}
        content["sources"] = [
            {"path": f"{self.names[file]}.csv", **(survey if self.kind == "survey" else {})}
            for file in self.sources
        ]
        content["tasks"] = {"mood": {"labels": ["a", "b"], "column": "label"}}
        content["votes"] = {"files": [{"path": "votes.csv"}] if self.voted else []}
        out = self.workspace.folder(stage)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        recipe = parse_recipe(content, self.root)
        return Context(
            recipe, self.workspace, self.workspace.vault, out, Executor(1), 1000, False, False
        )

    def _save(self):
        places = {}
        for file in self.sources:
            rows = [row for row in self.rows if row.file == file]
            with (self.root / f"{self.names[file]}.csv").open(
                "w", encoding="utf-8", newline=""
            ) as out:
                writer = csv.DictWriter(out, self._cells(self.rows[0]))
                writer.writeheader()
                writer.writerows(map(self._cells, rows))
            places |= {(f"{self.names[file]}.csv", line): row for line, row in enumerate(rows, 2)}
        return places

    def _collect(self):
        """The rows by file and line, and the ids ruled `drop`. Questions get true answers."""
        for _ in range(4):
            places = self._save()
            try:
                with self.workspace.opened():
                    collect.run(context := self._context("collect"))
                    return places, {*load_overrides(context).rows.filter(action="drop")["id"]}
            except CheckFailed as stop:
                self._answer(str(stop), places)
        raise AssertionError("the answers did not end the questions")

    def _answer(self, question, places):
        self.counts["stops"] += 1
        (self.root / "matches").mkdir(exist_ok=True)
        if "id of someone who was forgotten" in question:
            for row in self.rows:
                if question.startswith(f"{self.names[row.file]}/{row.number} "):
                    row.number = str(1000 + row.words)
            return
        if "ids,records" in question:
            self._append_line("matches/demo.csv", "row,same_as", "ids,records")
            return
        for asked in pl.read_csv(self.workspace.work / "doubts.csv", infer_schema=False).to_dicts():
            row, choices = (
                places[asked["file"], int(asked["line"])],
                asked["could_be"].split(" or "),
            )
            truth = "forgotten" if row.is_gone else row.id
            answer = truth if truth in choices else "new"
            self._append_line("matches/demo.csv", "row,same_as", f"{asked['row']},{answer}")

    def check(self):
        """Collect, and hold the result against the truth."""
        self.counts["runs"] += 1
        places, ruled_out = self._collect()
        records = tables.scan(self.workspace.folder("collect") / "records").collect()
        found = {places[record["file"], record["line"]]: record for record in records.to_dicts()}
        self.gone_words |= {row.words for row in self.rows if row.writer in self.gone_writers}
        people = defaultdict(set)
        for row in self.rows:
            row.is_gone, row.may_edit = row.words in self.gone_words, True
            assert (row in found) != row.is_gone, f"withdrawn wrongly, or back: {row}"
            if row.is_gone:
                row.id = None
                continue
            id = found[row]["id"]
            assert self.named.setdefault(id, row.words) == row.words, f"{id} names another text"
            # Copies of one text cannot always be told apart, so they may trade ids.
            assert row.words in self.copied or row.id in (None, id), f"{row} is now {id}"
            assert (id in ruled_out) == (row.words in self.dropped), f"ruling lost or astray: {row}"
            row.id = id
            people[found[row]["person"]].add(row.writer)
        if self.has_writers:
            assert sorted(map(len, people.values())) == [1] * len({row.writer for row in found})
        votes = tables.scan(self.workspace.folder("collect") / "votes").collect()
        assert all(self.named[id] == self.voted[id] for id in votes.filter(annotator="amina")["id"])
        return records.filter(~pl.col("id").is_in(list(ruled_out))), votes

    def release(self):
        records, votes = self.check()
        if records.is_empty():
            return
        curated = records.unique("id", keep="first", maintain_order=True).with_columns(
            author="person", clean_text="text", language_group=pl.lit("Swahili")
        )
        words = curated["id"].replace_strict(self.named).alias("words")
        curated = curated.with_columns(words, signatures(curated["text"])["text_hash"])
        curated = curated.with_columns(duplicate_group=pl.col("row").min().over("words"))
        folder = self._context("curate").out
        tables.write_table(curated, folder / "records", schemas.CURATED)
        tables.write_table(
            votes.filter(pl.col("annotator") != "amina"), folder / "votes", schemas.VOTES
        )
        label.run(context := self._context("label"))
        placed = tables.scan(context.out / "splits").collect().filter(pl.col("split") != "withheld")
        placed = placed.join(curated.select("id", "author", "text_hash"), on="id")
        self.counts["releases"] += 1
        context.vault.write_ledger(f"{self.counts['releases']}.0.0", placed)
        rows = {row.id: row for row in self.rows}
        writers = defaultdict(set)
        for id, split, fold in placed.select("id", "split", "fold").iter_rows():
            assert self.splits.setdefault(id, split) == split, f"{id} moved"
            assert fold is None or self.folds.setdefault(id, fold) == fold, f"{id} changed fold"
            writers[rows[id].writer if self.has_writers else rows[id].words].add(split)
        assert all(len(splits) == 1 for splits in writers.values()), "a writer crosses splits"


def play(folder, seed, steps=14):
    maintainer = Maintainer(folder / f"project-{seed}", seed)
    try:
        maintainer.play(steps)
    except Exception as error:
        error.add_note(f"seed {seed}, {maintainer.kind}: {' '.join(maintainer.acts)}")
        raise
    finally:
        shutil.rmtree(maintainer.root)
    return maintainer.counts
