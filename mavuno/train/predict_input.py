"""What to predict on: a table of texts, a survey export, or a dump of posts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.headers import find_column, require_column, shown
from mavuno.io.files.judge import ReadOptions, judge, own_format
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_tables import KNOWN_HEADERS, recognise
from mavuno.io.files.posts import read_post_frame
from mavuno.io.files.streams import format_of, open_bytes
from mavuno.io.files.tables import read_rows
from mavuno.recipe import Recipe
from mavuno.runtime.progress import say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TextTable:
    cells: pl.DataFrame
    texts: dict[str | None, str]  # the header of each question's answers, or under None of the text

    @classmethod
    def read(
        cls,
        path: Path,
        recipe: Recipe,
        column: str | None,
        sheet: str | None,
        encoding: str | None = None,
    ) -> Self:
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path and its spelling.")
        reading = ReadOptions(encoding=encoding)
        if own_format(path, encoding) or (
            not column and format_of(path) == "json" and judge(path, reading).shape
        ):
            return cls(_posts(path, reading), {None: "text"})
        asked = [question.column for _, question in _questions(recipe)]
        known = [column] if column else [*_text_headers(recipe), *asked, *KNOWN_HEADERS]
        cells = read_rows(path, sheet, known, encoding, verbatim=True).cells
        if format_of(path) == "parquet":  # which has just proved readable, and keeps its types
            with open_bytes(path) as file:
                cells = pl.read_parquet(file.read())
        return cls(cells, _text_columns(cells.columns, recipe, column, path))

    @classmethod
    def of(cls, frame: "pd.DataFrame", recipe: Recipe, column: str | None) -> Self:
        """Just the columns of a DataFrame that hold its texts."""
        headers = list(map(str, frame.columns))
        if len(set(headers)) < len(headers):
            raise InputError("The DataFrame's columns need one name each, and no name twice.")
        texts = _text_columns(headers, recipe, column, Path("The DataFrame"))
        cells = {}
        for header in texts.values():
            given = frame.iloc[:, headers.index(header)].astype(object)
            # Half of a surrogate pair, from an emoji that was cut in two, cannot be stored.
            whole = given.map(lambda text: str(text).encode(errors="replace").decode())
            cells[header] = pl.Series(whole.to_list(), dtype=pl.String).set(
                pl.Series(given.isna().to_numpy()), None
            )
        return cls(pl.DataFrame(cells), texts)

    def answers(self, start: int, count: int) -> pl.DataFrame:
        """Each text of these rows, with its `question` and, as `group`, its row among them."""
        cells = self.cells.slice(start, count)
        return pl.concat(
            pl.DataFrame({"text": cells[header].cast(pl.String)})
            .with_columns(question=pl.lit(question, pl.String))
            .with_row_index("group")
            for question, header in self.texts.items()
        )


def _questions(recipe: Recipe) -> list[tuple[str, Any]]:
    return [
        q for source in recipe.sources if source.survey for q in source.survey.questions.items()
    ]


def _text_headers(recipe: Recipe) -> list[str]:
    return [name for source in recipe.sources if (name := source.columns.get("text"))]


def _text_columns(
    headers: list[str], recipe: Recipe, column: str | None, path: Path
) -> dict[str | None, str]:
    if column:
        return {None: require_column(headers, column, path)}
    texts: dict[str | None, str] = {
        name: header for name, q in _questions(recipe) if (header := find_column(headers, q.column))
    }
    usual = [find_column(headers, name) for name in _text_headers(recipe)]
    if not texts and (text := next(filter(None, usual), recognise(headers).get("text"))):
        texts[None] = text
    if not texts:
        raise InputError(
            f"{path} has no column that is recognised as the text. Name it with --column, or in "
            f"Python with column=. Its headers: {', '.join(shown(headers))}."
        )
    return texts


def _posts(path: Path, reading: ReadOptions) -> pl.DataFrame:
    logs: list[FileLog] = []
    posts = read_post_frame(path, reading, logs)
    for message in (message for log in logs for message in log.messages()):
        say(f"warning: {message}", style="yellow")
    return posts.select("id", "text")
