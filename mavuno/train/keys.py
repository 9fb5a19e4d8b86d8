"""Names for what is kept by content. None holds a path or a time, so a copied project finds it."""

from functools import cache
from pathlib import Path

import polars as pl
from xxhash import xxh3_128

from mavuno import __version__
from mavuno.recipe.train_models import PretrainedSettings
from mavuno.runtime.fingerprints import files_under, folder_key, hash_of

_ROWS_AT_ONCE = 50_000


def frame_key(frame: pl.DataFrame, made_with: object = None) -> str:
    """Polars' own hashes differ between its versions, so the rows are hashed as text."""
    digest = xxh3_128(hash_of(made_with).encode())
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        digest.update(rows.write_csv().encode())
    return digest.hexdigest()


@cache
def _remembered_folder_key(folder: Path, state: tuple[tuple[int, int], ...]) -> str:
    return folder_key(folder)


def encoder_key(settings: PretrainedSettings) -> str:
    """A folder's content, or a name on the Hub."""
    if not settings.path:
        return f"{settings.checkpoint}@{settings.revision}"
    state = tuple((s.st_size, s.st_ctime_ns) for s in map(Path.stat, files_under(settings.path)))
    return _remembered_folder_key(settings.path, state)


@cache
def code_key() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    return hash_of([__version__, [file.read_text(encoding="utf-8") for file in sources]])
