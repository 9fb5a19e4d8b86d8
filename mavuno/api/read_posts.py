"""`mavuno.read_posts`."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mavuno.errors import InputError, did_you_mean
from mavuno.io.files.dates import DateOrder
from mavuno.io.files.judge import ReadOptions
from mavuno.io.files.log import FileLog
from mavuno.io.files.post_tables import USUAL_HEADERS
from mavuno.io.files.posts import read_post_frame


def read_posts(
    path: str | PathLike[str],
    *,
    columns: Mapping[str, str | None] | None = None,
    sheet: str | None = None,
    dates: DateOrder | None = None,
    platform: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a dump, chat or table of posts, a folder of them or a glob, gzipped or not.

    Returns one row a post, in file order: `id`, `text`, `platform`, `author`, `created_at` (UTC),
    `parent_id`, `location`, place, coordinates, `query`, engagement counts, `file` and `line`.
    `platform_id` is set only where the platform's own id is certain. Broken rows are left out,
    with a warning; `frame.attrs["quarantined"]` lists them as (file, line, reason).

    `columns` maps fields to headers that are not recognised, and `dates` ("day-first" or
    "month-first") settles dates like 01/02/2024. `platform` and `encoding` are for a file that
    does not show its own.
    """
    for name in columns or {}:
        if name not in USUAL_HEADERS:
            raise InputError(f"{name!r} is not a field. {did_you_mean(name, USUAL_HEADERS)}")
    if not all(isinstance(name, str | None) for name in (sheet, *(columns or {}).values())):
        raise InputError("Give `sheet` and the headers in `columns` by name, not by number.")
    if dates not in (None, "day-first", "month-first"):
        raise InputError(f"`dates` is 'day-first' or 'month-first', not {dates!r}.")
    logs: list[FileLog] = []
    reading = ReadOptions(columns or {}, sheet, dates, platform=platform, encoding=encoding)
    posts = read_post_frame(Path(path).expanduser(), reading, logs)
    for message in (message for log in logs for message in log.messages()):
        warnings.warn(message, stacklevel=2)
    frame = posts.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    frame.attrs["quarantined"] = [(log.path.name, *row) for log in logs for row in log.broken]
    return frame
