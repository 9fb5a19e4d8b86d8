"""Batches of texts of about one length, so that little time goes on padding."""

from collections.abc import Sequence

import numpy as np
import torch

_BATCHES_SORTED_TOGETHER = 50  # enough to match lengths, and few enough to vary between epochs
_GPU_APPETITE = 16  # how many times a CPU's tokens a GPU takes in one pass


def training_batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Every row once, in batches of similar length that come in random order."""
    order, span = rng.permutation(len(lengths)), size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(order), span):
        run = order[start : start + span]
        run[:] = run[np.argsort(lengths[run], kind="stable")]
    batches = np.split(order, np.arange(size, len(order), size))
    return [batches[index] for index in rng.permutation(len(batches))]


def passes(lengths: np.ndarray, cpu_tokens: int, device: torch.device) -> list[np.ndarray]:
    """Every row once, longest first, in as few passes as the device's token budget allows."""
    budget = cpu_tokens * (1 if device.type == "cpu" else _GPU_APPETITE)
    order = np.argsort(-lengths, kind="stable")
    parts = []
    while len(order):
        size = max(1, budget // lengths[order[0]])
        parts.append(order[:size])
        order = order[size:]
    return parts


def padded(
    tokens: Sequence[np.ndarray], rows: np.ndarray, padding: int, device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """These rows' tokens as one tensor, and the mask of those that are real."""
    chosen = [tokens[row] for row in rows]
    lengths = np.array([len(text) for text in chosen])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape + chosen[0].shape[1:], padding, dtype=np.int64)
    ids[mask] = np.concatenate(chosen)
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)
