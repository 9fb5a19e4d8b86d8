"""The models that a recipe can name, and each paper's exact settings for them."""

from typing import Any

Values = dict[str, Any]

_FINE_TUNING: Values = {
    "epochs": 5,
    "patience": 2,
    "batch_size": 16,
    "learning_rate": 2e-5,
    "balance": "weights",
    "schedule": "linear",
    "dropout": 0.1,
    "max_length": 128,
}
_CHECKPOINTS = {
    "encoder": None,
    "distilbert": "distilbert/distilbert-base-multilingual-cased",
    "distilbert-english": "distilbert/distilbert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "afriberta": "castorini/afriberta_large",
    "afroxlmr": "Davlan/afro-xlmr-base",
    "swahbert": "pranaydeeps/SwahBERT-base-cased",
}

# By name: the family of settings that it takes, and its defaults.
MODELS: dict[str, tuple[str, Values]] = {
    "trivial": ("trivial", {}),
    "ngram": ("ngram", {}),
    "respondent": ("ngram", {}),
    "logistic": ("classical", {"ngrams": 3, "sublinear": False}),
    "naive-bayes": ("classical", {}),
    "linear-svm": ("classical", {}),
    "rbf-svm": ("classical", {}),
    "random-forest": ("classical", {}),
    "cnn": ("scratch", {}),
    "lstm": ("scratch", {}),
    "bilstm": ("scratch", {}),
    "cnn-lstm": ("scratch", {}),
    "wmbnn": ("scratch", {"dimension": 50, "filters": 50}),
    **{name: ("encoder", {**_FINE_TUNING, "checkpoint": c}) for name, c in _CHECKPOINTS.items()},
    "few-shot": ("few-shot", {"llm": {"shots": 3}}),
    "average": ("average", {}),
}

_HEALTH_ENCODER: Values = {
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

# By preset, then by model or family. What a paper leaves unsaid keeps the model's default.
PRESETS: dict[str, dict[str, Values]] = {
    # Etori and Gini, "RideKE", section 4.2
    "rideke": {
        "encoder": {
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
        "encoder": {
            **_HEALTH_ENCODER,
            "objective": "classification",
            "batch_size": 16,
            "balance": "weights",
        },
        "few-shot": {**_HEALTH_LLM, "objective": "classification"},
    },
    "health-regression": {
        "encoder": {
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
        "scratch": _KISWAHILI_WORDS,
        "bilstm": {**_KISWAHILI_WORDS, "layers": 2},
        "wmbnn": {**_KISWAHILI_NETWORK, "forms": ["stopwords"], "dimension": 25, "filters": 50},
    },
}
