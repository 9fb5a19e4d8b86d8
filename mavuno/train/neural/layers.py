"""The networks of the Kiswahili paper. Padding never changes what they answer."""

import torch
from torch import nn

from mavuno.recipe.train_models import ScratchSettings

PADDING = 0
_WORD_WIDTHS = (3, 4, 5)
_MORPHEME_WIDTHS = (2, 3, 4)
_WORD_CLASS_SIZE = 25


def _masked_max(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return states.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


class Convolutions(nn.Module):
    """Filters of several widths, each giving one value at every position."""

    def __init__(self, size: int, filters: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(size, filters, w, padding=w // 2) for w in widths)
        self.size = filters * len(widths)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        channels, length = vectors.transpose(1, 2), vectors.shape[1]
        maps = [layer(channels)[..., -length:] for layer in self.layers]
        return torch.cat(maps, dim=1).relu().transpose(1, 2)


class Recurrent(nn.Module):
    """Stacked LSTMs. Reversing each text by hand is several times faster than packing them."""

    def __init__(self, size: int, settings: ScratchSettings, directions: int) -> None:
        super().__init__()
        self.size, self.pooling = settings.hidden * directions, settings.pooling
        self.layers = nn.ModuleList(
            nn.ModuleList(
                nn.LSTM(given, settings.hidden, batch_first=True) for _ in range(directions)
            )
            for given in [size] + [self.size] * (settings.layers - 1)
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        rows, last = torch.arange(len(mask), device=mask.device), mask.sum(dim=1) - 1
        places = torch.arange(mask.shape[1], device=mask.device)
        reverse = rows[:, None], torch.where(mask, last[:, None] - places, places)
        for depth, (forwards, *backwards) in enumerate(self.layers):
            given = self.dropout(vectors) if depth else vectors
            ahead = forwards(given)[0]
            behind = [layer(given[reverse])[0] for layer in backwards]
            vectors = torch.cat([ahead, *(states[reverse] for states in behind)], dim=2)
        if self.pooling == "max":
            return _masked_max(vectors, mask)
        return torch.cat([states[rows, last] for states in (ahead, *behind)], dim=1)


class WordEmbedding(nn.Embedding):
    def __init__(self, count: int, size: int) -> None:
        super().__init__(count, size, padding_idx=PADDING)
        self.weight.data *= 0.1
        self.size = size


class Morphemes(nn.Module):
    """WMBNN's word vectors: a CNN over each word's morphemes, beside its word class."""

    def __init__(self, count: int, word_classes: int, settings: ScratchSettings) -> None:
        super().__init__()
        self.morphemes = WordEmbedding(count, settings.dimension)
        self.word_classes = WordEmbedding(word_classes, _WORD_CLASS_SIZE)
        self.filters = Convolutions(settings.dimension, settings.filters, _MORPHEME_WIDTHS)
        self.size = self.filters.size + _WORD_CLASS_SIZE

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """A word is its class, then its morphemes. Each distinct word is encoded once."""
        words, places = ids.flatten(0, 1).unique(dim=0, return_inverse=True)
        maps = self.filters(self.morphemes(words[:, 1:]))
        forms = (maps * (words[:, 1:, None] != PADDING)).max(dim=1).values
        vectors = torch.cat([forms, self.word_classes(words[:, 0])], dim=1)
        return nn.functional.embedding(places.view(ids.shape[:2]), vectors)


class TextNetwork(nn.Module):
    padding = PADDING
    tokens_a_pass = 16_384
    replayable = False

    def __init__(
        self, words: WordEmbedding | Morphemes, settings: ScratchSettings, outputs: int
    ) -> None:
        super().__init__()
        self.words, self.dropout = words, nn.Dropout(settings.dropout)
        size, self.convolutions, self.recurrent = words.size, None, None
        if settings.model in ("cnn", "cnn-lstm"):
            self.convolutions = Convolutions(size, settings.filters, _WORD_WIDTHS)
            size = self.convolutions.size
        if settings.model != "cnn":
            self.recurrent = Recurrent(
                size, settings, 2 if settings.model in ("bilstm", "wmbnn") else 1
            )
            size = self.recurrent.size
        self.head = nn.Linear(size, outputs)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        vectors = self.words(ids)
        if self.convolutions:
            vectors = self.convolutions(vectors)
        text = self.recurrent(vectors, mask) if self.recurrent else _masked_max(vectors, mask)
        return self.head(self.dropout(text))
