"""The reference text behind the language model, split into what it is fitted and measured on."""

import csv
import os
import re
import zlib
from pathlib import Path
from typing import Literal

import polars as pl

DATA = Path(os.environ.get("MAVUNO_DATA", Path(__file__).parents[2] / "shared" / "data"))

Portion = Literal["fit", "held out"]

SIB = {"sw": "swh", "en": "eng", "ki": "kik", "luo": "luo", "kam": "kam", "so": "som", "id": "ind"}
PARALLEL = {"luo": "dholuo", "kln": "kalenjin", "dav": "kidawida"}


def sentences(portion: Portion) -> dict[str, pl.Series]:
    """Text in one language, by language."""
    texts = {code: sib(code, portion).to_list() for code in SIB}
    for code in PARALLEL:
        own, swahili = parallel(code, portion)
        texts[code] = texts.get(code, []) + own
        texts["sw"] += swahili
    texts["luy"] = bukusu(portion)
    return {code: pl.Series(lines).unique(maintain_order=True) for code, lines in texts.items()}


def sib(code: str, portion: Portion) -> pl.Series:
    name = f"{SIB[code]}_{'train' if portion == 'fit' else 'dev'}.tsv"
    return pl.read_csv(DATA / "languages" / "sib200" / name, separator="\t")["text"]


def parallel(code: str, portion: Portion) -> tuple[list[str], list[str]]:
    """Sentences and their Swahili translations."""
    path = DATA / "languages" / "parallel" / f"{PARALLEL[code]}.csv"
    with path.open(encoding="utf-8", errors="ignore", newline="") as file:
        rows = [row for row in list(csv.reader(file))[1:] if len(row) > 1]
    own, swahili = ([row[side] for row in rows if _is_in(row[side], portion)] for side in (0, 1))
    return own, swahili


def bukusu(portion: Portion) -> list[str]:
    """The file has one token a line, and a blank between sentences."""
    tokens = pl.read_csv(DATA / "languages" / "bukusu-tokens.csv", encoding="utf8-lossy")["WORD"]
    lines = (line.strip() for line in " ".join(tokens.fill_null("\n")).split("\n"))
    return [line for line in lines if _is_in(line, portion)]


def _is_in(text: str, portion: Portion) -> bool:
    """A tenth is held out, chosen by its letters so that a repeated sentence stays on one side."""
    letters = "".join(filter(str.isalpha, text.lower()))
    return bool(letters) and (zlib.crc32(letters.encode()) % 10 > 0) == (portion == "fit")


def brighter(split: str) -> pl.Series:
    return pl.read_csv(DATA / "brighter-swa" / f"{split}.csv")["text"]


def afrisenti(split: str) -> pl.Series:
    path = DATA / "afrisenti-swa" / f"{split}.tsv"
    return pl.read_csv(path, separator="\t", quote_char=None)["tweet"].rename("text")


def posts(portion: Portion) -> pl.Series:
    split = "train" if portion == "fit" else "test"
    return pl.concat([brighter(split), afrisenti(split)])


def foreign_tweets(folder: Path, code: str, portion: Portion) -> pl.Series:
    """One of AfriSenti's other languages. Oromo has no training split, and
    Kinyarwanda's is in a benchmark, so their dev splits are fitted on."""
    split = "test" if portion == "held out" else "dev" if code in ("orm", "kin") else "train"
    lines = (folder / "afrisenti" / code / f"{split}.tsv").read_text("utf-8").splitlines()[1:]
    return pl.Series("text", [max(line.split("\t"), key=len) for line in lines])


def declarations(folder: Path, portion: Portion) -> dict[str, list[str]]:
    """The UDHR's paragraphs by language. Half of the languages are held out whole."""
    found: dict[str, list[str]] = {}
    for file in sorted((folder / "udhr").glob("*.html")):
        code = file.stem[:3]
        is_own = code in (
            "eng",
            "swh",
            "sco",
            "pcm",
        )
        if not is_own and (zlib.crc32(code.encode()) % 2 == 0) == (portion == "fit"):
            paragraphs = re.findall(r"<p>(.*?)</p>", file.read_text("utf-8"))
            found.setdefault(code, []).extend(text for text in paragraphs if " " in text)
    return found


def survey_answers() -> pl.Series:
    path = DATA / "health-survey" / "SwahiliCulturalPsychData.csv"
    answers = pl.read_csv(path, infer_schema=False, encoding="utf8-lossy").select("^Text_.*$")
    return answers.unpivot()["value"].drop_nulls()
