"""The gate, Parquet files, card, diff and publishing."""

from mavuno.release.summary import ReleaseSummary
from mavuno.runtime.stage import Stage, sections

STAGE = Stage(
    "release",
    ReleaseSummary,
    sections("name", "version", "license", "sources", "release"),
    vault_parts=("ledger", "manifests"),
    products=lambda recipe, workspace: [workspace.releases / recipe.version],
)
