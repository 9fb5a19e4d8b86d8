"""Batches of texts of about one length, so that little time goes on padding."""

from collections.abc import Sequence

import numpy as np
import torch

from mavuno.errors import InputError
from mavuno.train.neural.devices import autocast, dtype_of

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


class TokenBudget:
    """How many tokens go through a network at once. It shrinks when the device's memory is full."""

    def __init__(self, on_a_cpu: int, device: torch.device) -> None:
        self.tokens = on_a_cpu * (1 if device.type == "cpu" else _GPU_APPETITE)

    def passes(self, lengths: np.ndarray) -> list[np.ndarray]:
        """Every row once, longest first, in as few passes as the budget allows."""
        order = np.argsort(-lengths, kind="stable")
        parts = []
        while len(order):
            size = max(1, self.tokens // lengths[order[0]])
            parts.append(order[:size])
            order = order[size:]
        return parts

    def shrink(self, lengths: np.ndarray) -> None:
        """Halve the largest pass, after these texts ran out of memory."""
        largest = max(len(part) * lengths[part[0]] for part in self.passes(lengths))
        if largest <= lengths.max():
            raise InputError(
                "The GPU ran out of memory on a single text. Lower `max_length`, choose a smaller "
                "model, or stop whatever else uses the GPU."
            )
        self.tokens = largest // 2
        torch.cuda.empty_cache()


def padded(
    tokens: Sequence[np.ndarray], rows: np.ndarray, padding: int, length: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """These rows' tokens as one array of at least this length, and the mask of the real ones."""
    chosen = [tokens[row] for row in rows]
    lengths = np.array([len(text) for text in chosen])
    mask = np.arange(max(lengths.max(), length)) < lengths[:, None]
    ids = np.full(mask.shape + chosen[0].shape[1:], padding, dtype=np.int64)
    ids[mask] = np.concatenate(chosen)
    return ids, mask


def outputs_of(module: torch.nn.Module, tokens: Sequence[np.ndarray], precision: str) -> np.ndarray:
    """The network's raw outputs for at least one text, in their order."""
    device, lengths = next(module.parameters()).device, np.array([len(text) for text in tokens])
    budget = TokenBudget(module.tokens_a_pass, device)

    def answer(rows: np.ndarray) -> torch.Tensor:
        inputs = padded(tokens, rows, module.padding)
        return module(*(torch.from_numpy(part).to(device) for part in inputs))

    module.eval()
    while True:
        batches = budget.passes(lengths)
        try:
            # Unlike inference mode, no_grad lets autocast convert each weight once for all batches.
            with torch.no_grad(), autocast(dtype_of(precision, device), device):
                outputs = torch.cat([answer(rows) for rows in batches])
            return outputs.float().cpu().numpy()[np.argsort(np.concatenate(batches))]
        except torch.OutOfMemoryError:
            pass  # leaving the handler frees the tensors that its traceback holds
        budget.shrink(lengths)
