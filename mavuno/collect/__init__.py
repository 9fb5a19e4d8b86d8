"""Files, URLs and APIs to records."""

from mavuno.collect.summary import CollectSummary
from mavuno.runtime.stage import Stage, sections

# These keys sit in sections that collect reads, but matter only to later stages.
_NOT_FOR_COLLECT = {
    "sources": {"__all__": {"share", "license", "credit"}},
    "tasks": {"__all__": {"guidelines", "meanings", "ties", "sources", "random_sample"}},
}
_SECTIONS = sections("sources", "matches", "tasks", "votes", exclude=_NOT_FOR_COLLECT)

STAGE = Stage(
    "collect",
    CollectSummary,
    lambda recipe: _SECTIONS(recipe) | {"released": recipe.release.source_columns},
    vault_parts=("pages", "identities", "withdrawals"),
)
