"""The settings of each family of models under `train.models`."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from mavuno.errors import did_you_mean
from mavuno.recipe.llm import Endpoint
from mavuno.settings import RecipePath, Settings

_MOST_TRIALS = 200
_NOT_SEARCHABLE = {
    "model",
    "name",
    "preset",
    "tasks",
    "folds",
    "grid",
    "pseudo_labels",
    "name_swaps",
}


class PseudoLabels(Settings):
    """Semi-supervised training, which is kept only if it beats its control on validation."""

    rule: Literal["shares", "freematch", "percentile"] = "shares"
    """Each class's surest rows in the labelled rows' shares, a moving threshold for each class,
    or RideKE's percentile of each batch."""
    epochs: int = Field(3, ge=1)
    """How many times the pool is labelled and trained on."""
    percentile: float = Field(75, ge=0, le=100)
    """For the `percentile` rule: taken over all classes' probabilities in a batch."""
    pool: int = Field(30_000, ge=1)
    """The most unlabelled rows to use; a larger pool is sampled."""


class ModelSettings(Settings):
    """What every model accepts. A bare name in `models` stands for `{model: NAME}`."""

    model: str
    """Which model, such as ngram, logistic, bilstm or xlm-r."""
    name: str = Field(pattern=r"^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$")
    """Names it in results. The default is the model, with its preset if it has one."""
    preset: str | None = None
    """A paper's exact settings: rideke, health, health-regression or kiswahili."""
    tasks: list[str] = []
    """The tasks to learn. Empty means all."""
    folds: bool = True
    """Also fit once for each cross-validation fold."""


class FittedSettings(ModelSettings):
    """What every model that learns from the training rows accepts."""

    balance: Literal["tuned", "none", "weights", "oversample"] = "none"
    """How rare classes get a fair hearing. `tuned` moves the decision thresholds on held-out rows,
    and in a network also weights classes by the square root of their rarity."""
    forms: list[Literal["rideke", "stopwords", "lemmas"]] = []
    """Rewrite texts first: RideKE's cleaning, without stop words, or as lemmas."""
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """Settings to search, each with its values. The best on validation data is kept."""
    pseudo_labels: PseudoLabels | None = None
    """Continue on the unlabelled pool. `true` takes the defaults."""
    name_swaps: bool = False
    """Also fit NAME-swapped, on further copies of the training texts with the names of ethnic
    groups, religions and genders exchanged. NAME stays as its control."""

    @field_validator("pseudo_labels", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return ({} if given else None) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        searchable = [key for key in type(self).model_fields if key not in _NOT_SEARCHABLE]
        size = 1
        for key, values in self.grid.items():
            if key not in searchable:
                raise ValueError(f"grid cannot search {key!r}. {did_you_mean(key, searchable)}")
            size *= len(values)
        if size > _MOST_TRIALS:
            raise ValueError(f"the grid has {size:,} points; keep it to {_MOST_TRIALS}")
        self.trials()
        return self

    def trials(self) -> list[Self]:
        """These settings at each point of the grid."""
        if not self.grid:
            return [self]
        fixed = self.model_dump(exclude={"grid"})
        points = (dict(zip(self.grid, v, strict=True)) for v in product(*self.grid.values()))
        return [self.model_validate(fixed | point) for point in points]


class NgramSettings(FittedSettings):
    """The `ngram` and `respondent` models."""

    balance: Literal["tuned", "none", "weights", "oversample"] = "tuned"
    """`tuned` moves the decision thresholds to where F1 is best on held-out training rows."""
    penalty: float = Field(1.0, gt=0)
    """Multiplies the ridge penalty."""


class PretrainedSettings(FittedSettings):
    """Where a pretrained encoder comes from."""

    checkpoint: str | None = None
    """Its name on the Hub."""
    path: RecipePath | None = None
    """Or a folder that holds it, with safetensors weights and its tokenizer."""
    revision: str | None = None
    """A commit of the checkpoint, to pin it."""

    @model_validator(mode="after")
    def _needs_weights(self) -> Self:
        if not (self.checkpoint or self.path):
            raise ValueError("give `checkpoint` (a name on the Hub) or `path` (a folder)")
        return self


class EmbeddingsSettings(NgramSettings, PretrainedSettings):
    """A frozen encoder's vectors, stacked with n-grams. It needs the `neural` extra."""

    layers: list[Annotated[int, Field(ge=0)]] = []
    """The layers whose mean token is read, each weighted on held-out rows. The default is 10, 14,
    16 and 18 of 24, or the same depths in another encoder."""
    max_length: int = Field(128, ge=8)
    """Tokens that the encoder reads from the start of each text."""


class ClassicalSettings(FittedSettings):
    """TF-IDF with `logistic`, `naive-bayes`, `linear-svm`, `rbf-svm` or `random-forest`."""

    ngrams: int = Field(2, ge=1, le=5)
    """The longest run of words that is a feature."""
    max_features: int | None = Field(30_000, ge=1)
    """The commonest features are kept."""
    regression_features: int | None = Field(10_000, ge=1)
    """The same, for predicting a continuous score."""
    sublinear: bool = True
    """Take the logarithm of counts."""
    c: float = Field(1.0, gt=0)
    """Inverse regularisation, for the logistic model and the SVMs."""
    smoothing: float = Field(0.1, gt=0)
    """Additive smoothing, for naive Bayes."""
    trees: int = Field(200, ge=1)
    """For the random forest."""
    depth: int | None = Field(None, ge=1)
    """For the random forest; null is unlimited."""


class NeuralSettings(FittedSettings):
    """What all neural models accept. They need the `neural` extra."""

    folds: bool = False
    """Also fit once for each cross-validation fold."""
    shared: bool = True
    """One network with a head for each task, or else a network for each."""
    objective: Literal["both", "classification", "regression"] = "both"
    """What is learnt of a continuous task: its side of the median, its value, or both."""
    epochs: int = Field(20, ge=1)
    """The most passes over the training rows."""
    patience: int | None = Field(3, ge=1)
    """Stop after this many epochs without a better validation score; null keeps the last."""
    batch_size: int = Field(32, ge=1)
    """Rows a step, however many processes share them."""
    learning_rate: float = Field(1e-3, gt=0)
    """Adam's highest step size."""
    schedule: Literal["constant", "linear"] = "constant"
    """`linear` warms up over a tenth of the steps, then falls to zero."""
    weight_decay: float = Field(0.0, ge=0)
    """AdamW's decoupled decay."""
    max_grad_norm: float | None = Field(1.0, gt=0)
    """Gradients are clipped to this length."""
    dropout: float = Field(0.3, ge=0, lt=1)
    """The share of activations dropped in training."""
    max_length: int = Field(200, ge=8)
    """Tokens read from the start of each text."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is bf16 where the GPU or CPU computes it natively, and fp16 on an older GPU."""
    processes: int | None = Field(None, ge=1)
    """Data-parallel processes, at most one for each GPU. The default is one."""
    repeats: int = Field(1, ge=1, le=20)
    """Train this many networks from different seeds, and average their scores."""


class ScratchSettings(NeuralSettings):
    """`cnn`, `lstm`, `bilstm`, `cnn-lstm` and `wmbnn`, which start from random weights."""

    vectors: Literal["random", "fasttext"] = "random"
    """Start word vectors from FastText, trained on the training rows and the pool."""
    dimension: int = Field(100, ge=2)
    """The size of a word's vector, or in WMBNN a morpheme's."""
    filters: int = Field(100, ge=1)
    """Convolution filters of each width."""
    hidden: int = Field(128, ge=1)
    """LSTM units in each direction."""
    layers: int = Field(1, ge=1)
    """Stacked LSTM layers."""
    pooling: Literal["max", "last"] = "max"
    """How LSTM states become one vector."""
    morphology: bool = True
    """For WMBNN. Off, each word is one morpheme with no word class."""

    @model_validator(mode="after")
    def _check_vectors(self) -> Self:
        if self.model == "wmbnn" and self.vectors == "fasttext":
            raise ValueError(
                "wmbnn builds word vectors from morphemes, so it takes no FastText ones"
            )
        return self


class EncoderSettings(NeuralSettings, PretrainedSettings):
    """A pretrained Hugging Face encoder: a named one, or `encoder` with `checkpoint` or `path`."""

    pooling: Literal["mean", "first"] = "mean"
    """Classify from the mean of a text's tokens, or from its first token."""
    pretrain: bool | Literal["auto"] = "auto"
    """First continue masked-language training on the training rows and the pool. `auto` does so
    when there is a GPU."""
    pretrain_epochs: int | None = Field(None, ge=1)
    """The default reads about four million tokens, in at most 30 epochs."""


class FewShotSettings(ModelSettings):
    """`few-shot`: an LLM as a benchmark model. Only `mavuno train` spends on it."""

    folds: bool = False
    """Also answer each cross-validation fold, with examples from the other folds."""
    llm: Endpoint
    """The endpoint, its budget and the number of `shots`, which here defaults to three."""
    objective: Literal["classification", "regression"] = "regression"
    """For a continuous task: ask whether it is high, or ask for its value."""

    @property
    def account(self) -> str:
        return f"train {self.name}"


class AverageSettings(ModelSettings):
    """`average`: the mean of other models' scores."""

    of: list[str] = Field(min_length=2)
    """The names of models that are listed before it."""

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if len(set(self.of)) < len(self.of):
            raise ValueError("`of` names a model twice")
        return self
