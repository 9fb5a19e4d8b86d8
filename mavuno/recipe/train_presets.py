"""Each paper's exact settings for the models that it used."""

from mavuno.recipe.train_catalogue import Values
from mavuno.recipe.train_models import EncoderSettings, ScratchSettings

# The papers fine-tune the stock classifier, with nothing before it.
_STOCK_ENCODER: Values = {"pooling": "first", "pretrain": False, "max_length": 128}
_HEALTH_ENCODER: Values = {
    **_STOCK_ENCODER,
    "shared": False,
    "folds": True,
    "epochs": 5,
    "patience": None,
    "learning_rate": 1e-5,
}
_HEALTH_LLM: Values = {
    "folds": True,
    "llm": {"shots": 3, "temperature": 0.3, "max_tokens": 100, "top_p": 1.0},
}
_KISWAHILI_TEXT: Values = {"forms": ["stopwords", "lemmas"], "ngrams": 1, "sublinear": False}
_KISWAHILI_NETWORK: Values = {
    "epochs": 20,
    "patience": 3,
    "batch_size": 64,
    "learning_rate": 1e-3,
    "max_grad_norm": None,
    "balance": "weights",
    "pooling": "last",
    "hidden": 256,
    "folds": True,
}
_KISWAHILI_WORDS: Values = {
    **_KISWAHILI_NETWORK,
    "forms": ["stopwords", "lemmas"],
    "vectors": "fasttext",
    "dimension": 300,
}

# By preset, then by model or class of settings. What a paper leaves unsaid keeps its default.
PRESETS: dict[str, dict[str | type, Values]] = {
    # Etori and Gini, "RideKE", section 4.2
    "rideke": {
        EncoderSettings: {
            **_STOCK_ENCODER,
            "forms": ["rideke"],
            "balance": "none",
            "epochs": 10,
            "patience": None,
            "batch_size": 16,
            "learning_rate": 1e-5,
            "schedule": "constant",
            "weight_decay": 0.0,
            "max_grad_norm": None,
            "dropout": 0.1,
            "pseudo_labels": {"rule": "percentile", "percentile": 75, "epochs": 4},
        },
    },
    # The Swahili health taxonomy paper, appendix C
    "health": {
        "logistic": {"ngrams": 3, "max_features": 30_000, "regression_features": 10_000},
        EncoderSettings: {
            **_HEALTH_ENCODER,
            "objective": "classification",
            "batch_size": 16,
            "balance": "weights",
        },
        "few-shot": {**_HEALTH_LLM, "objective": "classification"},
    },
    "health-regression": {
        EncoderSettings: {
            **_HEALTH_ENCODER,
            "objective": "regression",
            "batch_size": 8,
            "balance": "none",
        },
        "few-shot": {**_HEALTH_LLM, "objective": "regression"},
    },
    # The Kiswahili text classification paper, sections 3 and 4
    "kiswahili": {
        "naive-bayes": {**_KISWAHILI_TEXT, "smoothing": 1.0},
        "linear-svm": _KISWAHILI_TEXT,
        "rbf-svm": _KISWAHILI_TEXT,
        "random-forest": {**_KISWAHILI_TEXT, "trees": 200, "depth": 10},
        ScratchSettings: _KISWAHILI_WORDS,
        "bilstm": {**_KISWAHILI_WORDS, "layers": 2},
        EncoderSettings: {**_STOCK_ENCODER, "patience": 3, "balance": "weights", "folds": True},
        "wmbnn": {**_KISWAHILI_NETWORK, "forms": ["stopwords"], "dimension": 25, "filters": 50},
    },
}
