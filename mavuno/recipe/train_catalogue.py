"""Every model that a recipe can name. A new one is an entry here, and a class under train/."""

from dataclasses import dataclass, field
from typing import Any

from mavuno.recipe.train_models import (
    AverageSettings,
    ClassicalSettings,
    EmbeddingsSettings,
    EncoderSettings,
    FewShotSettings,
    ModelSettings,
    NgramSettings,
    ScratchSettings,
)

Values = dict[str, Any]


@dataclass(frozen=True)
class ModelKind:
    settings: type[ModelSettings]  # the keys that it takes
    # Its class under mavuno.train, imported on use so that the default models load no torch.
    code: str
    description: str  # as the dataset card says it
    defaults: Values = field(default_factory=dict)
    needs_torch: bool = False
    reads_respondent: bool = False


def _ngram(description: str, reads_respondent: bool = False) -> ModelKind:
    return ModelKind(NgramSettings, "ngram.model.Ngram", description, {}, False, reads_respondent)


def _frozen(description: str, reads_respondent: bool = False) -> ModelKind:
    defaults = {"checkpoint": "FacebookAI/xlm-roberta-large"}
    code = "embeddings.Embeddings"
    return ModelKind(EmbeddingsSettings, code, description, defaults, True, reads_respondent)


def _classical(name: str, **defaults: Any) -> ModelKind:
    description = f"{name} on TF-IDF weights of words"
    return ModelKind(ClassicalSettings, "classical.Classical", description, defaults)


def _scratch(name: str, **defaults: Any) -> ModelKind:
    description = f"{name}, trained from scratch"
    return ModelKind(ScratchSettings, "neural.scratch.Scratch", description, defaults, True)


def _encoder(name: str, checkpoint: str | None) -> ModelKind:
    defaults = {
        "checkpoint": checkpoint,
        "epochs": 4,
        "patience": None,
        "batch_size": 16,
        "learning_rate": 3e-5,
        "balance": "tuned",
        "schedule": "linear",
        "dropout": 0.1,
        "max_length": 256,
    }
    description = f"{name}, fine-tuned"
    return ModelKind(EncoderSettings, "neural.encoder.Encoder", description, defaults, True)


_LINEAR = "a linear model on word and character n-grams"
_VECTORS = f"{_LINEAR} and a frozen encoder's vectors"
_ALL_ANSWERS = "which reads all of a person's answers"

MODELS: dict[str, ModelKind] = {
    "trivial": ModelKind(ModelSettings, "trivial.Trivial", "the commonest label, or the mean"),
    "ngram": _ngram(_LINEAR),
    "respondent": _ngram(f"{_LINEAR}, {_ALL_ANSWERS}", reads_respondent=True),
    "embeddings": _frozen(_VECTORS),
    "respondent-embeddings": _frozen(f"{_VECTORS}, {_ALL_ANSWERS}", reads_respondent=True),
    "logistic": _classical("logistic regression", ngrams=3, sublinear=False),
    "naive-bayes": _classical("naive Bayes"),
    "linear-svm": _classical("a linear support vector machine"),
    "rbf-svm": _classical("a support vector machine with an RBF kernel"),
    "random-forest": _classical("a random forest"),
    "cnn": _scratch("a convolutional network"),
    "lstm": _scratch("an LSTM"),
    "bilstm": _scratch("a bidirectional LSTM"),
    "cnn-lstm": _scratch("a convolutional network under an LSTM"),
    "wmbnn": _scratch("a bidirectional LSTM on words' morphemes", dimension=50, filters=50),
    "encoder": _encoder("a pretrained encoder", None),
    "distilbert": _encoder(
        "multilingual DistilBERT", "distilbert/distilbert-base-multilingual-cased"
    ),
    "distilbert-english": _encoder("English DistilBERT", "distilbert/distilbert-base-uncased"),
    "mbert": _encoder("multilingual BERT", "google-bert/bert-base-multilingual-cased"),
    "xlm-r": _encoder("XLM-RoBERTa", "FacebookAI/xlm-roberta-base"),
    "afriberta": _encoder("AfriBERTa", "castorini/afriberta_large"),
    "afroxlmr": _encoder("AfroXLMR", "Davlan/afro-xlmr-base"),
    "swahbert": _encoder("SwahBERT", "pranaydeeps/SwahBERT-base-cased"),
    "few-shot": ModelKind(
        FewShotSettings,
        "few_shot.FewShot",
        "a large language model that is shown a few examples",
        {"llm": {"shots": 3}},
    ),
    "average": ModelKind(AverageSettings, "learner.Average", "the mean of other models' scores"),
}
