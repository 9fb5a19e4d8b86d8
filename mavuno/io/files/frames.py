"""A notebook's DataFrame as a Parquet file, so that it is read like any other source."""

from io import BytesIO
from pathlib import Path
from typing import Any

from mavuno.errors import InputError
from mavuno.runtime.atomic import replacing


def is_frame(value: object) -> bool:
    """A pandas or Polars DataFrame, told without importing either."""
    return any(kind.__name__ == "DataFrame" for kind in type(value).__mro__)


def frames_as_paths(recipe: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[Path, Any]]:
    """The recipe with a path in place of each DataFrame, and the frame that each path is for."""
    given = recipe.get("sources")
    given = [given] if is_frame(given) else given
    if not isinstance(given, list | tuple):
        return recipe, {}
    sources, frames = [], dict[Path, Any]()
    for source in given:
        source = {"path": source} if is_frame(source) else source
        if isinstance(source, dict) and is_frame(source.get("path")):
            path = folder / (f"data-{len(frames) + 1}.parquet" if frames else "data.parquet")
            frames[path] = source["path"]
            source = source | {"path": path}
        sources.append(source)
    return recipe | {"sources": sources}, frames


def write_frame(frame: Any, path: Path) -> None:
    """Write the frame, unless the file holds it already. A named index becomes a column."""
    import pandas as pd

    content = BytesIO()
    if isinstance(frame, pd.DataFrame):
        _with_plain_columns(frame).to_parquet(content, index=False)
    else:
        frame.write_parquet(content)
    if not path.exists() or path.read_bytes() != content.getvalue():
        with replacing(path) as aside:
            aside.write_bytes(content.getvalue())


def _with_plain_columns(frame: Any) -> Any:
    import pyarrow as pa

    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).rename(columns=str)
    if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
        raise InputError("The DataFrame's columns need one name each, and no name twice.")
    for name in frame.columns[frame.dtypes == "object"]:
        try:
            pa.array(frame[name], from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers among texts, as Excel leaves them
            frame[name] = frame[name].map(str, na_action="ignore")
        except UnicodeEncodeError as error:
            raise InputError(
                f"The column {name!r} holds half of a surrogate pair, usually an emoji that was "
                "cut in two. Repair it with text.encode('utf-8', 'replace').decode()."
            ) from error
    return frame
