"""A first codebook, from the words that answers use together.

The method is non-negative matrix factorisation of TF-IDF (Lee and Seung 1999), in which an answer
may hold several themes, as it may for a coder.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.errors import InputError, did_you_mean
from mavuno.label.context import question_wording
from mavuno.label.groups import id_hashes, shuffled
from mavuno.recipe import Recipe
from mavuno.runtime import tables
from mavuno.runtime.workspace import Workspace
from mavuno.text.lexicons import Lexicons
from mavuno.text.morphology import analyse_word

_MOST_ANSWERS = 20_000
_FEWEST_ANSWERS_A_THEME = 3
_WORDS, _EXAMPLES = 8, 3
_EXAMPLE_LENGTHS = (30, 240)
_WORD = r"[^\W\d_][^\W\d_'’]*(?:['’][^\W\d_]+)?"
_PLACEHOLDER = r"<[a-z]+>|\[[A-Z_ ]+\]|@\w+|https?://\S+"
_FILLERS = ["wakati", "mara", "mwingine", "nyingi", "mingi", "wengi", "sana", "kabisa", "kiwango"]
_STRONG = 0.5  # an answer holds each theme that has this part of its strongest one's weight


@dataclass(frozen=True)
class Theme:
    name: str
    words: list[str]  # the most typical first
    examples: dict[str, str]  # redacted texts, by record id
    share: float  # of the answers that were read
    question: str | None = None
    meaning: str = ""


def propose(recipe: Recipe, workspace: Workspace, question: str | None, count: int) -> list[Theme]:
    """The commonest first. Rows held out for evaluation are not read."""
    question = _chosen_question(recipe, question)
    answers = _answers(recipe, workspace, question)
    wording = " ".join(answers["wording"].drop_nulls().unique())
    weights, typical, vocabulary = _factorised(answers["clean_text"], wording, count)
    holds = (weights > 0) & (weights >= _STRONG * weights.max(axis=1, keepdims=True))
    readable = answers["clean_text"].str.len_chars().is_between(*_EXAMPLE_LENGTHS).to_numpy()
    themes: list[Theme] = []
    for index in np.argsort(-holds.sum(axis=0), kind="stable"):
        words = [
            vocabulary[i] for i in np.argsort(-typical[index])[:_WORDS] if typical[index, i] > 0
        ]
        if not holds[:, index].any():
            continue
        own = np.flatnonzero(holds[:, index])
        best = own[np.lexsort((-weights[own, index], ~readable[own]))[:_EXAMPLES]]
        examples = answers[best].select("id", pl.col("clean_text").str.head(_EXAMPLE_LENGTHS[1]))
        name = unused(" ".join(words[:2]), [theme.name for theme in themes])
        themes.append(
            Theme(name, words, dict(examples.rows()), float(holds[:, index].mean()), question)
        )
    return themes


def _chosen_question(recipe: Recipe, question: str | None) -> str | None:
    asked = list(dict.fromkeys(q for s in recipe.sources if s.survey for q in s.survey.questions))
    if question is None and len(asked) > 1:
        raise InputError(f"Choose a `--question`: {', '.join(asked)}.")
    if question is not None and question not in asked:
        raise InputError(f"No survey asks {question!r}. {did_you_mean(question, asked)}")
    return question or next(iter(asked), None)


def _answers(recipe: Recipe, workspace: Workspace, question: str | None) -> pl.DataFrame:
    """A seeded sample, with one of each set of duplicates."""
    splits = tables.scan(workspace.folder("label") / "splits")
    free = splits.filter((pl.col("split") == "train") | pl.col("in_pool")).select("row")
    records = tables.scan(workspace.folder("curate") / "records")
    own = records.filter(pl.col("question").eq_missing(question)).join(free, "row", "semi")
    rows = own.select("row", "id", "duplicate_group").collect()
    rows = rows.sort(shuffled(id_hashes(rows["id"]), recipe.label.seed, "themes"))
    rows = rows.filter(pl.col("duplicate_group").fill_null(pl.col("row")).is_first_distinct())
    chosen = records.filter(pl.col("row").is_in(rows["row"].head(_MOST_ANSWERS).implode()))
    return chosen.select("id", "clean_text", question_wording(recipe)).sort("id").collect()


def _factorised(
    texts: pl.Series, wording: str, count: int
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Weights by answer and theme, weights by theme and word, and the words."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import TfidfVectorizer

    lexicons = Lexicons()
    empty = [*lexicons.entries("function_words"), *lexicons.entries("discourse_markers"), *_FILLERS]
    empty = [entry for entry in empty if " " not in entry]  # a phrase's words may mean something
    # Answers repeat their question's words, which tell none of them apart.
    ignored = {
        analyse_word(w).lemma for w in re.findall(_WORD, " ".join([*empty, wording]).lower())
    }
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def words_in(text: str) -> Iterator[str]:
        """Lemmas, so that a Swahili verb is one word whoever its subject is."""
        for word in re.findall(_WORD, text):
            if len(word) > 2 and (lemma := analyse_word(word).lemma) not in ignored:
                spellings[lemma][word] += 1
                yield lemma

    plain = texts.str.replace_all(_PLACEHOLDER, " ").str.to_lowercase()
    counter = TfidfVectorizer(
        analyzer=words_in, min_df=2, max_df=0.6, binary=True, max_features=10_000
    )
    try:
        matrix = counter.fit_transform(plain)
    except ValueError:  # no word is shared
        matrix = np.zeros((0, 0))
    if min(matrix.shape[0] // _FEWEST_ANSWERS_A_THEME, matrix.shape[1]) < count:
        raise InputError(
            f"{len(texts):,} different texts share too few words for {count} themes. Ask for a "
            "lower `--count`, or collect more."
        )
    model = NMF(count, init="nndsvda", max_iter=400, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = model.fit_transform(matrix)
    sizes = np.linalg.norm(model.components_, axis=1)  # so that themes' weights are comparable
    words = [spellings[lemma].most_common(1)[0][0] for lemma in counter.get_feature_names_out()]
    return weights * sizes, model.components_, words


def unused(name: str, taken: list[str]) -> str:
    return name if name not in taken else f"{name} {len(taken) + 1}"
