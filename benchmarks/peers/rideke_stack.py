"""RideKE's libraries, with near-dedupe added."""

import sys

import langdetect
import pandas as pd
from common import normalise, validate
from datasketch import MinHash, MinHashLSH


def language(text: str) -> str:
    try:
        return langdetect.detect(text)
    except langdetect.LangDetectException:
        return "un"


def first_copies(texts: list[str]) -> list[bool]:
    index = MinHashLSH(threshold=0.8, num_perm=64)
    shingles = ([t[i : i + 5].encode() for i in range(max(len(t) - 4, 1))] for t in texts)
    keep = []
    for row, signature in enumerate(MinHash.generator(shingles, num_perm=64)):
        keep.append(not index.query(signature))
        if keep[-1]:
            index.insert(row, signature)
    return keep


langdetect.DetectorFactory.seed = 0
posts = pd.read_parquet(sys.argv[1])
posts["clean"] = normalise(posts["text"])
posts = posts.drop_duplicates("clean")
posts = posts[first_copies(posts["clean"].tolist())]
posts["language"] = posts["clean"].map(language)
print(len(posts), validate(posts))
posts.to_parquet(sys.argv[2])
