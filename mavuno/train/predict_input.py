"""A file to predict on: a table of texts, a survey export, or a dump of posts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, require_column, shown
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_tables import KNOWN_HEADERS, recognise
from mavuno.io.files.posts import holds_dump, read_post_frame
from mavuno.io.files.tables import read_table
from mavuno.recipe import Recipe
from mavuno.runtime.progress import say


@dataclass(frozen=True)
class Sheet:
    cells: pl.DataFrame
    texts: dict[str | None, str]  # the header of each question's answers, or under None of the text

    @classmethod
    def read(cls, path: Path, recipe: Recipe, column: str | None, sheet: str | None) -> Self:
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path and its spelling.")
        if not column and holds_dump(path):
            return cls(_posts(path), {None: "text"})
        asked = [
            q for source in recipe.sources if source.survey for q in source.survey.questions.items()
        ]
        named = [name for source in recipe.sources if (name := source.columns.get("text"))]
        known = (
            [column]
            if column
            else [*named, *(question.column for _, question in asked), *KNOWN_HEADERS]
        )
        cells = read_table(path, sheet, known)
        if column:
            return cls(cells, {None: require_column(cells.columns, column, path)})
        texts: dict[str | None, str] = {
            name: header for name, q in asked if (header := find_column(cells.columns, q.column))
        }
        usual = [find_column(cells.columns, name) for name in named]
        if not texts and (text := next(filter(None, usual), recognise(cells.columns).get("text"))):
            texts[None] = text
        if not texts:
            raise InputError(
                f"{path} has no column that is recognised as the text. Name it with --column. "
                f"Its headers: {', '.join(shown(cells.columns))}."
            )
        return cls(cells, texts)

    def answers(self, start: int, count: int) -> pl.DataFrame:
        """Each text of these rows, with its `question` and, as `group`, its row among them."""
        cells = self.cells.slice(start, count)
        return pl.concat(
            pl.DataFrame({"text": cells[header]})
            .with_columns(question=pl.lit(question, pl.String))
            .with_row_index("group")
            for question, header in self.texts.items()
        )


def _posts(path: Path) -> pl.DataFrame:
    logs: list[FileLog] = []
    posts = read_post_frame(path, logs=logs)
    for message in (message for log in logs for message in log.messages()):
        say(f"warning: {message}", style="yellow")
    return posts.select("id", "text")
