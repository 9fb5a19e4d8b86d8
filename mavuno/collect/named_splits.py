"""The official split that a file's name gives it, and the question that such a name raises."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from mavuno.collect.source_log import SourceLog
from mavuno.errors import InputError
from mavuno.recipe.sources import NO_SPLIT
from mavuno.runtime.vault import Vault

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing", "heldout", "holdout"], "test"),
}


def named_split(file: Path) -> str | None:
    """The split in a file's name, as in swa_dev.tsv or swaTestset.csv, or its folder's name."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file.name)
    stems = (re.sub("(set|data)$", "", word.lower()) for word in words)
    named = {_SPLITS[stem] for stem in stems if stem in _SPLITS}
    return named.pop() if len(named) == 1 else _SPLITS.get(file.parent.name.lower())


def check_named_splits(
    source_logs: Sequence[SourceLog], records: pl.LazyFrame, vault: Vault
) -> None:
    """Splits drawn over train.csv and test.csv would put official test rows into train.

    A file that was released with drawn splits keeps them, so it only earns a warning.
    """
    named = [
        (own, log.place, named_split(Path(log.sheet or "")) or named_split(log.path))
        for own in source_logs
        if own.source.split != NO_SPLIT
        for log in own.logs
    ]
    held_out = [
        (own, file, split)
        for own, file, split in named
        if split in ("validation", "test") and not own.source.split
    ]
    if not held_out:
        return
    given = records.select("source", "file", "official_split").unique().collect(engine="streaming")
    if len({*given["official_split"], *(split for *_, split in named)} - {None}) < 2:
        return  # a lone test.csv is as likely someone's trial
    unsplit = given.group_by("source", "file").agg(pl.col("official_split").count())
    asked = set(unsplit.filter(official_split=0).select("source", "file").rows())
    doubtful = [each for each in held_out if (each[0].source.name, each[1]) in asked]
    released = _released_files(records, vault) if doubtful else set()
    for own, file, split in doubtful:
        if (own.source.name, file) not in released:
            raise InputError(
                f"{own.source.name}: is {file} an official {split} set? Its name says so and the "
                "recipe does not, so its rows could be drawn into train. If it is, give each "
                f"split's files a source of their own, with `split: {split}` for this one. To "
                f"draw new splits, write `split: {NO_SPLIT}` on the source."
            )
        own.warn(
            f"{file} is named like an official {split} set, but its rows keep the splits that "
            f"they were released in. To confirm this, write `split: {NO_SPLIT}` on the source."
        )


def _released_files(records: pl.LazyFrame, vault: Vault) -> set[tuple[str, str]]:
    """A record that two files hold does not show which of them was released."""
    places = records.select("id", "source", "file").join(vault.ledger(), on="id", how="semi")
    own = places.unique().unique("id", keep="none")
    return set(own.select("source", "file").unique().collect().rows())
