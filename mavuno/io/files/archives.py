"""What an X account archive keeps beside its posts: the author, and the rest of long posts."""

import re
from pathlib import Path

import polars as pl

from mavuno.io.files.dates import DateReader
from mavuno.io.files.headers import first_column
from mavuno.io.files.tables import read_rows
from mavuno.recipe.sources import ARCHIVE_COMPANIONS

POSTS_FILE = re.compile(r"tweets?(-part\d+)?\.js(\.gz)?")

_SHARED_START = 40  # characters that a cut post and its note must have in common


def _beside(path: Path, name: str, columns: dict[str, str]) -> pl.DataFrame | None:
    file = path.with_name(name)
    if not file.is_file():
        return None
    cells = read_rows(file).cells
    found = {field: first_column(cells.columns, [key]) for field, key in columns.items()}
    return (
        pl.DataFrame({f: cells[c] for f, c in found.items() if c}) if all(found.values()) else None
    )


class Archive:
    def __init__(self, path: Path) -> None:
        accounts, profiles, notes = ARCHIVE_COMPANIONS
        account = {"author": "account.username", "author_id": "account.accountId"}
        self._about = [
            _beside(path, accounts, account),
            _beside(path, profiles, {"location": "profile.description.location"}),
        ]
        note = {"created_at": "noteTweet.createdAt", "whole": "noteTweet.core.text"}
        self._notes = _beside(path, notes, note)
        if self._notes is not None:
            rows = pl.int_range(self._notes.height, eager=True)
            times = DateReader(path).read(self._notes["created_at"], rows)
            self._notes = self._notes.with_columns(times.dt.truncate("1s")).unique(
                "created_at", keep="none"
            )

    def complete(self, posts: pl.DataFrame) -> pl.DataFrame:
        for about in self._about:
            if about is not None:
                values = about.row(0, named=True).items()
                posts = posts.with_columns(pl.col(f).fill_null(pl.lit(v)) for f, v in values)
        if self._notes is None:
            return posts
        # A note has no post id, and leaves out the handles that a reply starts with.
        start = pl.col("whole").str.head(_SHARED_START)
        lead = pl.col("text").str.slice(0, pl.col("text").str.find(start, literal=True))
        continues = pl.col("text").str.contains(start, literal=True)
        text = pl.when(continues).then(lead + pl.col("whole")).otherwise("text")
        joined = posts.join(self._notes, on="created_at", how="left", maintain_order="left")
        return joined.with_columns(text=text).drop("whole")
