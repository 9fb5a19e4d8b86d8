"""The recipe's `curate` section."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mavuno.errors import did_you_mean
from mavuno.recipe.expectations import expectation_types, is_row_wise
from mavuno.settings import OneOrMore, RecipePath, Settings
from mavuno.text.lexicons import LexiconName
from mavuno.text.tags import LANGUAGES

UNKNOWN = "unknown"

SurveyFlag = Literal[
    "failed_attention",
    "speeder",
    "straight_lining",
    "echoes_question",
    "pasted_answer",
    "repeat_respondent",
    "discloses_diagnosis",
]


def country_code(typed: str) -> str:
    if typed.lower() == UNKNOWN:
        return UNKNOWN
    if not (len(typed) == 2 and typed.isalpha()):
        raise ValueError("Use two letters, such as KE, or unknown.")
    return typed.upper()


def county_name(typed: str) -> str:
    from mavuno.text.places import COUNTIES, canonical_county

    if county := UNKNOWN if typed.lower() == UNKNOWN else canonical_county(typed):
        return county
    raise ValueError(did_you_mean(typed, COUNTIES))


def language_code(typed: str) -> str:
    code = "und" if typed.lower() == UNKNOWN else typed.lower()
    if code not in LANGUAGES:
        raise ValueError(f"Use a code: {', '.join(LANGUAGES)} or unknown.")
    return code


def _kept_language(typed: str) -> str:
    return "sheng" if typed.lower() == "sheng" else language_code(typed)


class Expectation(Settings):
    """One of Great Expectations' checks, added to a table's suite."""

    type: str
    """Its name, such as expect_column_value_lengths_to_be_between."""
    kwargs: dict[str, Any] = {}
    """Its arguments, such as {column: clean_text, min_value: 10}."""
    where: dict[str, str] = {}
    """Check only the rows with these values, such as {kind: post}."""
    table: Literal["raw", "curated", "released"] = "curated"
    """The table that it checks."""
    severity: Literal["quarantine", "warn", "stop"] = "stop"
    """When it fails: remove the failing rows, warn, or stop the run."""
    title: str = ""
    """What the report calls it."""

    @model_validator(mode="after")
    def _check_it_can_run(self) -> Self:
        if self.type not in (known := expectation_types()):
            raise ValueError(
                f"no expectation is named {self.type!r}. {did_you_mean(self.type, known)}"
            )
        if self.severity == "quarantine" and not is_row_wise(self.type):
            raise ValueError(
                f"{self.type} judges the whole table, so it has no rows to quarantine. "
                "Use the severity warn or stop."
            )
        if self.severity == "quarantine" and self.table == "released":
            raise ValueError("rows are quarantined during curation. Use the table raw or curated.")
        if "row_condition" in self.kwargs:
            raise ValueError(
                "a row_condition would run as code. Put `where: {kind: post}` beside kwargs."
            )
        return self


class DuplicateSettings(Settings):
    """Which copies are removed. Duplicates that stay are flagged, and share a split."""

    remove: Literal["near", "exact", "ids"] = "near"
    """Remove near and exact copies, exact copies only, or only repeated ids."""
    threshold: float = Field(default=0.8, ge=0.6, le=1)
    """The Jaccard similarity from which two texts are near duplicates."""


class SurveySettings(Settings):
    """Survey quality flags."""

    remove: list[SurveyFlag] = []
    """Flags whose rows are removed. By default they are only flagged, except that an answer that
    may disclose a diagnosis is held back until the overrides file rules on it."""
    speeder_share: float = Field(default=1 / 3, gt=0, lt=1)
    """A speeder took less than this share of the source's median time."""


class KeywordSettings(Settings):
    """The keyword filter. It reads each text before redaction, and ignores case."""

    keep: OneOrMore[str] = []
    """Keep only texts with one of these words or phrases. `kenya*` also matches Kenyans."""
    keep_file: RecipePath | None = None
    """More words to keep, one on each line."""
    keep_patterns: OneOrMore[str] = []
    """Regular expressions that also keep a text."""
    drop: OneOrMore[str] = []
    """Remove texts with one of these words or phrases, even if they have one to keep."""
    drop_file: RecipePath | None = None
    """More words to drop, one on each line."""
    drop_patterns: OneOrMore[str] = []
    """Regular expressions that also remove a text."""

    @field_validator("keep", "drop")
    @classmethod
    def _words(cls, given: list[str]) -> list[str]:
        for word in given:
            if not word.strip("* ") or "*" in word.removesuffix("*"):
                raise ValueError(f"{word!r} is no word. A * may only end one, as in kenya*.")
        return given

    @field_validator("keep_patterns", "drop_patterns")
    @classmethod
    def _patterns(cls, given: list[str]) -> list[str]:
        import polars as pl

        for pattern in given:
            try:
                matches_all = pl.Series([""]).str.contains(pattern).item()
            except pl.exceptions.PolarsError as error:
                cause = str(error).partition("error: ")[2].splitlines() or [""]
                raise ValueError(f"{pattern!r} is no valid pattern. {cause[-1]}") from error
            if matches_all:
                raise ValueError(
                    f"{pattern!r} matches even an empty text. Is there a stray | or *?"
                )
        return given


class CurateSettings(Settings):
    """Filters, redaction, duplicates and validation."""

    countries: OneOrMore[str] = []
    """Keep only these countries (ISO codes such as KE, or `unknown`). Empty keeps all."""
    counties: OneOrMore[str] = []
    """Keep only these Kenyan counties (or `unknown`). Empty keeps all."""
    languages: OneOrMore[str] = []
    """Keep only these languages (codes such as sw, `sheng`, or `unknown`). Empty keeps all."""
    language_model: Literal["mavuno", "langdetect"] = "mavuno"
    """What names each text's language. `langdetect` is slow, and repeats RideKE's method."""
    lexicons: dict[LexiconName, RecipePath] = {}
    """Word lists that extend the shipped ones, by the name of the list, such as sheng."""
    redact: bool = True
    """Replace personal data with placeholders."""
    keep_handles: OneOrMore[str] = []
    """Handles of brands and public figures, which stay in the text."""
    keep_names: OneOrMore[str] = []
    """Names of public figures, which stay in the text like those in the shipped list."""
    public_name_authors: int | None = Field(default=5, ge=2)
    """A name that so many authors write in public posts stays. With null, no name stays for how
    the corpus uses it."""
    keywords: KeywordSettings = Field(default_factory=KeywordSettings)
    duplicates: DuplicateSettings = Field(default_factory=DuplicateSettings)
    survey: SurveySettings = Field(default_factory=SurveySettings)
    protect_test: bool = True
    """Only flag, and never remove, a row of an official test set."""
    expectations: list[Expectation] = []
    """Checks to add to the generated suites."""
    overrides: RecipePath = Path("overrides.csv")
    """The maintainer's rulings on single rows."""

    @field_validator("countries", "counties", "languages")
    @classmethod
    def _known_values(cls, given: list[str], info: ValidationInfo) -> list[str]:
        readers = {"countries": country_code, "counties": county_name, "languages": _kept_language}
        values = []
        for typed in given:
            try:
                values.append(readers[str(info.field_name)](typed))
            except ValueError as error:
                raise ValueError(f"{typed!r} is not known. {error}") from error
        return values
