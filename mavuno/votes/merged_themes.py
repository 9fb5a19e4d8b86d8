"""Checks a merge of themes that keeps one of their names.

Votes from before such a merge have the same codebook as votes from after it. So each merge is
checked once, while every vote is still from before, and the vault remembers that it passed.
"""

import json
from collections.abc import Mapping

import polars as pl

from mavuno.errors import InputError, damaged
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault
from mavuno.tasks import Task
from mavuno.text.cells import folded


def check_merges(known: pl.DataFrame, tasks: Mapping[str, Task], vault: Vault) -> None:
    """Stop if some of the `known` codebooks had a theme, but not one that now counts as it."""
    file = vault.part("batches") / "merges.json"
    try:
        passed = set(map(tuple, json.loads(file.read_bytes()))) if file.exists() else set()
    except (ValueError, TypeError) as error:
        raise damaged(file) from error
    new = set()
    for name, task in tasks.items():
        if task.type != "multi":
            continue
        own = known.filter(task=name)["codebook"]
        offered = [set(map(folded, json.loads(codebook))) for codebook in own]
        for part, label in task.spellings().items():
            kept = folded(label or part)
            had_part = {part in names for names in offered if kept in names}
            if part == kept or True not in had_part or (name, part, kept) in passed:
                continue
            if False in had_part:
                raise InputError(
                    f"tasks.{name}: some rows were coded for {label} when {part} was not on offer, "
                    f"so merging {part} into {label} would count it as absent from them. Give the "
                    f"merged theme a new name in `labels`, and make both {label} and {part} its "
                    "`aliases`. Those rows are then uncoded for it."
                )
            new.add((name, part, kept))
    if new:
        write_durably(file, json.dumps(sorted(passed | new)).encode())
