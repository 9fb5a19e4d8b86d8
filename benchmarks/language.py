"""Accuracy of the language tagger, the taxonomy and the Swahili analyser, and the tagger's cost.

Given the folder that scripts/fit_language.py reads, it also tries foreign tweets and languages.
No text here was fitted on, except the survey answers in the taxonomy table.
"""

import random
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import cohen_kappa_score

from benchmarks import corpus
from benchmarks.measure import print_table
from mavuno.text.language import analyse, langdetect_languages, word_tags
from mavuno.text.lexicons import Lexicons
from mavuno.text.matching import Matcher
from mavuno.text.morphology import Analyser, analyse_word, shipped_stems
from mavuno.text.redaction import redact_column
from mavuno.text.tags import LANGUAGES
from mavuno.text.words import tokenise, words_of
from scripts import language_data as data

# Model-labelled without sight of the tagger's output: one tag for each of a post's `plain_words`.
LABELS = Path(__file__).with_name("language_labels.tsv")
NOT_SWAHILI_OR_ENGLISH = set(LANGUAGES) - {"sw", "en"}
Row = tuple[object, ...]


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[-'’][^\W_]+)*", re.sub(r"https?://\S+|[@#]\S+|&\w+;", " ", text))


def column(file: str, name: str) -> pl.Series:
    return pl.read_csv(data.DATA / file, infer_schema=False)[name]


def windows(texts: Iterable[str], size: int, each: int) -> pl.Series:
    chance = random.Random(0)
    sentences = [[word for word in plain_words(text) if word[0].isalpha()] for text in texts]
    starts = [(words, len(words) - size + 1) for words in sentences if len(words) >= size] * each
    return pl.Series(" ".join(words[(i := chance.randrange(n)) : i + size]) for words, n in starts)


def text_sets() -> Iterator[tuple[str, pl.Series, set[str]]]:
    """A name, its texts, and the answers that count as right."""
    yield "BRIGHTER test posts, as Swahili or English", data.brighter("test"), {"sw", "en"}
    yield "AfriSenti test tweets, as Swahili or English", data.afrisenti("test"), {"sw", "en"}
    for code, name in (("sw", "Swahili"), ("en", "English")):
        yield f"Three {name} words (SIB-200)", windows(data.sib(code, "held out"), 3, 10), {code}
    yield "Three Swahili words (AfriSenti test)", windows(data.afrisenti("test"), 3, 2), {"sw"}
    for code in data.SIB:
        yield f"SIB-200 sentences, `{code}`", data.sib(code, "held out"), {code}
    for code in data.PARALLEL:
        yield f"Everyday sentences, `{code}`", pl.Series(data.parallel(code, "held out")[0]), {code}
    yield "Bukusu sentences, `luy`", pl.Series(data.bukusu("held out")), {"luy"}
    indonesian = windows(data.sib("id", "held out"), 3, 10)
    yield "Three Indonesian words, as neither", indonesian, NOT_SWAHILI_OR_ENGLISH
    tweets = column("votes/afrisenti-kinyarwanda.csv", "text")[3000:]
    yield "Kinyarwanda tweets, as neither", tweets, NOT_SWAHILI_OR_ENGLISH


def foreign_sets(folder: Path) -> Iterator[tuple[str, pl.Series, set[str]]]:
    for code in ("pcm", "hau", "ibo", "yor", "twi", "tso", "por"):
        tweets = data.foreign_tweets(folder, code, "held out")
        yield f"AfriSenti test tweets, `{code}`, as neither", tweets, NOT_SWAHILI_OR_ENGLISH
    # One translation under another code is in Swahili.
    texts = [t for t in data.declarations(folder, "held out").values() if "Kila mtu" not in str(t)]
    paragraphs = [paragraph for text in texts for paragraph in text[1::2]]
    random.Random(0).shuffle(paragraphs)
    name = f"The UDHR in {len(texts)} unseen languages, as neither"
    yield f"{name}: paragraphs", pl.Series(paragraphs), NOT_SWAHILI_OR_ENGLISH
    for size in (6, 3):
        yield f"{name}: {size} words", windows(paragraphs, size, 1), NOT_SWAHILI_OR_ENGLISH


def case_rows() -> Iterator[Row]:
    posts = pl.concat(
        [
            column("kenyan-tweets/hate-speech-2021.csv", "tweet")[1::6],
            column("kenyan-tweets/safaricom-llm-labelled.csv", "Content")[1::6],
        ]
    )
    cases = (posts, posts.str.to_lowercase())
    typed, lower = (analyse(texts).drop("confidence")[:, :3].to_struct() for texts in cases)
    yield "Language, code-switched and Sheng", len(posts), f"{(typed == lower).mean():.1%}"
    first, second = ([[tag for _, tag in text] for text in word_tags(texts)] for texts in cases)
    same = np.mean([a == b for a, b in zip(first, second, strict=True)])
    yield "Every word's tag", len(posts), f"{same:.1%}"


def text_rows() -> Iterator[Row]:
    foreign = foreign_sets(Path(sys.argv[1])) if sys.argv[1:] else ()
    for name, texts, right in (*text_sets(), *foreign):
        ours = analyse(texts)["language"].is_in(right).mean()
        theirs = langdetect_languages(texts.head(300))["language"]
        wanted = ~theirs.is_in(["sw", "en"]) if len(right) > 2 else theirs.is_in(right)
        yield name, len(texts), f"{ours:.1%}", f"{wanted.mean():.1%}"


def spliced(count: int = 1000) -> list[list[tuple[str, str]]]:
    """Texts of two to four stretches, of one to six words, from each language in turn."""
    chance = random.Random(0)
    sentences = {
        code: [[w for w in plain_words(s) if w.isalpha()] for s in data.sib(code, "held out")]
        for code in ("sw", "en")
    }
    texts = []
    for _ in range(count):
        text = []
        for code in (chance.sample(list(sentences), 2) * 2)[: chance.randint(2, 4)]:
            words = chance.choice(sentences[code])
            start = chance.randrange(len(words))
            text += [(word, code) for word in words[start : start + chance.randint(1, 6)]]
        texts.append(text)
    return texts


def labelled_posts() -> list[tuple[str, list[tuple[str, str]]]]:
    sets = {
        "brighter": data.brighter("test"),
        "safaricom": column("kenyan-tweets/safaricom-llm-labelled.csv", "Content"),
        "hate-speech": column("kenyan-tweets/hate-speech-2021.csv", "tweet"),
    }
    return [
        (post := sets[name][row], list(zip(plain_words(post), tags.split(), strict=True)))
        for name, row, tags in pl.read_csv(LABELS, separator="\t").rows()
    ]


def compared(texts: list[str], truths: list[list[tuple[str, str]]]) -> pl.DataFrame:
    """Each labelled word, with its `truth` and the `tag` of the next token that holds it."""
    rows = []
    for tagged, truth in zip(word_tags(pl.Series(texts)), truths, strict=True):
        tokens = [pair for pair in tagged if not re.match(r"[@#]|https?://", pair[0])]
        place = 0
        for word, label in truth:
            found = next((i for i in range(place, len(tokens)) if word in tokens[i][0]), None)
            rows.append((word, label, "missed" if found is None else tokens[found][1]))
            if found is not None:
                place = found + tokens[found][0].endswith(word)
    return pl.DataFrame(rows, schema=["word", "truth", "tag"], orient="row")


def word_rows() -> Iterator[Row]:
    splices, truth = spliced(), pl.col("truth")
    posts = compared(*map(list, zip(*labelled_posts(), strict=True)))
    sets = {
        "Spliced SIB-200": compared([" ".join(w for w, _ in text) for text in splices], splices),
        "200 posts, every word": posts,
        "200 posts, without names and numbers": posts.filter(truth != "neutral"),
    } | {
        f"200 posts, `{t}`": posts.filter(truth == t)
        for t in ("sw", "en", "sheng", "mixed", "neutral")
    }
    for name, words in sets.items():
        yield name, len(words), f"{(words['truth'] == words['tag']).mean():.1%}"


def taxonomy_rows() -> Iterator[Row]:
    book = pl.read_excel(data.DATA / "health-survey" / "PredsSwahiliCulturalPsychData.xlsx")
    questions = [f"Text_{name}" for name in ("SubjectiveLit", "TrustPhys", "Anxiety", "Numeracy")]
    counts = analyse(pl.concat(book[question].cast(pl.String) for question in questions))
    names = {"code_mixing": "CodeMixed", "sheng": "Sheng", "tribal": "Tribal", "loanwords": "Loan"}
    for name, flag in (names | {"reduplication": "Reduplication"}).items():
        theirs = np.concatenate([book[f"{question}_{flag}"] for question in questions]) > 0
        ours = counts[f"tax_{name}"].to_numpy() > 0
        kappa = cohen_kappa_score(theirs, ours)
        yield name, theirs.sum(), ours.sum(), (theirs & ours).sum(), f"{kappa:.2f}"


def morphology_rows() -> Iterator[Row]:
    lines = (data.DATA / "lexicons" / "unimorph-verbs.tsv").read_text().splitlines()
    forms = [line.split("\t") for line in lines if line.strip()]
    verbs, nouns = shipped_stems()
    unseen = {lemma: verbs[lemma] for lemma in verbs.keys() - {lemma for lemma, _, _ in forms}}
    for name, known in (("its verbs removed from the table", unseen), ("as shipped", verbs)):
        analyser = Analyser(known, nouns)
        right = [analyser.analyse(form).lemma == lemma for lemma, form, _ in forms]
        yield f"UniMorph lemmas, {name}", len(right), f"{np.mean(right):.1%}"

    english = {w.lower() for text in data.sib("en", "held out") for w in plain_words(text)}
    whole = [len(analyse_word(word).morphemes) == 1 for word in english]
    yield "Distinct English words left whole", len(whole), f"{np.mean(whole):.1%}"

    lines = (data.DATA / "masakhapos-swa" / "test.txt").read_text().splitlines()
    tagged = [line.split() for line in lines if line.endswith((" NOUN", " VERB"))]
    # That corpus calls most infinitives nouns.
    same = [analyse_word(w).word_class == t.lower() for w, t in tagged if w[:2].lower() != "ku"]
    yield "MasakhaPOS test nouns and verbs, bar ku- words", len(same), f"{np.mean(same):.1%}"


def lexicon_rows() -> Iterator[Row]:
    sheng = column("lexicons/sheng-a-to-d.csv", "sheng")
    loans = pl.read_csv(data.DATA / "lexicons" / "wold-loanwords.csv", infer_schema=False)
    borrowed = loans.filter(pl.col("borrowed").str.starts_with("1"))["form"]
    for name, entries in (("sheng", sheng), ("loanwords", borrowed)):
        words = words_of(tokenise(entries.filter(~entries.str.contains(" "))))
        listed = Matcher(words, Lexicons()).listed(name)
        yield name, len(listed), f"{listed.mean():.1%}"


def cost_rows(count: int = 200_000) -> Iterator[Row]:
    texts = redact_column(pl.concat(corpus.posts(count))["text"])["text"]
    started = time.process_time()
    analyse(texts)
    yield "analyse", f"{(time.process_time() - started) / count * 1e6:.1f}"


def main() -> None:
    for columns, rows in (
        (["Texts", "Count", "Mavuno", "langdetect (first 300)"], text_rows),
        (["Words", "Count", "Right"], word_rows),
        (["Unchanged in lower case", "Posts", "Share"], case_rows),
        (["Category", "Authors", "Mavuno", "Both", "Kappa"], taxonomy_rows),
        (["Analyser", "Count", "Right"], morphology_rows),
        (["Lexicon", "Words in the outside list", "Covered"], lexicon_rows),
        (["Step", "CPU-seconds a million redacted posts"], cost_rows),
    ):
        print_table(columns, rows())
        print()


if __name__ == "__main__":
    main()
