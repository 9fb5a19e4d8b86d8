"""The recipe: one YAML file that describes a dataset, validated before any work starts."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from mavuno.errors import InputError, did_you_mean
from mavuno.recipe.curate import CurateSettings
from mavuno.recipe.evaluate import EvaluateSettings
from mavuno.recipe.label import LabelSettings
from mavuno.recipe.neighbours import default_overrides
from mavuno.recipe.release import ReleaseSettings
from mavuno.recipe.sources import Source
from mavuno.recipe.train import TrainSettings
from mavuno.recipe.votes import VoteSettings
from mavuno.settings import RecipePath, Settings
from mavuno.tasks import Task

UNDECIDED = "CHOOSE"  # what `init` writes where only the maintainer can say

_PATTERN_HINTS = {
    "name": "use letters, digits, '-', '_' and '.', such as ride-hailing",
    "version": "use three numbers, such as 1.0.0",
}


def _section() -> Any:
    # An empty dict is validated like a typed one, so its default paths resolve too.
    return Field(default_factory=dict)


class Recipe(Settings):
    """One dataset, from its sources to its release."""

    name: str = Field(pattern=r"^[A-Za-z0-9]([A-Za-z0-9._-]{0,94}[A-Za-z0-9])?$")
    """Names the dataset's folders under work/, vault/ and releases/."""
    version: str = Field(pattern=r"^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}$")
    """The semantic version that `release` writes."""
    license: str
    """The release's licence, as the Hub names it, such as cc-by-4.0."""
    sources: list[Source] = Field(min_length=1)
    """Where the text comes from."""
    matches: RecipePath = Path("matches/{name}.csv")
    """Your answers when a run cannot tell whether a row is an edit of a known record."""
    tasks: dict[str, Task] = {}
    """What is labelled, by name. Each task becomes a released column."""
    votes: VoteSettings = _section()
    curate: CurateSettings = _section()
    label: LabelSettings = _section()
    train: TrainSettings = _section()
    evaluate: EvaluateSettings = _section()
    release: ReleaseSettings = _section()

    @field_validator(
        "tasks", "votes", "curate", "label", "train", "evaluate", "release", mode="before"
    )
    @classmethod
    def _blank_section_means_defaults(cls, given: Any) -> Any:
        return {} if given is None else given

    @model_validator(mode="after")
    def _check_sections_together(self) -> Self:
        sections = [*self.sources, self.votes, self.curate, self.label, self.train]
        for section in [*sections, self.evaluate, self.release]:
            if check := getattr(section, "check_against", None):
                check(self)
        return self

    def check_tasks(self, names: Iterable[str | None], place: str) -> None:
        for name in names:
            if name is not None and name not in self.tasks:
                hint = did_you_mean(name, self.tasks)
                raise ValueError(f"{place}: there is no task {name!r}. {hint}")


def load_recipe(path: Path) -> Recipe:
    """Read and validate a recipe file."""
    if not path.is_file():
        raise InputError(f"There is no recipe at {path}. `mavuno init DIR` writes one.")
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {_yaml_problem(error)}") from error
    folder = path.resolve().parent
    recipe = parse_recipe(content, folder, origin=str(path))
    if "overrides" in recipe.curate.model_fields_set:
        return recipe
    curate = recipe.curate.model_copy(update={"overrides": default_overrides(folder, recipe.name)})
    curate.model_fields_set.discard("overrides")
    return recipe.model_copy(update={"curate": curate})


def parse_recipe(content: object, folder: Path, origin: str = "The recipe") -> Recipe:
    """Validate a recipe's content, with its paths taken from `folder`."""
    if not isinstance(content, dict):
        raise InputError(f"{origin} must hold keys such as name, version, license and sources.")
    if places := list(_undecided(content, "")):
        raise InputError(
            f"{origin} has choices to make: {', '.join(places)}. Replace each {UNDECIDED} with one "
            "of the answers in the comment above it."
        )
    try:
        context = {"folder": folder, "name": str(content.get("name", ""))}
        return Recipe.model_validate(content, context=context)
    except ValidationError as error:
        problems = dict.fromkeys(_describe(problem) for problem in error.errors())
        raise InputError("\n  ".join([f"{origin} needs fixing:", *problems])) from error


def _undecided(settings: object, place: str, depth: int = 5) -> Iterator[str]:
    """The depth is that of a survey's question. YAML's aliases could nest without end."""
    if isinstance(settings, str) and settings == UNDECIDED:
        yield place.removeprefix(".")
    elif isinstance(settings, dict) and depth:
        for key, value in settings.items():
            yield from _undecided(value, f"{place}.{key}", depth - 1)
    elif isinstance(settings, list) and place == ".sources":
        for index, value in enumerate(settings):
            yield from _undecided(value, f"{place}[{index}]", depth - 1)


def _yaml_problem(error: Exception) -> str:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    return f"line {mark.line + 1}: {problem}" if mark else str(error)


def _describe(problem: Any) -> str:
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])[1:]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "string_pattern_mismatch" and place in _PATTERN_HINTS:
        message = _PATTERN_HINTS[place]
    return f"{place}: {message}" if place else message
