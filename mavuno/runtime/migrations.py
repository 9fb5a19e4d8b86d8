"""Brings a vault of an earlier format up to today's."""

from mavuno.runtime.imports import load
from mavuno.runtime.vault import FORMAT, Vault

# In order: the format that a step leads to, and its module and function, which takes the vault.
# The format's number is written last, so a step must bear being run again after a kill.
MIGRATIONS: tuple[tuple[int, str, str], ...] = (
    (2, "mavuno.runtime.identity.format_1", "add_folds"),
    (2, "mavuno.release.history", "remember_demographics"),
)


def migrate(vault: Vault) -> None:
    """The caller holds the workspace's lock."""
    description = vault.description()
    for target in range(description.format + 1, FORMAT + 1):
        for leads_to, module, function in MIGRATIONS:
            if leads_to == target:
                getattr(load(module), function)(vault)
        vault.describe(description._replace(format=target))
