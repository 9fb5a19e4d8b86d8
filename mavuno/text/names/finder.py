"""Finds the runs of words that name a person, in each text by itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mavuno.text.names.features import (
    NAME_LISTINGS,
    POSSESSIVE,
    Listing,
    WordShape,
    name_keys,
    shipped_lexicon,
)
from mavuno.text.names.figures import figures
from mavuno.text.names.network import is_candidate, neighbours, shipped_network
from mavuno.text.words import Tokens, between, tokenise

PLACEHOLDER = "<name>"
# Log odds. A leak costs more than a lost word, so a word is masked at less than even odds.
SURE, LIKELY, POSSIBLE = 2.0, -0.9, -2.0
# For a capitalised unknown word, a rare word, an everyday word that is a name too, and any other.
_DOUBT = (-1.0, 0.0, 0.5, 4.0)
# In posts, most odd words are slang, slips and brands. For a run with a known name, and without.
_CHATTY_DOUBT = (1.2, 2.6)
_CHATTY = r"^(?:[@#].|<url>|\p{So}|(?i-u:the|is|you|of|this|that|for|are|with|was|my|have)$)"
_SET_APART = _CHATTY_DOUBT[0] + 0.05  # just enough to be masked in a post
_MOST_ROUNDS = 8
_PARTICLES = ["al", "el", "bin", "binti", "ibn", "ole", "arap", "van", "von", "de"]


@dataclass(frozen=True)
class Names:
    """What the finder made of a column's tokens."""

    vocabulary: "Vocabulary"
    is_name: np.ndarray  # per token: it names a person, public or not
    # The private names in order: `row`, the bytes `start` and `end`, `name` (its words' keys),
    # `odds` (its best word's), `listed` (a word of it is a known name), and `masked`, which is
    # false for a word that is only possibly a name. Its text may be `chatty`.
    mentions: pl.DataFrame
    # Per form that could be a name: its key (`name`), its `uses`, how many of those are `sure` to
    # be a name and how many a `plain` word, how many are `famed`, in a figure's full name, and
    # whether it is `unknown` to the lexicon.
    usage: pl.DataFrame


@dataclass(frozen=True)
class Vocabulary:
    """The lexicon's view of a column's forms, with the placeholder as one more form."""

    tokens: Tokens

    @cached_property
    def forms(self) -> pl.Series:
        return pl.concat([self.tokens.forms, pl.Series([PLACEHOLDER])])

    @cached_property
    def entries(self) -> pl.DataFrame:
        spelt = pl.concat([self.tokens.spelt, pl.Series([PLACEHOLDER])])
        return shipped_lexicon().look_up(name_keys(spelt))

    @cached_property
    def features(self) -> np.ndarray:
        return shipped_lexicon().describe(self.forms, self.entries)

    @cached_property
    def is_rare(self) -> np.ndarray:
        """Per form: it is hardly ever an ordinary word."""
        return (self.entries["frequency"] <= 1).to_numpy()

    @cached_property
    def doubt(self) -> np.ndarray:
        """Per form, log odds against it, which correct for how the training text was made."""
        is_local = self.entries["listing"].to_numpy() == Listing.LOCAL_NAME
        is_title = self.features[:, 0] == WordShape.TITLE
        unknown = self.features[:, 1] == 0
        kinds = [
            unknown & is_title,
            self.is_rare,
            is_local | self.listed & (self.features[:, 0] > WordShape.LOWER),
        ]
        return np.select(kinds, _DOUBT[:3], _DOUBT[3])

    @cached_property
    def is_chatty(self) -> np.ndarray:
        """Per text: it has a handle, hashtag, link or emoji, or it has some English."""
        signs = self.tokens.flag(pl.col("form").str.contains(_CHATTY))
        chatty = np.zeros(self.tokens.texts, dtype=bool)
        chatty[self.tokens.rows[signs]] = True
        return chatty

    @cached_property
    def links(self) -> np.ndarray:
        """Per form and then for a text's edge: it is an initial, may join two names, is a stop."""
        initial = self.features[:, 0] == WordShape.INITIAL
        particle = self.entries["key"].is_in(_PARTICLES).to_numpy()
        return np.pad(
            [initial, initial | particle, (self.forms == ".").to_numpy()], ((0, 0), (0, 1))
        )

    @cached_property
    def listed(self) -> np.ndarray:
        return np.isin(self.entries["listing"], NAME_LISTINGS)


def find_names(texts: pl.Series, keep: tuple[str, ...] = ()) -> Names:
    """Public figures, and the names in `keep`, are names but not mentions."""
    vocabulary = Vocabulary(tokens := tokenise(texts))
    places, ids, rows = np.arange(len(tokens.ids)), tokens.ids, tokens.rows
    could_be, score = (
        is_candidate(vocabulary.features),
        shipped_network().scorer(vocabulary.features),
    )
    cover = figures(keep).coverer(vocabulary.entries["key"])
    is_name, found = np.zeros(len(ids), dtype=bool), []
    # A mask changes its neighbours' context. Reading on until nothing changes makes sure that
    # redacting a redacted text does nothing.
    for turn in range(_MOST_ROUNDS):
        candidates = np.flatnonzero(could_be[ids])
        odds = score(ids, rows, candidates)
        odds -= vocabulary.doubt[ids[candidates]]
        odds[_is_set_apart(vocabulary, ids, rows, candidates, odds)] = _SET_APART
        odds[_is_unit(vocabulary, ids, rows, candidates)] = -np.inf
        in_full, alone = cover(ids, rows)
        runs, named = _runs(vocabulary, ids, rows, candidates, odds, (in_full, alone))
        is_name[places[named]] = True
        if not turn:
            usage = _usage(vocabulary, ids[candidates], odds, ids[in_full])
        masked = runs.filter("masked")
        first, last = masked["first"].to_numpy(), masked["last"].to_numpy()
        again = np.zeros(tokens.texts, dtype=bool)
        again[rows[first]] = True
        settled = runs.filter(runs["masked"].to_numpy() | ~again[rows[runs["first"].to_numpy()]])
        found.append(_located(vocabulary, settled, places))
        if masked.is_empty():
            break
        stays, ids = again[rows], ids.copy()
        stays[between(first + 1, last + 1)], ids[first] = False, len(tokens.forms)
        places, ids, rows = places[stays], ids[stays], rows[stays]
    return Names(vocabulary, is_name, pl.concat(found).sort("row", "start"), usage)


def _runs(
    vocabulary: Vocabulary,
    ids: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    odds: np.ndarray,
    covered: tuple[np.ndarray, np.ndarray],
) -> tuple[pl.DataFrame, np.ndarray]:
    """The private runs by their `first` and `last` token, and the places of all names' words."""
    keys = vocabulary.entries["key"]
    in_full, alone = covered
    # A doubtful word does not cost a public figure their name, and a full name stands by itself.
    known = np.concatenate([in_full, alone])
    near = [known[neighbours(ids, rows, known, step) >= 0] + step for step in (-1, 1)]
    beside = _among(candidates, np.concatenate(near))
    is_figure = _among(candidates, alone)
    chosen = (odds > np.where(beside & ~is_figure, 1, POSSIBLE)) | is_figure
    chosen &= ~_among(candidates, in_full)
    odds = np.where(is_figure & vocabulary.is_rare[ids[candidates]], np.maximum(odds, 0), odds)
    places, odds = candidates[chosen], odds[chosen]
    words = pl.DataFrame(
        {
            "place": places,
            "run": np.cumsum(~_continues(vocabulary, ids, rows, places)),
            "key": keys.gather(ids[places]),
            "odds": odds,
            "listed": vocabulary.listed[ids[places]],
            "public": is_figure[chosen],
        }
    )
    runs = words.group_by("run", maintain_order=True).agg(
        pl.col("odds", "listed").max(),
        pl.col("public").all(),
        first=pl.col("place").first(),
        last=pl.col("place").last(),
        name=pl.col("key"),
    )
    runs = runs.with_columns(chatty=vocabulary.is_chatty[rows[runs["first"].to_numpy()]])
    doubt = (
        pl.when("public").then(0).when("listed").then(_CHATTY_DOUBT[0]).otherwise(_CHATTY_DOUBT[1])
    )
    runs = runs.with_columns(
        pl.col("name").list.join(" "), pl.col("odds") - doubt * pl.col("chatty")
    )
    runs = runs.with_columns(masked=pl.col("odds") > LIKELY)
    likely = runs.filter("masked")
    named = between(likely["first"].to_numpy(), likely["last"].to_numpy() + 1)
    return runs.filter(~pl.col("public")), np.concatenate([named, in_full])


def _is_set_apart(
    vocabulary: Vocabulary, ids: np.ndarray, rows: np.ndarray, places: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """A doubted local name that alone has a capital inside a sentence, as in "and Grace owes"."""
    shapes, entries = np.append(vocabulary.features[:, 0], WordShape.MARK), vocabulary.entries
    is_local = (entries["listing"] == Listing.LOCAL_NAME) & (entries["frequency"] < 4)
    found = (is_local.to_numpy() & (shapes[:-1] == WordShape.TITLE))[ids[places]]
    found &= (odds > POSSIBLE) & (odds < _SET_APART)
    before, after = (shapes[neighbours(ids, rows, places[found], step)] for step in (-1, 1))
    found[found] = (before == WordShape.LOWER) & (after <= WordShape.LOWER)
    return found


def _is_unit(
    vocabulary: Vocabulary, ids: np.ndarray, rows: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """An everyday word in lower case after a number, as in "500 bob"."""
    shapes, words = np.append(vocabulary.features[:, 0], WordShape.MARK), ids[places]
    is_plain = (shapes[words] == WordShape.LOWER) & ~vocabulary.is_rare[words]
    return is_plain & (shapes[neighbours(ids, rows, places, -1)] == WordShape.NUMBER)


def _among(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(places, others, kind="table")


def _continues(
    vocabulary: Vocabulary, ids: np.ndarray, rows: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Whether each word goes on with the name before it, at once or after an initial or "bin"."""
    gaps = np.diff(places, prepend=-9)
    is_initial, is_link, is_stop = vocabulary.links
    before, earlier = (neighbours(ids, rows, places, step) for step in (-1, -2))
    joined = (gaps == 1) | (gaps == 2) & is_link[before]
    joined |= (gaps == 3) & is_stop[before] & is_initial[earlier]
    owns = vocabulary.forms.gather(ids[places]).str.contains(POSSESSIVE).to_numpy()
    return joined & (np.diff(rows[places], prepend=-1) == 0) & ~np.roll(owns, 1)


def _located(vocabulary: Vocabulary, runs: pl.DataFrame, places: np.ndarray) -> pl.DataFrame:
    tokens = vocabulary.tokens
    first, last = places[runs["first"].to_numpy()], places[runs["last"].to_numpy()]
    size = tokens.forms.gather(tokens.ids[last]).str.replace(POSSESSIVE, "").str.len_bytes()
    where = {
        "row": tokens.rows[first],
        "start": tokens.offsets[first],
        "end": tokens.offsets[last] + size.to_numpy(),
    }
    return pl.DataFrame(where).cast(pl.UInt32).hstack(runs.drop("run", "public", "first", "last"))


def _usage(
    vocabulary: Vocabulary, ids: np.ndarray, odds: np.ndarray, famed: np.ndarray
) -> pl.DataFrame:
    size = len(vocabulary.forms)
    counts = {
        "name": vocabulary.entries["key"],
        "sure": np.bincount(ids[odds > SURE], minlength=size),
        "plain": np.bincount(ids[odds <= POSSIBLE], minlength=size),
        "famed": np.bincount(famed, minlength=size),
        "uses": np.bincount(ids, minlength=size),
        "unknown": vocabulary.features[:, 1] == 0,
    }
    return pl.DataFrame(counts).filter(pl.col("uses") > 0)


def mask(texts: pl.Series, mentions: pl.DataFrame) -> pl.Series:
    """The texts with a placeholder, or what a column `shown` has, for each mention in order."""
    if mentions.is_empty():
        return texts
    row, end, text = pl.col("row"), pl.col("end"), pl.col("text")
    since = pl.when(row == row.shift()).then(end.shift()).otherwise(0)
    shown = pl.col("shown") if "shown" in mentions.columns else PLACEHOLDER
    parts = mentions.with_columns(text=texts.gather(mentions["row"]).cast(pl.Binary)).select(
        "row",
        before=text.bin.slice(since, pl.col("start") - since).cast(pl.String) + shown,
        rest=pl.when(row.ne_missing(row.shift(-1))).then(text).bin.slice(end).cast(pl.String),
    )
    joined = parts.group_by("row").agg("before", pl.col("rest").last())
    return texts.clone().scatter(joined["row"], joined["before"].list.join("") + joined["rest"])
