"""The recipe's `sources`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import BeforeValidator, Field, computed_field, field_validator, model_validator

from mavuno.errors import did_you_mean
from mavuno.recipe.sources_live import Scrape, XSearch, YouTubeComments
from mavuno.recipe.sources_survey import ConsentStatement, Flags, Survey
from mavuno.settings import OneOrMore, RecipePath, Settings

if TYPE_CHECKING:
    from mavuno.recipe import Recipe

_ORIGINS = ("path", "url", "x", "snscrape", "youtube")
POST_FIELDS = (
    *("text", "id", "url", "author", "author_id", "created_at", "time", "location", "place"),
    *("place_country", "longitude", "latitude", "query", "like_count", "retweet_count"),
    *("reply_count", "quote_count", "is_retweet", "referenced_id", "parent_id", "split"),
)
OFFICIAL_SPLITS = ("train", "validation", "test")
NO_SPLIT = "none"
_NO_HELD_OUT_SPLIT = ("unlabelled", "withheld", "all", NO_SPLIT)
ARCHIVE_COMPANIONS = ("account.js", "profile.js", "note-tweet.js")


def default_name(file_name: str) -> str:
    """A file's name without its extensions or wildcards, so that no folder or format shows."""
    stem = re.sub(r"(\.[A-Za-z]{1,7})?(\.gz)?$", "", file_name, count=1, flags=re.IGNORECASE)
    return re.sub(r"[*?\[\]]", "", stem).strip("-_. ") or "files"


def is_archive(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".js")


def _each_as_itself(given: Any) -> Any:
    return {str(name): name for name in given} if isinstance(given, list) else given


class Source(Settings):
    """One file, URL or live search."""

    name: str = Field(default="", pattern=r"^[^/\\]*$")
    """Names the source in reports and the card. The default is the file's name without its
    extension."""
    path: RecipePath | None = None
    """A file, a folder or a glob."""
    url: str | None = Field(default=None, pattern=r"^https?://")
    """A download, which needs `sha256`."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    """The file's checksum."""
    x: XSearch | None = None
    """A search through the X API."""
    snscrape: Scrape | None = None
    """A search with snscrape."""
    youtube: YouTubeComments | None = None
    """Comments through the YouTube Data API."""
    sheet: OneOrMore[str] = []
    """A workbook's sheet, or several to be joined. Left out: the one with the needed columns."""
    columns: dict[str, str | None] = {}
    """Record fields to headers, where a header is not recognised. Null ignores a field."""
    platform: str | None = None
    """Where the posts come from, such as x, youtube or whatsapp, if the file does not show it.
    `none` says that they are from no platform."""
    encoding: str | None = None
    """The file's encoding, such as windows-1252, if it is not UTF-8."""
    dates: Literal["day-first", "month-first"] | None = None
    """How to read 01/02/2024, where the file's other dates do not show it."""
    attributes: dict[str, str | None] = {}
    """Demographics to headers. A survey's age, gender, tribe, education, income, adm1 and adm2
    are recognised; null ignores one."""
    flags: Flags = {}
    """Columns where people marked the texts for the taxonomy."""
    survey: Survey | None = None
    """Reads the file as a survey export."""
    consent: ConsentStatement = None
    """For a table, the column that records consent. A private chat needs `elsewhere`, which says
    that its writers agreed. A survey has `survey.consent` instead."""
    minors: Literal["hold", "release"] | dict[str, list[str]] = "hold"
    """People whose stated age is under 18 are left out, unless this says `release`. Where ages
    are codes, list those that an under-18 could have, as in `{age_group: [1, 2]}`."""
    split: str | None = None
    """The official split that this file holds: train, validation, test, or one of `splits`.
    `none` says that its name is no split."""
    splits: Annotated[dict[str, str | None], BeforeValidator(_each_as_itself)] = {}
    """Further held-out splits, such as `[challenge]`, which are released under their own names
    and never trained on. `{eval: validation, pool: null}` says what other values mean."""
    share: Literal["text", "ids"] | None = None
    """What is released. Posts from X default to `ids`, everything else to `text`."""
    license: str | None = None
    """The source's own licence, which the release must respect."""
    credit: str | None = None
    """Who made the data, for the card."""
    synthetic: bool = False
    """The text is made up, which the card then says first."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def read_beside(self) -> list[Path]:
        """An archive's other files, which join the cache key by being listed here."""
        if not self.path or not is_archive(self.path):
            return []
        return [self.path.with_name(name) for name in ARCHIVE_COMPANIONS]

    @property
    def official_split(self) -> str | None:
        return None if self.split == NO_SPLIT else self.split

    @property
    def further_splits(self) -> list[str]:
        return sorted({name for name in self.splits.values() if name} - {*OFFICIAL_SPLITS})

    @property
    def is_live(self) -> bool:
        return bool(self.x or self.snscrape or self.youtube)

    @model_validator(mode="wrap")
    @classmethod
    def _name_after_origin(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        if isinstance(given, str):
            given = {"path": given}
        if not isinstance(given, dict) or given.get("name"):
            return validate(given)
        origin = next((key for key in _ORIGINS if given.get(key)), "")
        place = unquote(urlsplit(str(given["url"])).path) if origin == "url" else given.get("path")
        file_name = re.split(r"[/\\]", str(place or origin).rstrip("/\\"))[-1]
        return validate(given | {"name": default_name(file_name)})

    @field_validator("columns")
    @classmethod
    def _check_fields(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        for name in columns:
            if name not in POST_FIELDS:
                raise ValueError(f"{name!r} is not a field. {did_you_mean(name, POST_FIELDS)}")
        return columns

    @field_validator("attributes")
    @classmethod
    def _check_attributes(cls, attributes: dict[str, str | None]) -> dict[str, str | None]:
        for name in attributes:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise ValueError(f"name {name!r} with small letters, digits and '_', as in adm1")
        return attributes

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        for name in self.further_splits:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in _NO_HELD_OUT_SPLIT:
                raise ValueError(
                    f"splits: {name!r} cannot name a held-out split. Use small letters, digits "
                    "and '_', or null for rows that are in no official split"
                )
        known = [*OFFICIAL_SPLITS, *self.further_splits, NO_SPLIT]
        if self.split and self.split not in known:
            raise ValueError(
                f"split: {self.split!r} is unknown. {did_you_mean(self.split, known)} Name a "
                "further held-out split under `splits`."
            )
        return self

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if sum(getattr(self, key) is not None for key in _ORIGINS) != 1:
            raise ValueError("give one of `path`, `url`, `x`, `snscrape` and `youtube`")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs the file's `sha256`, which `sha256sum FILE` prints")
        if self.is_live and (self.survey or self.sheet or self.sha256):
            raise ValueError("a live search has no `survey`, `sheet` or `sha256`")
        if self.survey and self.consent is not None:
            raise ValueError("a survey's `consent` goes under `survey`")
        if self.survey and (self.flags or self.columns.keys() - {"created_at"}):
            raise ValueError("a survey's columns and flags go under `survey.questions`")
        return self

    def check_against(self, recipe: Recipe) -> None:
        if sum(source.name == self.name for source in recipe.sources) > 1:
            raise ValueError(f"two sources are named {self.name!r}. Give each its own `name`")
        asked = [name for s in recipe.sources if s.survey for name in s.survey.questions]
        for name, task in recipe.tasks.items():
            if task.question and task.question not in asked:
                hint = did_you_mean(task.question, asked)
                raise ValueError(f"tasks.{name}: no survey asks {task.question!r}. {hint}")
            scored = self.survey and name in self.survey.scales and not task.source_columns
            if scored and task.type != "continuous":
                raise ValueError(f"tasks.{name} is labelled by a scale: set `type: continuous`")
