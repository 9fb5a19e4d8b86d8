"""The values of the sources' private columns, and where a text holds one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from mavuno.io.platforms import PRIVATE_PLATFORMS
from mavuno.runtime.summary import Facts
from mavuno.runtime.tables import scan
from mavuno.text.column_values import is_address
from mavuno.text.names.lookup import is_known_name, is_listed_name, is_strange, may_be_place
from mavuno.text.phrase_keys import WORD, find_keys
from mavuno.text.places import COUNTIES

_SETTLED = "private-values.json"
_ORGANISATION = re.compile(
    r"\b(?:plc|ltd|limited|tv|fm|radio|news|media|daily|kenya|ke|africa|bank|care|official|group"
    r"|foundation|university|school|hospital|county|party|fc|com|org)\b"
)
_COUNTY = "|".join(" ".join(re.findall(WORD, county.lower())) for county in COUNTIES)
_LARGE_PLACE = re.compile(rf"(?:{_COUNTY}|kenya)(?: (?:town|city|county|kenya))*")
_FOUND = {"position": pl.UInt32, "phrase": pl.String, "kind": pl.String, "problem": pl.String}


class PrivateColumn(NamedTuple):
    source: str
    header: str
    kind: str  # name, contact, place or time
    is_confidential: bool  # of a survey or a private chat, and not of public profiles


def _is_telling(phrase: str, column: PrivateColumn) -> bool:
    """Whether a match points at somebody. A profile may well be called Good Morning."""
    words = phrase.split()
    letters = [word for word in words if word.isalpha()]
    if column.kind in ("time", "contact"):
        return len(words) >= 3 or sum(map(str.isdigit, phrase)) >= 7
    strange = any(is_strange(word) and len(word) > 3 for word in letters)
    if column.kind == "place":
        if column.is_confidential and any(map(may_be_place, letters)):
            return not _LARGE_PLACE.fullmatch(phrase)
        return len(words) > 1 and (strange or letters != words) and is_address(phrase.title())
    if len(words) == 1:
        return column.is_confidential and strange
    could_be = len(letters) > 1 and all(is_listed_name(w) or is_strange(w) for w in letters)
    if column.is_confidential:
        return could_be or strange or any(is_known_name(word.capitalize()) for word in letters)
    is_person = (could_be and strange) or any(map(is_known_name, letters))
    return is_person and not _ORGANISATION.search(phrase)


def as_phrase(text: str) -> str:
    return " ".join(re.findall(WORD, text.lower()))


@dataclass(frozen=True)
class PrivateIndex:
    """The hashes stay in files, since there can be millions."""

    folder: Path
    columns: Sequence[PrivateColumn]
    secret: bytes = field(repr=False)
    public: frozenset[str] = frozenset()  # phrases that may go out all the same

    def find(self, texts: pl.Series) -> pl.DataFrame:
        """The `position` of each text that holds one, with `phrase`, `kind` and `problem`."""
        if not self.columns:
            return pl.DataFrame(schema=_FOUND)
        firsts, keys, owners = (
            np.load(self.folder / f"{name}.npy", mmap_mode="r")
            for name in ("first", "key", "owner")
        )
        matches = find_keys(texts, firsts, keys, self.secret)
        telling = []
        for key, phrase in matches.select("key", "phrase").unique().iter_rows():
            span = slice(*(keys.searchsorted(np.uint64(key), side) for side in ("left", "right")))
            columns = (self.columns[owner] for owner in owners[span])
            column = next((c for c in columns if _is_telling(phrase, c)), None)
            if column and phrase not in self.public:
                problem = f"a {column.kind} from the column {column.header[:40]!r}"
                telling.append((phrase, column.kind, problem))
        known = pl.DataFrame(telling, list(_FOUND.items())[1:], orient="row")
        return matches.join(known, on="phrase").select(list(_FOUND))


class Settled(Facts):
    """What curation made of the private values, which the release's gate goes by."""

    public: list[str] = []
    misread: dict[str, str] = {}  # by source, what most of its texts held

    def write(self, curated: Path) -> None:
        (curated / _SETTLED).write_text(self.model_dump_json(), "utf-8")

    @classmethod
    def read(cls, curated: Path) -> "Settled":
        return cls.model_validate_json((curated / _SETTLED).read_bytes())


def index_private_values(
    collected: Path, folder: Path, secret: bytes, public: Iterable[str] = ()
) -> PrivateIndex:
    closed = (pl.col("kind") == "survey") | pl.col("platform").is_in(PRIVATE_PLATFORMS)
    confidential = scan(collected / "records").filter(closed).select("source").unique().collect()
    values, owner = scan(collected / "private"), ["source", "column", "kind"]
    owners = values.select(owner).unique().sort(owner).collect().with_row_index("owner")
    hashes = values.join(owners.lazy(), on=owner).select("first", "key", "owner")
    first, *aligned = hashes.sort("key", "owner").collect(engine="streaming")
    folder.mkdir(parents=True)
    for array in (first.unique().sort(), *aligned):
        np.save(folder / f"{array.name}.npy", array.to_numpy())
    columns = [
        PrivateColumn(source, header, kind, source in confidential["source"])
        for source, header, kind in owners[owner].iter_rows()
    ]
    return PrivateIndex(folder, columns, secret, frozenset(public))
