"""The recipe's `evaluate` section."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from mavuno.settings import RecipePath, Settings

if TYPE_CHECKING:
    from mavuno.recipe import Recipe


class NamedGroup(Settings):
    """A group to compare with everyone else. In the figures it is the privileged side."""

    attribute: str
    """The attribute that defines it, such as tribe."""
    values: list[str] = []
    """The values that belong. For tribe, a language family such as Bantu works too."""
    at_least: float | None = None
    """For a numeric attribute, the lowest value that belongs."""
    at_most: float | None = None
    """For a numeric attribute, the highest value that belongs."""
    rest: str = ""
    """What to call everyone else. The default is "not NAME"."""

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if bool(self.values) == (self.at_least is not None or self.at_most is not None):
            raise ValueError("give either `values`, or `at_least` and/or `at_most`")
        return self


class Intersections(Settings):
    """Named groups or attributes, alone and in every combination."""

    of: list[str] = []
    """The named groups or attributes to cross."""
    base: str | None = None
    """Instead of `of`: one that is part of every intersection."""
    others: list[str] = []
    """Those to cross `base` with."""
    depth: int = Field(default=7, ge=2)
    """The most that are crossed at once."""

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.base]), *self.of, *self.others]

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if not 2 <= len(set(self.names)) == len(self.names) <= 7:
            raise ValueError("name two to seven groups or attributes, and each of them once")
        return self


class OutsidePredictions(Settings):
    """A table of predictions by a model that was not trained here."""

    path: RecipePath
    """A CSV, xlsx, JSONL or Parquet file."""
    sheet: str | None = None
    """The sheet of a workbook."""
    model: str = ""
    """The model's name. The default is the file's `model` column, or else the file's name."""
    task: str | None = None
    """The task that `column` or `columns` predicts."""
    column: str | None = None
    """The column of predicted labels or values, where it is not named after the task."""
    columns: dict[str, str] = {}
    """Each label's column of scores, where it is not named LABEL or TASK_LABEL."""
    id: str = "id"
    """The column of record ids, or of the ids in a release."""
    text: str | None = None
    """Match rows by this column of raw texts instead, for a file that has no ids."""
    unseen: bool = False
    """The model was fitted on none of these rows, so training rows may be scored too."""

    @model_validator(mode="after")
    def _columns_belong_to_a_task(self) -> Self:
        if self.column and self.columns:
            raise ValueError("give `column` or `columns`, not both")
        if (self.column or self.columns) and not self.task:
            raise ValueError("say which `task` these columns predict")
        return self


class EvaluateSettings(Settings):
    """Scores, shares, the fairness audit and the error analysis."""

    seed: int = Field(default=42, ge=0)
    """Seeds every random choice of this stage."""
    resamples: int = Field(default=1000, ge=100, le=10_000)
    """How many bootstrap resamples, and how many permutations."""
    min_group: int = Field(default=30, ge=10)
    """A group with fewer people is too small to tell, and no figure of it is published."""
    attributes: list[str] | None = None
    """Audit each value of these against the rest. The default is every attribute that the sources
    declare, and for posts also language_group and county."""
    mentions: list[Literal["ethnic group", "religion", "gender"]] = [
        "ethnic group",
        "religion",
        "gender",
    ]
    """Audit texts by the groups of these kinds that they name, whoever wrote them."""
    groups: dict[str, NamedGroup] = {}
    """Further groups to audit against the rest, by name."""
    intersections: Intersections | None = None
    """Intersections to audit."""
    features: list[str] = Field(default=["sheng", "tribal", "loanwords", "code_mixing"])
    """The taxonomy features that errors are regressed on."""
    predictions: list[OutsidePredictions] = []
    """Outside models to score and audit beside the trained ones."""

    def check_against(self, recipe: "Recipe") -> None:
        for index, outside in enumerate(self.predictions):
            recipe.check_tasks([outside.task], f"evaluate.predictions[{index}].task")
