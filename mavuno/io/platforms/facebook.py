"""A Facebook post as Zeeschuimer captures it."""

from dataclasses import replace

import polars as pl

from mavuno.io.files.rows import Rows

STORY = "comet_sections.content.story"
_IN_LISTS = {
    "author": (f"{STORY}.actors", "$[0].name"),
    "author_id": (f"{STORY}.actors", "$[0].id"),
    "created_at": (
        "comet_sections.context_layout.story.comet_sections.metadata",
        "$[*].story.creation_time",
    ),
}


def tidy(rows: Rows) -> Rows:
    """The writer and the time are items of lists, which are no columns yet."""
    found = {
        name: pl.col(header).str.json_path_match(path)
        for name, (header, path) in _IN_LISTS.items()
        if header in rows.cells.columns
    }
    return replace(rows, cells=rows.cells.with_columns(**found))
