"""What every section of a recipe shares: strict keys and paths relative to the recipe."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema

from mavuno.errors import did_you_mean

T = TypeVar("T")

_DERIVED = SkipJsonSchema()
Derived = Annotated[T, _DERIVED]  # a field that a run fills in, and no recipe may set
# A class or an answer. YAML reads a bare true or false as a boolean.
Label = Annotated[str, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]


def _listed(given: Any) -> Any:
    is_one = isinstance(given, str | dict | BaseModel) or not isinstance(given, Iterable)
    return [given] if is_one else given


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]


class Settings(BaseModel):
    """A recipe section. The docstring under each field becomes the recipe reference."""

    model_config = ConfigDict(
        defer_build=True,  # most commands use few of the models
        extra="forbid",
        frozen=True,
        validate_default=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    @classmethod
    def recipe_keys(cls) -> dict[str, FieldInfo]:
        fields = cls.model_fields.items()
        return {f.alias or name: f for name, f in fields if _DERIVED not in f.metadata}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            known = cls.recipe_keys() if info.context else {*cls.recipe_keys(), *cls.model_fields}
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}. {did_you_mean(str(key), known)}")
        return given


def _beside_recipe(path: Path, info: ValidationInfo) -> Path:
    context = info.context or {}
    named = Path(str(path).replace("{name}", context.get("name", "{name}")))
    return Path(context.get("folder", "."), named.expanduser())


# A file, folder or glob; `{name}` stands for the dataset's name. Its content joins the cache key
# of the stage whose section holds it. A nested section resolves its default paths only when its
# own default is a dict: `Field(default={})`.
RecipePath = Annotated[Path, AfterValidator(_beside_recipe)]


def paths_in(settings: object) -> Iterator[Path]:
    """Every path in a dumped recipe section."""
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, dict):
        yield from paths_in(list(settings.values()))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from paths_in(value)
