"""The recipe's `train` section."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    Field,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mavuno.errors import did_you_mean
from mavuno.recipe.train_catalogue import MODELS
from mavuno.recipe.train_models import AverageSettings, FittedSettings, ModelSettings
from mavuno.recipe.train_presets import PRESETS
from mavuno.settings import Settings

if TYPE_CHECKING:
    from mavuno.recipe import Recipe

PHASES = ("supervised", "pseudo")  # a pseudo-labelled model also reports as NAME-PHASE
SWAPPED = "-swapped"

Seed = Annotated[int, Field(ge=0, lt=2**31)]


def model_settings(given: str | dict[str, Any], context: Any = None) -> ModelSettings:
    """One entry of `models`: the model's defaults, under its preset, under what was typed."""
    typed = {"model": given} if isinstance(given, str) else given
    if not isinstance(typed, dict) or not isinstance(model := typed.get("model"), str):
        raise ValueError("give a model's name, or a mapping such as {model: ngram}")
    if model not in MODELS:
        raise ValueError(f"unknown model {model!r}. {did_you_mean(model, MODELS)}")
    family, defaults = MODELS[model].settings, MODELS[model].defaults
    named: dict[str, Any] = {"name": model}
    if (preset := typed.get("preset")) is not None:
        offered = {p: v for p, by in PRESETS.items() if (v := by.get(model, by.get(family)))}
        if str(preset) not in offered:
            raise ValueError(
                f"{model} has no preset {preset!r}. {did_you_mean(str(preset), offered)}"
            )
        named = {"name": f"{model}-{preset}", **offered[preset]}
    values = defaults | named | typed
    for key, value in values.items():
        # A nested mapping, such as `llm`, keeps the keys of the preset's that it does not name.
        if isinstance(value, dict) and isinstance(under := (defaults | named).get(key), dict):
            values[key] = under | value
    settings = family.model_validate(values, context=context)
    if MODELS[model].reads_respondent and _adds_rows(settings):
        raise ValueError(f"{model} learns from people, so it cannot pseudo-label or repeat rows")
    return settings


def _adds_rows(settings: Any) -> bool:
    return bool(settings.pseudo_labels or settings.name_swaps or settings.balance == "oversample")


class TrainSettings(Settings):
    """Which models are fitted."""

    models: list[SerializeAsAny[ModelSettings]] | None = None
    """The default is `ngram`, and for a survey `respondent`. `trivial` is always fitted."""
    preset: Literal["best"] | None = None
    """`best` adds the strongest models that this machine can fit: `ngram`, with the `neural` extra
    `embeddings`, and with a GPU also `xlm-r` and `ensemble`, the mean of the last two."""
    seeds: list[Seed] = Field([42], min_length=1)
    """Each model is fitted once for each seed. The first one's is saved."""

    @field_validator("models", mode="before")
    @classmethod
    def _resolve(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None:
            return None
        resolved = []
        for index, entry in enumerate(given if isinstance(given, list) else [given]):
            try:
                resolved.append(model_settings(entry, info.context))
            except ValidationError as error:
                problem = error.errors()[0]
                key = "".join(f"{part}: " for part in problem["loc"])
                message = problem["msg"].removeprefix("Value error, ")
                raise ValueError(f"model {index + 1}: {key}{message}") from error
        return resolved

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds must differ from each other")
        names = [] if any(m.model == m.name == "trivial" for m in self.listed) else ["trivial"]
        for model in self.listed:
            earlier = {m.name for m in self.listed if m.name in names}
            for member in model.of if isinstance(model, AverageSettings) else []:
                if member not in earlier:
                    raise ValueError(
                        f"{model.name} averages {member!r}, which is not listed before it. "
                        + did_you_mean(member, sorted(earlier))
                    )
            names.append(model.name)
            if isinstance(model, FittedSettings) and model.pseudo_labels:
                names += [f"{model.name}-{phase}" for phase in PHASES]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"two models are called {repeated[0]!r}; give one another `name`")
        return self

    @property
    def listed(self) -> list[ModelSettings]:
        """The models, each with `name_swaps` as its control and then as NAME-swapped."""
        found: list[ModelSettings] = []
        for model in self.models or []:
            if getattr(model, "name_swaps", False):
                found.append(model.model_copy(update={"name_swaps": False}))
                model = model.model_copy(update={"name": model.name + SWAPPED})
            found.append(model)
        return found

    def check_against(self, recipe: Recipe) -> None:
        for model in self.listed:
            recipe.check_tasks(model.tasks, f"train.models, {model.name}")
