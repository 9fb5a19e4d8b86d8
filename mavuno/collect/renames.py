"""Notices a renamed source, whose records would get new ids and escape withdrawals and splits."""

from collections.abc import Sequence

from mavuno.collect.source_log import SourceLog
from mavuno.errors import InputError
from mavuno.io.x.stored import Stored, load
from mavuno.runtime.atomic import write_durably
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import has_withdrawals


class _Names(Stored):
    names: list[str] = []  # of the sources whose ids were made from their name


def check_renames(source_logs: Sequence[SourceLog], vault: Vault) -> None:
    """Names bind once something is released or forgotten."""
    file = vault.root / "sources.json"
    stored = load(file, _Names).names if file.exists() else []
    bound = stored if vault.ledger_file() or has_withdrawals(vault) else []
    gone = [name for name in bound if all(i.source.name != name for i in source_logs)]
    new = [
        source_log
        for source_log in source_logs
        if source_log.made_ids and source_log.source.name not in bound
    ]
    for source_log in new if gone else ():
        name = source_log.source.name
        doubt = (
            f"{' or '.join(map(repr, gone))} has left the recipe. If this is the same data, set "
            f"`name: {gone[-1]}`: under a new name its records get new ids, so released rows "
            "would move and forgotten people could come back."
        )
        if not source_log.source.is_named:
            raise InputError(
                f"The source {name!r} is new, and {doubt} If it is other data, set `name: {name}`."
            )
        source_log.warn(f"it is new, and {doubt}")
    if (names := [*bound, *(source_log.source.name for source_log in new)]) != stored:
        write_durably(file, _Names(names=names).model_dump_json().encode())
