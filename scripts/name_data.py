"""The word lists and labelled sentences that the name finder is fitted on.

A sentence is a list of chunks, each with a label. Only the English tweets have human labels. The
other text is labelled from the lists where they leave no doubt, and the rest of it is not scored.
"""

import gzip
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import polars as pl
from faker.providers.person import en, en_GB, en_IN, en_KE, en_NG, en_US

from mavuno.text.lexicons import shipped
from mavuno.text.names.features import NAME_LISTINGS, Listing, affixes, keys_of
from mavuno.text.names.figures import shipped_figures
from mavuno.text.places.gazetteer import TABLES
from scripts import language_data

SEEDS = Path(__file__).parent / "seeds" / "names"
OTHER, PERSON, PLACE, BODY, UNSURE = range(5)
Sentence = list[tuple[str, int]]

_CHUNK = re.compile(r"@?<\w+>|[@#]\w+|\w+(?:['’-]\w+)*|\S")
_NEVER = {"groups": Listing.GROUP, "places": Listing.REGION, "titles": Listing.TITLE}
_SCOWL_FREQUENCIES = {10: 3, 20: 3, 35: 2, 40: 1, 50: 1, 55: 1, 60: 1}
_NEEDS_SUBJECT = re.compile(r"(?:a(?:li|me|na|ta|ka|ki)|ha[kjt]|no|ose)[a-z]{3,}[aeio]$")
_TAKES_OBJECT = re.compile(r"(?:ku|[a-z]{1,2}(?:li|me|na|ta|ka))m[wb-df-hj-np-tv-z][a-z]{2,}a$")
_LINKS = ("ya", "na", "kwa", "la", "za", "wa", "kuwa", "kwamba", "gi", "kod", "mar", "ni")
_ABSTRACT = re.compile(r"...(?:isms?|ists?|ians?|ans|eans?|ese|ish|ic|ites?|ity|land|ia)$")
_EAST_AFRICA = ("KE", "TZ", "UG", "RW", "BI", "SO", "SS", "ET", "CD")


def keys(words: Iterable[str]) -> list[str]:
    return keys_of(pl.Series(list(words), dtype=pl.String)).to_list()


def seed(name: str) -> str:
    return re.sub(r"(?m)^#.*\n", "", (SEEDS / f"{name}.txt").read_text("utf-8"))


@cache
def never() -> dict[str, list[str]]:
    return {kind: text.split() for kind, text in re.findall(r"\[(.+)\]\n([^\[]*)", seed("never"))}


def _faker(*providers) -> list[str]:
    names = (n for p in providers for n in (*p.Provider.first_names, *p.Provider.last_names))
    return sorted({name.lower() for name in names if re.fullmatch(r"[A-Za-z']{3,}", name)})


@cache
def local_names() -> list[str]:
    return sorted({*seed("people").split(), *_faker(en_KE)} - _never_words())


@cache
def foreign_names() -> list[str]:
    return sorted({*_faker(en, en_US, en_GB, en_IN, en_NG)} - _never_words())


def _never_words() -> set[str]:
    return {word for words in never().values() for word in words}


@cache
def places(near: bool) -> list[str]:
    """East Africa's places and the world's countries, or the world's other places."""
    lines = gzip.decompress((TABLES / "gazetteer.tsv.gz").read_bytes()).decode().splitlines()
    rows = [line.split("\t") for line in lines]
    names = [row[0] for row in rows if (row[1] in _EAST_AFRICA or row[2] == "country") == near]
    kenyan = re.sub(r"(?m)^[#\[].*|\?", "", (TABLES / "kenya.txt").read_text("utf-8"))
    names += [name.strip().lower() for name in f"{kenyan},{seed('places')}".split(",")] * near
    return sorted({name for name in names if re.fullmatch(r"[a-z' ]{4,}", name)})


def _scowl(folder: Path, pattern: str) -> list[str]:
    files = sorted((folder / "scowl").glob(pattern))
    return [w for file in files for w in file.read_text("utf-8").split() if w.isalpha()]


@cache
def plain_texts() -> dict[str, list[str]]:
    sentences = language_data.sentences("fit")
    return {
        "posts": language_data.posts("fit").to_list(),
        "formal": [text for code in language_data.SIB for text in language_data.sib(code, "fit")],
        "everyday": [
            text for code in ("sw", "luo", "kln", "dav", "luy") for text in sentences[code]
        ],
        "answers": language_data.survey_answers().to_list(),
    }


def lexicon(folder: Path) -> pl.DataFrame:
    """`key`, `listing`, `frequency`, and the word's `uses` in lower case."""
    texts = [text for texts in plain_texts().values() for text in texts]
    texts += [" ".join(c for c, label in tweet if label == OTHER) for tweet in tweets(folder)]
    lower, capital = _uses_by_case(texts)
    listings = _listings(folder)
    frequency = {
        key: sum(count >= least for least in (1, 3, 15, 300))
        for key, count in lower.items()
        if count > capital[key] / 2 or (key not in listings and count > capital[key] / 8)
    }
    # Much of the everyday text has no capitals for names, so only careful text can clear a name.
    careful = [*plain_texts()["formal"], *plain_texts()["posts"], *plain_texts()["answers"]]
    small, large = _uses_by_case([*careful, *language_data.parallel("luo", "fit")[0]])
    for key, listing in listings.items():
        if listing in NAME_LISTINGS and small[key] < min(8, max(2, large[key] / 2)):
            frequency[key] = min(frequency.get(key, 0), int(lower[key] >= 3))
        elif listing in NAME_LISTINGS:
            frequency[key] = max(frequency.get(key, 0), 1 + (small[key] >= 8))
    lists = ("sheng", "loanwords", "medical_terms", "discourse_markers", "stopwords", "tribal")
    floors = [(2, [word.strip("-") for name in lists for word in shipped(name) if " " not in word])]
    floors += [(3, seed("words").split())]
    floors += [(f, _scowl(folder, f"*-words.{size}")) for size, f in _SCOWL_FREQUENCIES.items()]
    for floor, words in floors:
        for key in keys(words):
            frequency[key] = max(frequency.get(key, 0), floor)
    listed = sorted(key for key in {*listings, *frequency} if key.isalpha() and len(key) < 25)
    return pl.DataFrame(
        [(key, int(listings.get(key, 0)), frequency.get(key, 0), lower[key]) for key in listed],
        {"key": pl.String, "listing": pl.UInt8, "frequency": pl.UInt8, "uses": pl.Int64},
        orient="row",
    )


def _uses_by_case(texts: list[str]) -> tuple[Counter[str], Counter[str]]:
    typed = Counter(chunk for text in texts for chunk in _CHUNK.findall(text) if chunk[0].isalpha())
    lower, capital = Counter(), Counter()
    for key, (word, count) in zip(keys(typed), typed.items(), strict=True):
        (lower if word.islower() else capital)[key] += count
    return lower, capital


def _listings(folder: Path) -> dict[str, Listing]:
    figures = [word.lstrip("*") for entry in shipped_figures() for word in entry.split()]
    ordinary = {*seed("words").split(), *_scowl(folder, "*-words.[12]0")}
    local = {*keys(local_names()), *keys(w for w in figures if w not in ordinary and len(w) > 2)}
    near = set(keys(place for place in places(near=True) if " " not in place))
    near |= set(re.findall(r"\w{5,}", seed("places"))) - ordinary
    listings = dict.fromkeys(keys(_scowl(folder, "*-upper.[1-6]?")), Listing.PROPER_NOUN)
    towns = listings.keys() & set(places(near=False))
    listings |= dict.fromkeys(towns, Listing.PLACE)
    listings |= dict.fromkeys(keys(foreign_names()), Listing.FOREIGN_NAME)
    listings |= dict.fromkeys(near, Listing.PLACE) | dict.fromkeys(local, Listing.LOCAL_NAME)
    # A capitalised word with such an ending names a people, a creed or a plural.
    abstract = [k for k, v in listings.items() if v == Listing.PROPER_NOUN and _ABSTRACT.search(k)]
    listings |= dict.fromkeys(abstract, Listing.PLACE)
    both = (near & local) | ((near | towns) - local) & set(foreign_names())
    listings |= dict.fromkeys(both, Listing.NAME_OR_PLACE)
    for kind, words in never().items():
        listings |= dict.fromkeys(keys(words), _NEVER.get(kind, Listing.BODY))
    return listings


@cache
def tweets(folder: Path) -> list[Sentence]:
    """The Broad Twitter Corpus, and the training and development parts of WNUT 2017."""
    kinds = {"per": PERSON, "loc": PLACE, "org": BODY, "cor": BODY, "gro": BODY, "pro": BODY}
    found = []
    for file in sorted(folder.glob("*/*.conll")):
        text = re.sub(r"(?m)^([@#])\t\S+\n", r"\1", file.read_text("utf-8"))
        for block in re.split(r"\n\s*\n", text):
            sentence: Sentence = []
            for word, tag in re.findall(r"(?m)^(\S+)\t(\S+)$", block):
                label = kinds.get(tag[2:5].lower(), UNSURE if tag != "O" else OTHER)
                if word[0] in "@#" or word.startswith("http"):
                    sentence.append(({"@": "@user", "h": "<url>"}.get(word[0], word), OTHER))
                elif sentence and word.lower() in ("'s", "n't", "'m", "'re", "'ll", "'ve"):
                    sentence[-1] = (sentence[-1][0] + word, sentence[-1][1])
                else:
                    sentence.append((word, label))
            found.append(sentence)
    return found


def labelled_by_lists(texts: list[str], words: pl.DataFrame) -> Iterator[Sentence]:
    entries = {key: entry for key, *entry in words.select("key", "listing", "frequency").rows()}
    chunked = [_CHUNK.findall(text.replace("@<username>", "@user")) for text in texts]
    distinct = sorted({chunk for chunks in chunked for chunk in chunks})
    label_of = {
        chunk: _label(chunk, *entries.get(key, (0, 0)))
        for chunk, key in zip(distinct, keys(distinct), strict=True)
    }
    for chunks in chunked:
        labels = [label_of[chunk] for chunk in chunks]
        for at, chunk in enumerate(chunks):
            if chunk.istitle() and PERSON in labels[max(at - 1, 0) : at + 2] and at:
                labels[at] = {UNSURE: PERSON, OTHER: UNSURE}.get(labels[at], labels[at])
        yield list(zip(chunks, labels, strict=True))


def _label(chunk: str, listing: int, frequency: int) -> int:
    if listing >= Listing.PLACE:
        return {Listing.PLACE: PLACE, Listing.REGION: PLACE, Listing.BODY: BODY}.get(listing, OTHER)
    if not chunk[0].isupper():
        return UNSURE if listing in NAME_LISTINGS and frequency == 0 else OTHER
    if listing in (Listing.LOCAL_NAME, Listing.FOREIGN_NAME) and frequency <= 1:
        return PERSON
    if listing in NAME_LISTINGS:
        return OTHER if frequency == 4 else UNSURE
    is_abbreviation = chunk.isupper() and len(chunk) < 6
    return OTHER if frequency or is_abbreviation else UNSURE


class Writer:
    """Fills the model-written sentences, and puts East African names into the others."""

    def __init__(self, chance: random.Random, words: pl.DataFrame) -> None:
        self.chance = chance
        listing, frequency, size = (
            pl.col("listing"),
            pl.col("frequency"),
            pl.col("key").str.len_chars(),
        )
        self.rare_names = words.filter(listing == Listing.PROPER_NOUN, frequency == 0)[
            "key"
        ].to_list()
        everyday = words.filter(
            listing == Listing.NONE, frequency.is_between(1, 3), size.is_between(4, 7)
        )
        self.nouns = everyday.filter(pl.col("uses") > 1, affixes(everyday["key"]) == "-")[
            "key"
        ].to_list()
        self.far = [*places(False), *map(str.strip, seed("places").split(",") * 100)]
        self.templates = seed("sentences").splitlines()
        self.bodies = [w for kind in ("parties", "bodies", "brands") for w in never()[kind]]

    def person(self, most: int = 3) -> Sentence:
        count = min(self.chance.choices((1, 2, 3), (9, 10, 2))[0], most)
        if self.chance.random() < 0.75:
            names = self.chance.choices(local_names(), k=count)
        else:
            names = self.chance.choices(foreign_names(), k=count)
            names[-1] = self.chance.choice(self.chance.choice([foreign_names(), self.rare_names]))
        if self.chance.random() < (
            0.1 if count > 1 else 0.03
        ):  # many a surname is an everyday word
            names[-1] = self.chance.choice(self.nouns)
        return [(name.capitalize(), PERSON) for name in names]

    def place(self) -> Sentence:
        names = self.chance.choices([places(True), never()["places"], self.far], (5, 3, 2))[0]
        return [(word.capitalize(), PLACE) for word in self.chance.choice(names).split()]

    def body(self) -> Sentence:
        word = self.chance.choice(self.bodies)
        return [(word.upper() if len(word) < 5 else word.capitalize(), BODY)]

    def written(self) -> Sentence:
        template, is_place, _ = self.chance.choice(self.templates).partition(" #!")
        template = re.sub(r"\{([PFLOG])\}", r"⟨\1⟩", template)
        text = re.sub(r"\{([^}]*)\}", lambda m: self.chance.choice(m[1].split("|")), template)
        slots = {
            "P": lambda: [(name, PLACE if is_place else PERSON) for name, _ in self.person()],
            "F": lambda: self.person(most=1),
            "L": self.place,
            "O": self.body,
            "G": lambda: [(self.chance.choice(never()["groups"]).capitalize(), OTHER)],
        }
        sentence: Sentence = []
        for at, part in enumerate(re.split("[⟨⟩]", text)):
            if at % 2:
                sentence += slots[part]()
            else:
                sentence += [(c, OTHER) for c in _CHUNK.findall(part.removeprefix("'s"))]
        if self.chance.random() < 0.6:
            sentence[0] = (sentence[0][0][0].upper() + sentence[0][0][1:], sentence[0][1])
        return sentence

    def renamed(self, sentence: Sentence) -> Sentence:
        changed: Sentence = []
        for chunk, label in sentence:
            if label == PERSON and chunk.isalpha() and len(chunk) > 2:
                changed += self.person(most=1)
            elif label == PLACE and chunk.istitle():
                changed += self.place()
            else:
                changed.append((chunk, label))
        return changed

    def peopled(self, sentence: Sentence) -> Sentence:
        """With a name where grammar allows one: as a verb's subject or object, or as an owner."""
        words = [chunk.lower() for chunk, _ in sentence]
        gaps = [at for at, word in enumerate(words) if _NEEDS_SUBJECT.match(word)]
        gaps += [at + 1 for at, word in enumerate(words) if _TAKES_OBJECT.match(word)]
        if gaps:
            at = self.chance.choice(gaps)
            rest = [(words[at], sentence[at][1])] if at == 0 else sentence[at : at + 1]
            return sentence[:at] + self.person() + rest + sentence[at + 1 :]
        owners = [at for at in range(1, len(words) - 1) if words[at - 1] in _LINKS]
        if not owners or self.chance.random() < 0.6:
            return []
        at = self.chance.choice(owners)
        return sentence[:at] + self.person() + sentence[at + 1 :]

    def recased(self, sentence: Sentence) -> Sentence:
        """As people type: all in one case, or with no capitals for names, or partly masked."""
        case = self.chance.choices(
            ("kept", "lower", "upper", "title", "lazy", "loud", "masked"), (48, 28, 5, 4, 8, 3, 4)
        )[0]
        if case in ("lower", "upper", "title"):
            change = {"lower": str.lower, "upper": str.upper, "title": str.capitalize}[case]
            return [(c if c[0] in "@<" else change(c), label) for c, label in sentence]
        if case == "masked":
            labels = [OTHER, *(label for _, label in sentence)]
            return [
                ("<name>", OTHER) if label == PERSON else (chunk, label)
                for (chunk, label), before in zip(sentence, labels, strict=False)
                if not label == before == PERSON
            ]
        change = {"lazy": str.lower, "loud": str.upper}.get(case, str)
        return [(change(c) if label != OTHER else c, label) for c, label in sentence]


def sentences(folder: Path, words: pl.DataFrame) -> list[Sentence]:
    chance, texts = random.Random(0), plain_texts()
    writer = Writer(chance, words)
    plain = texts["posts"] + texts["formal"] + chance.sample(texts["answers"], 3000)
    real = list(labelled_by_lists(plain + chance.sample(texts["everyday"], 18000), words))
    real = real[: len(texts["posts"])] * 2 + real + tweets(folder)
    named = [s for s in real if any(label in (PERSON, PLACE) for _, label in s)]
    written = [writer.written() for _ in range(40000)]
    # A sentence inside other text teaches that its opening need not be the text's.
    written = [
        [*chance.choice(real)[:6], (chance.choice(".,"), OTHER), *sentence]
        if chance.random() < 0.25
        else sentence
        for sentence in written
    ]
    made = (*map(writer.renamed, named), *map(writer.peopled, real[::2]), *written)
    return [writer.recased(sentence) for sentence in (*real, *made) if sentence]
