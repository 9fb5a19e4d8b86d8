import shutil
from functools import partial
from zlib import crc32

import polars as pl
import pytest
from standins.llm import LlmServer

from mavuno.io import retries
from mavuno.io.llm.client import ask
from mavuno.io.llm.prompts import Prompt
from mavuno.label import stage
from mavuno.label.batches import write_batch
from mavuno.label.order import Order
from mavuno.recipe.llm import Endpoint
from mavuno.runtime import schemas, tables
from mavuno.runtime.stage import Context
from mavuno.tasks import Task
from mavuno.train.quick import quick_scores
from mavuno.votes.files import read_vote_files


class Desk:
    """Runs the label stage alone, on curated records that a test makes up."""

    def __init__(self, project):
        self.project, self.content = project, project.content
        self.content |= {
            "sources": [{"path": "posts.csv"}],
            "tasks": {"sentiment": {"preset": "sentiment"}},
            "label": {},
        }
        self.records, self.votes = [], []

    @property
    def vault(self):
        return self.project.workspace.vault

    def add(self, id, label=None, by="human", **fields):
        self.records.append({"id": str(id), "clean_text": f"Safari namba {id}", **fields})
        if label is not None:
            self.vote(id, "gpt" if by == "llm" else "amina", label, by)

    def vote(self, id, annotator, value, by="human", task="sentiment", codebook=None):
        self.votes.append((str(id), task, annotator, by, str(value), codebook, None))

    def _curate(self):
        first = {}
        rows = [
            {
                "row": row,
                "source": "posts",
                "language_group": "Swahili",
                "text_hash": crc32(record["clean_text"].encode()),
                "duplicate_group": first.setdefault(record["clean_text"], row),
                **record,
            }
            for row, record in enumerate(self.records)
        ]
        frame = pl.DataFrame(rows, infer_schema_length=None)
        attributes = dict.fromkeys(schemas.with_prefix(frame.columns, "attr_"), pl.String)
        own = pl.DataFrame(self.votes, schemas.VOTES, orient="row")
        folder = self.project.workspace.folder("curate")
        tables.write_table(frame, folder / "records", schemas.CURATED | attributes, 150)
        collected = frame.select("row", pl.col(f"^{schemas.HELD_OUT}$"))
        tables.write_table(collected, folder.parent / "collect" / "records", dict(collected.schema))
        votes = pl.concat([own, read_vote_files(self.project.recipe)])
        tables.write_table(votes, folder / "votes", schemas.VOTES)

    def run(self, spend=False):
        workspace = self.project.workspace
        with workspace.opened():
            for name in ("curate", "label"):
                shutil.rmtree(workspace.folder(name), ignore_errors=True)
            self._curate()
            out = workspace.folder("label")
            out.mkdir()
            context = Context(
                self.project.recipe, workspace, self.vault, out, None, 1000, spend, False
            )
            summary = stage.run(context)
        (out / "summary.json").write_text(summary.model_dump_json())
        return summary

    def table(self, name):
        return self.project.table("label", name)

    def column(self, name, table="splits"):
        return dict(self.table(table).select("id", name).iter_rows())

    def release(self, version):
        records = self.project.table("curate", "records").select("id", "author", "text_hash")
        released = self.table("splits").filter(pl.col("split") != "withheld").join(records, on="id")
        self.vault.write_ledger(version, released)

    def annotate(self, scorer=None, **order):
        self.run()
        scorer = scorer or partial(quick_scores, self.project.recipe, self.project.workspace)
        return write_batch(self.project.recipe, self.project.workspace, Order(**order), scorer)

    def fill(self, batch, choose):
        """Fill each workbook as its annotator would, and drop it into the folder.

        `choose(id, annotator)` gives the first task's vote, or values by header.
        """
        from openpyxl import load_workbook

        for path in batch.files:
            book = load_workbook(path)
            headers, *rows = book["Votes"].rows
            for row in rows:
                cells = {header.value: cell for header, cell in zip(headers, row, strict=True)}
                typed = choose(cells["record id"].value, cells["annotator"].value)
                typed = (
                    typed if isinstance(typed, dict) else {next(iter(self.content["tasks"])): typed}
                )
                for header, value in typed.items():
                    cells[header].value = value
            book.save(self.project.recipe.votes.batches / path.name)


@pytest.fixture
def desk(project):
    return Desk(project)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(retries, "backoff", lambda _: 0.001)
    with LlmServer() as running:
        yield running


@pytest.fixture
def asking(server, desk):
    """Asks the stand-in about the sentiment of Post 0, Post 1 and so on, and gives the votes."""

    def run(count=3, may_spend=True, **settings):
        rows = pl.DataFrame({"id": map(str, range(count))}, {"id": pl.String})
        rows = rows.with_columns(clean_text="Post " + pl.col("id"))
        prompt = Prompt(Task(name="sentiment", preset="sentiment"))
        with desk.project.workspace.opened():
            model = Endpoint(**server.settings(**settings))
            return ask(model, prompt, rows, desk.vault, "test", may_spend)["value"].to_list()

    return run


@pytest.fixture
def themes(desk):
    for id in range(20):
        desk.add(id)
    desk.content["tasks"] = {"themes": {"type": "multi", "labels": ["cost", "queue"]}}
    return desk.content["tasks"]["themes"]
