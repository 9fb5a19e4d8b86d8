"""The recipe's `label` section."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from mavuno.errors import did_you_mean
from mavuno.recipe.llm import Endpoint
from mavuno.settings import Label, Settings

if TYPE_CHECKING:
    from mavuno.recipe import Recipe

MergeMethod = Literal["skill", "majority"]


class Labeller(Endpoint):
    """An LLM that votes."""

    name: str = ""
    """Names it in the votes and the card. The default is the model."""
    tasks: list[str] = []
    """The tasks that it votes on. Left out, all but those that a survey scores."""
    check_rows: int = Field(default=500, ge=0)
    """How many human-labelled rows it also answers, for each task, to measure its agreement."""
    rows_per_request: int = Field(default=20, ge=1, le=200)
    """The most rows that share one request, and so one copy of the prompt."""
    trial: bool = False
    """Only compare it with the humans: it is asked about their rows alone, and decides no label."""
    guidelines: dict[str, str] = {}
    """By task, a prompt to use in place of the task's `guidelines`."""

    @property
    def annotator(self) -> str:
        return self.name or self.model

    @property
    def account(self) -> str:
        """The name under which the vault counts its spending."""
        return f"label {self.annotator}"


class LabelSettings(Settings):
    """Merging votes, asking LLMs and splitting."""

    seed: int = 42
    """Seeds every random choice of this stage."""
    merge: MergeMethod = "skill"
    """Weigh each vote by its annotator's measured skill, or count votes equally."""
    adjudicators: list[str] = []
    """Annotators whose human votes overrule all others."""
    codebooks: dict[str, dict[str, list[Label]]] = {}
    """By task and annotator: the labels that they had to choose from, for votes in files and
    columns. Left out, those that the task had when each vote was first seen."""
    llms: list[Labeller] = []
    """LLMs that vote where no human has."""
    test: float = Field(default=0.2, ge=0, lt=1)
    """The test split's share of the rows that can be evaluated on."""
    validation: float = Field(default=0.1, ge=0, lt=1)
    """The validation split's share of them."""
    reserve: int = Field(default=3000, ge=0)
    """Unlabelled rows are reserved for humans until validation and test could hold this many."""
    folds: int | None = Field(default=None, ge=0, le=100)
    """Cross-validation folds; 0 for none. Left out, small sets with no official test get five."""
    epsilon: float = Field(default=0.15, ge=0, le=1)
    """The alternative annotator test's allowance: 0.2 for experts, 0.1 for crowd workers."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.test + self.validation >= 1:
            raise ValueError("`test` and `validation` must leave a share for training")
        if self.folds == 1:
            raise ValueError("`folds` is 0 for none, or at least 2")
        if len({llm.annotator for llm in self.llms}) < len(self.llms):
            raise ValueError("two `llms` share a model: give each its own `name`")
        return self

    def check_against(self, recipe: Recipe) -> None:
        for index, llm in enumerate(self.llms):
            recipe.check_tasks([*llm.tasks, *llm.guidelines], f"label.llms[{index}]")
        recipe.check_tasks(self.codebooks, "label.codebooks")
        sources = [source.name for source in recipe.sources]
        for name, settings in recipe.tasks.items():
            for source in settings.sources:
                if source not in sources:
                    raise ValueError(
                        f"tasks.{name}.sources: there is no source {source!r}. "
                        + did_you_mean(source, sources)
                    )
