"""Refits the name finder: `python -m scripts.fit_names FOLDER`. It needs torch and Faker.

FOLDER holds `scowl/` (the word lists of Debian's package scowl), and the .conll files of the Broad
Twitter Corpus and of WNUT 2017's training and development parts, each set in a folder of its own.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from mavuno.text.names import network
from mavuno.text.names.features import (
    LETTER_STEPS,
    NAME_LISTINGS,
    Listing,
    NameLexicon,
    WordShape,
    affixes,
    name_keys,
)
from mavuno.text.spelling import ORDER, SYMBOLS, WEIGHTS, letter_runs
from mavuno.text.words import Tokens, tokenise
from scripts import name_data

HIDDEN = 32
CUES = 1500
EPOCHS = 5
# How often a listed word is shown as unlisted, so that the network learns to do without the lists.
HIDDEN_NAMES, HIDDEN_PLACES, HIDDEN_BODIES, HIDDEN_WORDS = 0.4, 0.3, 0.2, 0.04


def fit_letters(words: pl.DataFrame) -> pl.DataFrame:
    """Logistic weights on runs of letters: names over ordinary words, and names over places."""
    listing, frequency = pl.col("listing"), pl.col("frequency")
    names = words.filter(listing.is_in(NAME_LISTINGS[:2]), frequency <= 1)
    rivals = {
        "word": words.filter(listing == Listing.NONE, frequency > 0, pl.col("uses") > 0),
        "place": words.filter(listing.is_in([Listing.PLACE, Listing.REGION, Listing.BODY])),
    }
    local = np.where(names["listing"] == Listing.LOCAL_NAME, 1, 0.25)
    sizes = [SYMBOLS**order for order in range(1, ORDER + 1)]
    # A run that reaches back past a word's opening would read the word before it.
    within = np.concatenate([_is_within_word(np.arange(size), size) for size in sizes])
    columns = {}
    for rival, others in rivals.items():
        codes, starts = letter_runs(pl.concat([names["key"], others["key"]]))
        shapes = [(len(starts) - 1, size) for size in sizes]
        runs = hstack([csr_array((np.ones(len(codes)), codes % s[1], starts), s) for s in shapes])
        used = np.flatnonzero((runs.sum(axis=0) >= 3) & within)
        weights = np.concatenate([local, np.full(len(others), local.sum() / len(others))])
        model = LogisticRegression(C=0.4, solver="liblinear", fit_intercept=False, random_state=0)
        model.fit(runs.tocsr()[:, used], np.arange(len(weights)) < len(names), weights)
        columns[rival] = np.zeros(sum(sizes), dtype=np.int8)
        columns[rival][used] = (model.coef_[0] * LETTER_STEPS).round()
    table = pl.DataFrame(columns).with_columns(
        order=np.repeat(np.arange(ORDER, dtype=np.uint8), sizes),
        code=np.concatenate([np.arange(size, dtype=np.int32) for size in sizes]),
    )
    return table.filter((pl.col("word") != 0) | (pl.col("place") != 0))


def _is_within_word(codes: np.ndarray, size: int) -> np.ndarray:
    inner = [SYMBOLS**place for place in range(1, ORDER) if SYMBOLS ** (place + 1) < size]
    return np.all([codes >= 0, *(codes // unit % SYMBOLS != 0 for unit in inner)], axis=0)


def with_cues(words: pl.DataFrame, tokens: Tokens, labels: np.ndarray) -> pl.DataFrame:
    """Numbers the words, marks and affixes that stand most often near a name or a place."""
    near = np.convolve(np.isin(labels, (name_data.PERSON, name_data.PLACE)), np.ones(5), "same")
    uses = np.bincount(tokens.ids, (labels == name_data.OTHER) * (0.1 + (near > 0)))
    counts = pl.DataFrame({"key": name_keys(tokens.spelt), "uses": uses})
    counts = pl.concat([counts, counts.with_columns(key=affixes(counts["key"]))])
    # A cue would let the network know a group or a place by heart, which teaches it nothing.
    listed = words.filter(pl.col("listing").is_between(Listing.PLACE, Listing.BODY))["key"]
    counts = counts.filter(~pl.col("key").is_in(listed.implode()))
    ranked = counts.group_by("key").sum().sort(pl.col("uses").round(3), "key").tail(CUES)
    cues = ranked.select("key", cue=pl.int_range(1, CUES + 1, dtype=pl.UInt16))
    return words.join(cues, on="key", how="full", coalesce=True).fill_null(0).sort("key")


def token_features(lexicon: NameLexicon, tokens: Tokens, labels: np.ndarray) -> np.ndarray:
    """Tokens by features, with some of the words shown as if no list had them."""
    keys = name_keys(tokens.spelt)
    entries = lexicon.look_up(keys)
    # A model recognises the words that it was fitted on, so each half judges the other.
    sides = [
        pl.Series([zlib.crc32(k.encode()) % 2 for k in of]) for of in (keys, lexicon.words["key"])
    ]
    halves = [fit_letters(lexicon.words.filter(sides[1] != side)) for side in (0, 1)]
    first, second = (NameLexicon(lexicon.words, runs).letter_odds(keys) for runs in halves)
    odds = np.where(sides[0].to_numpy()[:, None] == 0, first, second)
    unlisted = entries.with_columns(pl.col("listing", "frequency", "cue") * 0)
    unlisted = unlisted.with_columns(word=odds[:, 0], place=odds[:, 1])
    listing, frequency, uses = (entries[c].to_numpy() for c in ("listing", "frequency", "uses"))
    word = np.select([frequency > 3, uses == 1, uses == 2], [0, 0.9, 0.5], HIDDEN_WORDS)
    word[(listing != Listing.NONE) | (entries["cue"] > 0).to_numpy()] = 0
    chances = np.select(
        [labels == name_data.PERSON, labels == name_data.PLACE, labels == name_data.BODY],
        [HIDDEN_NAMES, HIDDEN_PLACES, HIDDEN_BODIES],
        word[tokens.ids],
    )
    hidden = (np.random.default_rng(0).random(len(labels)) < chances) & (frequency < 3)[tokens.ids]
    both = np.vstack([lexicon.describe(tokens.forms, found) for found in (entries, unlisted)])
    return both[tokens.ids + hidden * len(keys)]


def examples(features: np.ndarray, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Per place, its inputs in one numbering: the window's, the style's, and 0 for an edge."""
    ids, width = np.arange(len(rows)), network.FIRST_INPUTS[-1] + CUES + 1
    columns = []
    for slot, step in enumerate(network.WINDOW):
        beside = network.neighbours(ids, rows, places, step)
        columns.append(
            (features[beside] + network.FIRST_INPUTS + slot * width + 1) * (beside >= 0)[:, None]
        )
    styles = network.text_styles(features, ids, rows, rows[-1] + 1)[rows[places]]
    own = len(network.WINDOW) * width + 1 + styles * len(WordShape) + features[places, 0]
    return np.column_stack([*columns, own])


def fit_network(inputs: np.ndarray, is_name: np.ndarray) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    window = len(network.WINDOW) * (network.FIRST_INPUTS[-1] + CUES + 1)
    size = 1 + window + network.STYLES * len(WordShape)
    first = torch.nn.EmbeddingBag(size, HIDDEN, mode="sum", padding_idx=0)
    second = torch.nn.Linear(HIDDEN, 1)
    torch.nn.init.normal_(first.weight, std=0.03)
    optimiser = torch.optim.AdamW([*first.parameters(), *second.parameters()], weight_decay=0.15)
    x, y = torch.from_numpy(inputs), torch.from_numpy(is_name).float()
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(x)).split(1024)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=len(batches))
    is_cue = x[0] * 0
    is_cue[len(network.FIRST_INPUTS) - 1 :: len(network.FIRST_INPUTS)] = 1
    for batch in batches:
        shown = x[batch] * (torch.rand(len(batch), x.shape[1]) >= 0.15 * is_cue)
        odds = second(torch.relu(first(shown)))[:, 0]
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(odds, y[batch]).backward()
        optimiser.step()
        schedule.step()
    weights = (first.weight.detach().numpy()[1:] * network.STEPS).round().astype(np.int16)
    output = torch.cat([second.weight[0], second.bias]).detach().numpy() * network.STEPS
    return {
        "inputs": weights[:window].reshape(len(network.WINDOW), -1, HIDDEN),
        "styles": weights[window:].reshape(network.STYLES, len(WordShape), HIDDEN),
        "output": output.round().astype(np.float64),
    }


def main(folder: Path) -> None:
    words = name_data.lexicon(folder)
    sentences = name_data.sentences(folder, words)
    tokens = tokenise(pl.Series([chunk for sentence in sentences for chunk, _ in sentence]))
    labels = np.array([label for sentence in sentences for _, label in sentence])[tokens.rows]
    rows = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))[tokens.rows]
    lexicon = NameLexicon(with_cues(words, tokens, labels), fit_letters(words))
    features = token_features(lexicon, tokens, labels)
    places = np.flatnonzero(network.is_candidate(features) & (labels != name_data.UNSURE))
    weights = fit_network(examples(features, rows, places), labels[places] == name_data.PERSON)
    np.savez_compressed(WEIGHTS / "name_network.npz", **weights)
    lexicon.words.drop("uses").write_parquet(WEIGHTS / "name_words.parquet", compression_level=19)
    lexicon.runs.write_parquet(WEIGHTS / "name_letters.parquet", compression_level=19)
    print(f"{len(words):,} words, {len(sentences):,} sentences, {len(places):,} examples")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
