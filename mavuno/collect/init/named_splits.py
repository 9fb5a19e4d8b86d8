"""The official split that a file's name gives it."""

import re
from pathlib import Path

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing", "heldout", "holdout"], "test"),
}


def named_split(file: Path) -> str | None:
    """The split in a file's name, as in swa_dev.tsv or swaTestset.csv, or its folder's name."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file.name)
    stems = (re.sub("(set|data)$", "", word.lower()) for word in words)
    named = {_SPLITS[stem] for stem in stems if stem in _SPLITS}
    return named.pop() if len(named) == 1 else _SPLITS.get(file.parent.name.lower())
