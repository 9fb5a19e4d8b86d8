"""What people type in a cell: yes, no, no answer, a number, a label or a list of labels."""

import json
import re
import unicodedata

YES = ("yes", "y", "1", "true", "ndio", "ndiyo")
NO = ("no", "n", "0", "false", "hapana", "la")
NO_ANSWER = ("-", "na", "n/a", "#n/a", "nan", "null", "<na>")
NO_LABELS = "none"  # how a person says that no label of a multi-label task applies
SKIPPED = "(skipped)"  # the value of a vote that an annotator passed over on purpose
BLANKS = {"", *NO_ANSWER, SKIPPED}
SEPARATORS = re.compile(r"[,;|\n]")
NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def folded(label: str) -> str:
    """A label or header without the differences that typing and spreadsheets introduce."""
    visible = unicodedata.normalize("NFKC", label).replace("\u200b", "").replace("\ufeff", "")
    plain = " ".join(visible.casefold().replace("_", " ").split())
    whole, _, fraction = plain.partition(".")
    return whole if whole.lstrip("-").isdecimal() and not fraction.strip("0") else plain


def label_parts(typed: str) -> list[str]:
    try:
        listed = json.loads(typed)
    except (ValueError, RecursionError):
        listed = None
    if isinstance(listed, list):
        return [str(part) for part in listed]
    return [part.strip(" '\"") for part in SEPARATORS.split(typed.strip().strip("[]"))]
