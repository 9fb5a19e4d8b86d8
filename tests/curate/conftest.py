import polars as pl
import pytest

from mavuno.runtime.listings import listing_path


class Curator:
    """Writes small source files, runs the stage and reads what it decided."""

    def __init__(self, project):
        self.project = project
        project.content["sources"] = []

    def add(self, rows, name="posts", **source):
        self.write(rows, name)
        self.project.content["sources"].append({"path": f"{name}.csv", **source})
        return self

    def write(self, rows, name):
        frame = pl.DataFrame(rows, infer_schema_length=None)
        frame.write_csv(self.project.root / f"{name}.csv")

    def run(self, tasks=None, options=None, **settings):
        self.project.content |= {"tasks": tasks or {}, "curate": settings}
        self.summary = self.project.run("curate", **options or {})["curate"]
        self.records, self.decisions, self.votes = (
            self.project.table("curate", name) for name in ("records", "decisions", "votes")
        )
        # The rule that holds for every run: nothing is lost without a reason.
        removed = self.decisions.filter(action="removed")
        collected = self.project.table("collect", "records")
        assert sorted([*self.records["row"], *removed["row"]]) == collected["row"].to_list()
        assert removed["reason"].null_count() == 0 and self.records["id"].is_unique().all()
        return self

    @property
    def kept(self):
        return self.records["id"].to_list()

    def reasons(self, action="removed"):
        return dict(self.decisions.filter(action=action).select("id", "reason").rows())

    def listing(self, name):
        return pl.read_parquet(listing_path(self.project.workspace.folder("curate"), name))

    def release(self, ids):
        self.project.workspace.vault.write_ledger("1.0.0", pl.DataFrame({"id": ids}))


@pytest.fixture
def curator(project):
    return Curator(project)
