"""The recipe's `release` section."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator, model_validator

from mavuno.errors import did_you_mean
from mavuno.recipe.licences import HUB_LICENCES, hub_name
from mavuno.settings import RecipePath, Settings

if TYPE_CHECKING:
    from mavuno.recipe import Recipe

# A withdrawn record is the one refusal that no reason can waive.
Waivable = Literal[
    "expectations",
    "personal_data",
    "sources",
    "splits",
    "test_labels",
    "anonymity",
    "licence",
    "unmatched",
    "metadata",
]

REPO_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]*/[A-Za-z0-9][A-Za-z0-9._-]*"
COMPUTED_COLUMNS = ("author", "county", "month", "taxonomy")
_RESERVED_COLUMNS = ("id", "text", "split", "respondent")


class Waiver(Settings):
    """Lets a release past one check of the gate. A plain string is the reason."""

    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """Why this is acceptable. The card prints it."""
    rows: list[str] = []
    """Waive the check for these record ids only. Empty waives it for everything."""

    @model_validator(mode="before")
    @classmethod
    def _from_reason(cls, given: Any) -> Any:
        if given is None or isinstance(given, bool):
            raise ValueError("a waiver needs a reason, in words, which the card prints")
        return {"reason": given} if isinstance(given, str) else given


class ReleaseSettings(Settings):
    """What leaves, and where it is published."""

    card: RecipePath = Path("dataset_cards/{name}.md")
    """The maintainer's prose for the card, in Markdown."""
    repo: str | None = None
    """The Hub repository that `publish` writes to, as OWNER/NAME."""
    authors: list[str] = []
    """Who to cite for this release."""
    contact: str | None = None
    """Where people ask to be removed. It is the one address that the card may hold."""
    license_name: str | None = None
    """With `license: other`, the licence's short name, such as my-terms-1.0."""
    license_link: str | None = None
    """With `license: other`, the address of its terms."""
    license_file: RecipePath | None = None
    """A text file of terms, released as LICENSE. `license: other` needs it or a link."""
    examples: int = Field(default=3, ge=0, le=10)
    """How many rows the card quotes. A gated dataset needs 0, since its card is public."""
    content_warning: str | None = None
    """The card's warning, or "" for none. Left out, it has one where a class is harmful or the
    texts hold insults."""
    columns: list[str] = []
    """Further columns for rows whose text is shared: `author`, `county`, `month`, `taxonomy`, or
    the header of a source's own column. Each makes people easier to recognise."""
    votes: bool = True
    """Release every single vote, under pseudonyms, as the `votes` config."""
    demographics: list[str] | None = None
    """The attributes or items that go out k-anonymous. Left out: age, gender, tribe, education,
    income and the county or region, where the survey has them."""
    k: int = Field(default=5, ge=2)
    """The fewest people who may share one combination of demographics."""
    age_bands: list[int] = Field(default=[18, 25, 35, 45, 55], min_length=1)
    """The ages at which bands start, when exact ages would single people out."""
    items: list[str] = []
    """Closed survey items to release as answered. k does not cover them."""
    waivers: dict[Waivable, Waiver] = {}
    """Checks of the gate that may fail, each with its reason."""

    @property
    def source_columns(self) -> list[str]:
        return [name for name in dict.fromkeys(self.columns) if name not in COMPUTED_COLUMNS]

    @field_validator("repo")
    @classmethod
    def _check_repo(cls, repo: str | None) -> str | None:
        if repo is not None and not re.fullmatch(REPO_PATTERN, repo):
            raise ValueError("write it as OWNER/NAME, such as my-lab/ride-hailing")
        return repo

    def check_against(self, recipe: Recipe) -> None:
        if (licence := hub_name(recipe.license)) not in HUB_LICENCES:
            raise ValueError(
                f"license: the Hub has no licence {recipe.license!r}. "
                f"{did_you_mean(licence, HUB_LICENCES)} For your own terms, use `other`."
            )
        for task in recipe.tasks:
            if task in _RESERVED_COLUMNS:
                raise ValueError(f"tasks.{task}: releases use that column name. Rename the task.")
