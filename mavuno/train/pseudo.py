"""Pseudo-labelling: which of its own answers a model is taught, epoch by epoch."""

from dataclasses import dataclass

import numpy as np

from mavuno.recipe.train_models import PseudoLabels
from mavuno.tasks import HIGH, Task
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner
from mavuno.train.summary import PseudoCount
from mavuno.train.thresholds import label_shares, matching_offsets, shifted

_TAUGHT_PART = 0.9  # of the pool, by the last epoch of the `shares` rule
_USUAL_BATCH = 32  # for the percentile rule, with a model that has no batches


def percentile_thresholds(probabilities: np.ndarray, batch: int, percentile: float) -> np.ndarray:
    """RideKE's rule: for each row, a percentile of its batch's probabilities over all classes."""
    batches = np.split(probabilities, np.arange(batch, len(probabilities), batch))
    return np.concatenate([np.full(len(part), np.percentile(part, percentile)) for part in batches])


def freematch_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """For each class: the mean confidence, lowered for the classes that are predicted less.

    Wang et al. 2023, "FreeMatch", equation 7, with the pool's exact means for its moving ones.
    """
    shares = probabilities.mean(axis=0)
    return probabilities.max(axis=1).mean() * shares / shares.max()


@dataclass(frozen=True)
class PseudoSelection:
    """Matrices of rows by classes."""

    predicted: np.ndarray
    accepted: np.ndarray  # the answer for this cell is taught, whether it is yes or no
    thresholds: np.ndarray


def _surest(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each column, the score that this share of the rows reaches."""
    ranked = np.vstack([np.ones(scores.shape[1]), -np.sort(-scores, axis=0)])
    return ranked[np.round(shares * len(scores)).astype(int), np.arange(len(shares))]


def select_by_share(
    task: Task, scores: np.ndarray, shares: np.ndarray, part: float
) -> PseudoSelection:
    """This part of the pool: each class's surest rows, in the shares of the labelled rows.

    A fixed threshold would teach the model mostly its commonest class, which it favours already.
    """
    if task.type == "continuous":
        task = task.model_copy(update={"type": "single", "labels": ["low", "high"]})
        scores, shares = (np.stack([1 - m[..., HIGH], m[..., HIGH]], -1) for m in (scores, shares))
    scores = shifted(task, scores, matching_offsets(task, scores, shares))
    predicted, thresholds = task.decide(scores), _surest(scores, shares * part)
    accepted = predicted & (scores >= thresholds)
    if task.type == "single":
        accepted = accepted.any(axis=1, keepdims=True)
    else:
        accepted |= ~predicted & (1 - scores >= _surest(1 - scores, (1 - shares) * part))
    return PseudoSelection(*np.broadcast_arrays(predicted, accepted, thresholds))


def select(task: Task, scores: np.ndarray, rule: PseudoLabels, batch: int) -> PseudoSelection:
    if task.type == "continuous":
        scores = np.column_stack([1 - scores[:, HIGH], scores[:, HIGH]])
        task = task.model_copy(update={"type": "single"})
    predicted = task.decide(scores)
    if rule.rule == "percentile":
        thresholds = percentile_thresholds(scores, batch, rule.percentile)[:, None]
        accepted = scores.max(axis=1, keepdims=True) >= thresholds
    elif task.type == "single":
        thresholds = freematch_thresholds(scores)
        accepted = (predicted & (scores >= thresholds)).any(axis=1, keepdims=True)
    else:  # each label is a choice between two classes
        no, thresholds = np.array([freematch_thresholds(np.c_[1 - p, p]) for p in scores.T]).T
        accepted = np.where(predicted, scores >= thresholds, 1 - scores >= no)
    return PseudoSelection(*np.broadcast_arrays(predicted, accepted, thresholds))


def _taught(task: Task, scores: np.ndarray, selection: PseudoSelection) -> np.ndarray:
    answers = selection.predicted.astype(float)
    if task.type == "continuous":
        answers[:, :HIGH] = scores[:, :HIGH]
    return np.where(selection.accepted, answers, np.nan)


def _counts(task: Task, selection: PseudoSelection, epoch: int) -> list[PseudoCount]:
    return [
        PseudoCount(
            epoch=epoch + 1,
            task=task.name,
            label=label,
            threshold=selection.thresholds[:, column].mean(),
            predicted=selection.predicted[:, column].sum(),
            accepted=(selection.predicted & selection.accepted)[:, column].sum(),
        )
        for column, label in enumerate(task.labels or ["low", "high"])
    ]


def self_train(
    learner: Learner, train: Examples, pool: Examples, rule: PseudoLabels
) -> list[PseudoCount]:
    """Continue a fitted model on its training rows and the pool rows that the rule accepts."""
    batch = getattr(learner.settings, "batch_size", _USUAL_BATCH)
    counts = []
    for epoch in range(rule.epochs):
        shuffled = pool.take(
            np.random.default_rng([learner.setup.seed, epoch]).permutation(len(pool))
        )
        # A survey task is about the answers to its question, and any other about no answers.
        wanted = {t.name: shuffled.answering(train.questions_of(t)) for t in learner.tasks}
        scores = learner.predict(shuffled, wanted)
        targets = {name: np.full_like(given, np.nan) for name, given in scores.items()}
        for task in learner.tasks:
            if (fitting := wanted[task.name]).any():
                given = scores[task.name][fitting]
                if rule.rule == "shares":
                    shares = label_shares(train.targets[task.name])
                    part = _TAUGHT_PART * (epoch + 1) / rule.epochs
                    selection = select_by_share(task, given, shares, part)
                else:
                    selection = select(task, given, rule, batch)
                targets[task.name][fitting] = _taught(task, given, selection)
                counts += _counts(task, selection, epoch)
        learner.refine(train, Examples(shuffled.rows, targets), epoch, rule.epochs)
    return counts
