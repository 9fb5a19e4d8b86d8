"""The papers' TF-IDF baselines, as scikit-learn fits them."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR
from sklearn.utils.class_weight import compute_sample_weight

from mavuno.errors import InputError
from mavuno.recipe.train_models import ClassicalSettings
from mavuno.tasks import HIGH, VALUE, Task
from mavuno.train.continuous import ScoreScaler
from mavuno.train.examples import Examples, Scores
from mavuno.train.model import Model
from mavuno.train.thresholds import shifted

# Terms, one a line, and their weights. skops takes minutes over a vectoriser's own dictionary.
Words = tuple[str, np.ndarray]

_FILE = "estimators.skops"
_TRUSTED = ["sklearn.tree._tree.Tree", "scipy.sparse._csr.csr_matrix"]  # and what skops trusts
_MOST_KERNEL_ROWS = 30_000
_MARGIN_SLOPE = 2.0  # an SVM has no probabilities: a text on its margin is taken as 88% sure


class Classical(Model[ClassicalSettings]):
    """Learns one task: a classifier for each label or for all classes, and perhaps a regressor."""

    @property
    def task(self) -> Task:
        return self.tasks[0]

    def fit(self, train: Examples, validation: Examples) -> None:
        settings, target = self.settings, train.targets[self.task.name]
        if settings.model == "rbf-svm" and len(train) > _MOST_KERNEL_ROWS:
            raise InputError(
                f"{settings.name} would take hours on {len(train):,} rows; its limit is "
                f"{_MOST_KERNEL_ROWS:,}. Use linear-svm or ngram."
            )
        texts = self.read(train.texts).to_list()
        words, features = self._vectorised(texts, settings.max_features)
        columns = {
            "single": [target.argmax(axis=1)],
            "multi": list(target.T),
            "continuous": [target[:, -1]],
        }[self.task.type]
        classifiers = [self._fitted_classifier(features, column) for column in columns]
        self._fitted: dict[str, Any] = {"words": words, "classifiers": classifiers}
        if self.task.type == "continuous":
            self._fitted["scale"] = ScoreScaler.of(target).model_dump()
            if (regressor := self._regressor()) is not None:
                words, features = self._vectorised(texts, settings.regression_features)
                self._fitted["regression"] = [words, regressor.fit(features, target[:, VALUE])]

    def _vectoriser(self, **vocabulary: Any) -> TfidfVectorizer:
        ngrams, sublinear = (1, self.settings.ngrams), self.settings.sublinear
        return TfidfVectorizer(ngram_range=ngrams, sublinear_tf=sublinear, **vocabulary)

    def _features(self, words: Words, texts: list[str]) -> sparse.csr_matrix:
        vectoriser = self._vectoriser(vocabulary=words[0].split("\n"))
        vectoriser.idf_ = words[1]
        return vectoriser.transform(texts)

    def _vectorised(self, texts: list[str], most: int | None) -> tuple[Words, sparse.csr_matrix]:
        vectoriser = self._vectoriser(max_features=most)
        try:
            features = vectoriser.fit_transform(texts)
        except ValueError as error:
            raise InputError(
                f"{self.settings.name} found no words in the training texts of {self.task.name}. "
                "Use ngram, which also reads emoji and single letters."
            ) from error
        return ("\n".join(vectoriser.get_feature_names_out()), vectoriser.idf_), features

    def _fitted_classifier(self, features: sparse.csr_matrix, column: np.ndarray) -> Any:
        known = ~np.isnan(column)
        if not known.any():  # no row was coded for this label, so it is never predicted
            return DummyClassifier().fit(features[:1], [0])
        classes = column[known].astype(int)
        count, balanced = len(np.unique(classes)), self.settings.balance == "weights"
        classifier = self._classifier(count) if count > 1 else DummyClassifier()
        weights = compute_sample_weight("balanced", classes) if balanced else None
        return classifier.fit(features[known], classes, sample_weight=weights)

    def _classifier(self, classes: int) -> Any:
        settings, seed = self.settings, self.setup.seed
        match settings.model:
            case "logistic":
                solver = "liblinear" if classes == 2 else "lbfgs"
                return LogisticRegression(
                    C=settings.c, solver=solver, max_iter=1000, random_state=seed
                )
            case "naive-bayes":
                return MultinomialNB(alpha=settings.smoothing)
            case "linear-svm":
                return LinearSVC(C=settings.c, random_state=seed)
            case "rbf-svm":
                return SVC(C=settings.c)
        return RandomForestClassifier(settings.trees, max_depth=settings.depth, random_state=seed)

    def _regressor(self) -> Any:
        settings, seed = self.settings, self.setup.seed
        return {
            "logistic": LinearRegression(),
            "linear-svm": LinearSVR(
                C=settings.c, loss="squared_epsilon_insensitive", random_state=seed
            ),
            "rbf-svm": SVR(C=settings.c),
            "random-forest": RandomForestRegressor(
                settings.trees, max_depth=settings.depth, max_features="sqrt", random_state=seed
            ),
        }.get(settings.model)

    def shift(self, task: Task, offsets: np.ndarray) -> None:
        self._fitted["offsets"] = self._fitted.get("offsets", 0) + offsets

    def predict(self, examples: Examples) -> Scores:
        scores, offsets = self._scores(examples), self._fitted.get("offsets")
        return {self.task.name: scores if offsets is None else shifted(self.task, scores, offsets)}

    def _scores(self, examples: Examples) -> np.ndarray:
        fitted, texts = self._fitted, self.read(examples.texts).to_list()
        features, classifiers = self._features(fitted["words"], texts), fitted["classifiers"]
        if self.task.type == "single":
            return _probabilities(classifiers[0], features, len(self.task.labels))
        scores = np.column_stack([_probabilities(c, features, 2)[:, HIGH] for c in classifiers])
        if self.task.type == "continuous":
            words, regressor = fitted.get("regression", (None, None))
            value = None if words is None else regressor.predict(self._features(words, texts))
            scores = ScoreScaler(**fitted["scale"]).scores(value, scores[:, 0])
        return scores

    def save(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self._fitted, folder / _FILE)

    def restore(self, folder: Path) -> None:
        import skops.io

        self._fitted = skops.io.load(folder / _FILE, trusted=_TRUSTED)


def _probabilities(classifier: Any, features: sparse.csr_matrix, classes: int) -> np.ndarray:
    """A column for every class, including those that training never saw."""
    if hasattr(classifier, "predict_proba"):
        seen = classifier.predict_proba(features)
    else:
        margins = classifier.decision_function(features)
        seen = expit(_MARGIN_SLOPE * (np.c_[-margins, margins] if margins.ndim == 1 else margins))
    found = np.zeros((features.shape[0], classes))
    found[:, classifier.classes_] = seen / seen.sum(axis=1, keepdims=True)
    return found
