"""Normalise, identify language, near-dedupe and validate with the fastest library for each."""

import sys

import pandas as pd
import pycld2
from common import normalise, validate
from rensa import RMinHash, RMinHashLSH


def language(text: str) -> str:
    try:
        return pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1]
    except pycld2.error:
        return "un"


def first_copies(texts: list[str]) -> list[bool]:
    index = RMinHashLSH(threshold=0.8, num_perm=64, num_bands=8)
    keep = []
    for row, text in enumerate(texts):
        signature = RMinHash(num_perm=64, seed=1)
        signature.update([text[i : i + 5] for i in range(max(len(text) - 4, 1))])
        keep.append(not index.query(signature))
        if keep[-1]:
            index.insert(row, signature)
    return keep


posts = pd.read_parquet(sys.argv[1])
posts["clean"] = normalise(posts["text"])
posts = posts.drop_duplicates("clean")
posts = posts[first_copies(posts["clean"].tolist())]
posts["language"] = [language(text) for text in posts["clean"].tolist()]
print(len(posts), validate(posts))
posts.to_parquet(sys.argv[2])
