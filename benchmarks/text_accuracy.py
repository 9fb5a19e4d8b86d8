"""Accuracy of places, redaction and duplicates on the reference data. Needs phonenumbers."""

import json
import random
import re
import string
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import numpy as np
import phonenumbers
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.cluster import pair_confusion_matrix

from benchmarks.corpus import DATA
from benchmarks.measure import print_table
from mavuno.text.duplicates import THRESHOLD, group, signatures
from mavuno.text.duplicates.shingles import comparable
from mavuno.text.normalise import normalise
from mavuno.text.places import canonical_county, locate_names
from mavuno.text.redaction import KINDS, redact_column

Row = tuple[str, str]


def column(pattern: str, name: str) -> pl.Series:
    tabs = {"separator": "\t", "quote_char": None} if pattern.endswith(".tsv") else {}
    tables = (
        pl.read_csv(file, infer_schema=False, encoding="utf8-lossy", **tabs)
        for file in sorted(DATA.glob(pattern))
    )
    return normalise(pl.concat(table[name] for table in tables).drop_nulls()).rename("text")


def real_posts() -> pl.Series:
    return pl.concat(
        [
            column("kenyan-tweets/hate-speech-2021.csv", "tweet"),
            column("kenyan-tweets/safaricom-llm-labelled.csv", "Content"),
            column("brighter-swa/*.csv", "text"),
            column("afrisenti-swa/*.tsv", "tweet"),
        ]
    )


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})"


def places() -> Iterator[Row]:
    table = pl.read_csv(DATA / "kenyan-tweets/hate-speech-2021.csv", infer_schema=False)
    locations = set(table["location"].drop_nulls())
    for dump in DATA.glob("dumps/*.jsonl"):
        found = re.findall(r'"location": ?("(?:[^"\\]|\\.)*")', dump.read_text(encoding="utf-8"))
        locations |= set(map(json.loads, found))
    held_out = [text for text in locations if text.strip() and crc32(text.encode()) % 2]
    labels = Path(__file__).with_name("kenyan_locations.txt").read_text().split()
    truth = pl.Series([f"{crc32(text.encode()):08x}" in labels for text in held_out])
    called = locate_names(pl.Series(held_out))["country"].eq_missing("KE")
    yield (
        f"Kenya, precision on {len(held_out)} locations",
        share((truth & called).sum(), called.sum()),
    )
    yield "Kenya, recall", share((truth & called).sum(), truth.sum())
    wards = pl.read_csv(DATA / "places/wards.csv")
    for level in ("constituency", "ward"):
        names, counties = wards.select(level, "county").unique().get_columns()
        found = locate_names(names)["county"]
        right = (found == pl.Series(map(canonical_county, counties))).sum()
        yield f"Bare {level} names in the right county", share(right, len(names))
        yield f"Bare {level} names in another county", share(found.count() - right, len(names))


def made_up_items(chance: random.Random) -> Iterator[tuple[str, str]]:
    """One of each kind, as a phrase and the part of it that must go."""

    def drawn(shape: str) -> str:
        letters = string.ascii_uppercase
        pools = {"9": string.digits, "@": letters, "*": letters + string.digits}
        return "".join(chance.choice(pools.get(mark, mark)) for mark in shape)

    phone = phonenumbers.parse(drawn(chance.choice(["+2547", "+2557", "+2567"]) + "9" * 8))
    yield "{}", phonenumbers.format_number(phone, chance.randrange(3))
    yield "{}", drawn(chance.choice("QRST") + chance.choice("ABCDEFGHIJKL") + "*9****@@")
    yield chance.choice(["ID {}", "id no. {}", "kitambulisho {}"]), drawn("29999999")
    yield chance.choice(["acc {}", "a/c no {}", "akaunti yangu ni {}"]), drawn("1999999999")
    yield "{}", drawn("A999999999@")
    yield "{}", drawn("K" + chance.choice("ABCD") + chance.choice(["@ 999@", "@999@"]))


def redaction(posts: pl.Series) -> Iterator[Row]:
    redacted = redact_column(posts)["text"]
    phones = [
        match.raw_string not in after
        for before, after in zip(posts.str.replace_all(r"http\S+|@\w+", ""), redacted, strict=True)
        for match in phonenumbers.PhoneNumberMatcher(before, "KE")
        if phonenumbers.number_type(match.number) == phonenumbers.PhoneNumberType.MOBILE
    ]
    yield (
        "Mobile numbers that phonenumbers finds in the posts, removed",
        share(sum(phones), len(phones)),
    )

    chance, texts, items = random.Random(0), [], []
    for words in posts.sample(1000, seed=0).str.split(" ").to_list():
        for phrase, item in made_up_items(chance):
            at = chance.randrange(len(words) + 1)
            texts.append(" ".join([*words[:at], phrase.format(item), *words[at:]]))
            items.append(item[-7:])
    left = redact_column(pl.Series(texts))["text"].str.contains(pl.Series(items), literal=True)
    yield "Made-up numbers and codes put into the posts, removed", share((~left).sum(), len(left))

    for name, texts in {
        "SIB-200 sentences": column("languages/sib200/*.tsv", "text"),
        "Survey answers": column("health-survey/*.csv", "Text_TrustPhys"),
    }.items():
        changed = (redact_column(texts).select(KINDS).sum_horizontal() > 0).sum()
        yield f"{name} changed", share(changed, len(texts))


def brute_force_groups(forms: list[str]) -> np.ndarray:
    """Connected components over the Jaccard similarity of every pair."""
    vectorizer = CountVectorizer(
        analyzer=lambda t: {t[i : i + 5] for i in range(max(len(t) - 4, 1))}
    )
    grams = vectorizer.fit_transform(forms)
    sizes, transposed, pairs = grams.getnnz(axis=1), grams.T.tocsr(), []
    for start in range(0, len(forms), 500):
        shared = (grams[start : start + 500] @ transposed).tocoo()
        union = sizes[shared.row + start] + sizes[shared.col] - shared.data
        close = shared.data / union >= THRESHOLD
        pairs.append(np.stack([shared.row[close] + start, shared.col[close]]))
    left, right = np.hstack(pairs)
    return connected_components(coo_array((np.ones(len(left)), (left, right))), directed=False)[1]


def duplicates(posts: pl.Series) -> Iterator[Row]:
    posts = posts.filter(comparable(posts).is_not_null())
    forms = comparable(posts)
    truth, found = brute_force_groups(forms.to_list()), group(signatures(posts))
    distinct = forms.is_first_distinct().to_numpy()
    for name, rows in (("All pairs", np.ones(len(posts), bool)), ("Near pairs only", distinct)):
        (_, extra), (missed, right) = pair_confusion_matrix(truth[rows], found[rows]) // 2
        yield f"{name}, precision on {rows.sum():,} posts", share(right, right + extra)
        yield f"{name}, recall", share(right, right + missed)


if __name__ == "__main__":
    print_table(
        ["Measure", "Result"], [*places(), *redaction(real_posts()), *duplicates(real_posts())]
    )
