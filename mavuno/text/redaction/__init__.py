"""Replace personal data with placeholders: `@user` for a handle, `<kind>` for the rest."""

from collections.abc import Iterable
from functools import partial

import polars as pl

from mavuno.text.columns import rewrite_matching
from mavuno.text.redaction import names, numbers, online, parties
from mavuno.text.redaction.rule import Rule

KINDS = (
    "handle",
    "url",
    "email",
    "phone",
    "mpesa",
    "name",
    "id",
    "pin",
    "account",
    "plate",
    "number",
)

_PASSES = 4


def redact_column(texts: pl.Series, keep_handles: Iterable[str] = ()) -> pl.DataFrame:
    """The redacted `text`, and for each of KINDS how many items were replaced in it.

    Redacting the result again changes nothing and counts nothing. Nulls stay null.
    """
    before = texts.cast(pl.String).rename("text")
    kept = online.kept_handles(keep_handles)
    after, handles = _redact(before, kept, _PASSES)
    return (
        _count_new_placeholders(before, after).with_columns(handle=handles).select("text", *KINDS)
    )


def _redact(texts: pl.Series, kept: str, passes: int) -> tuple[pl.Series, pl.Series]:
    anonymous, handles = online.redact_handles(online.redact_addresses(texts), kept)
    redacted = anonymous
    for family in (numbers, parties, names):
        redacted = rewrite_matching(redacted, family.TRIGGER, partial(_apply, family.RULES))
    # Removing one item can uncover another that was typed against it.
    changed = (redacted != anonymous).arg_true()
    if passes > 1 and len(changed):
        again, more_handles = _redact(redacted.gather(changed), kept, passes - 1)
        redacted.scatter(changed, again)
        handles.scatter(changed, handles.gather(changed) + more_handles)
    return redacted, handles


def _apply(rules: Iterable[Rule], texts: pl.Series) -> pl.Series:
    for rule in rules:
        texts = rule.apply(texts)
    return texts


def _count_new_placeholders(before: pl.Series, after: pl.Series) -> pl.DataFrame:
    rows = after.str.contains(f"<(?:{'|'.join(KINDS)})>").arg_true()
    old, new = before.gather(rows).str, after.gather(rows).str
    counts = {
        kind: pl.zeros(len(after), pl.UInt32, eager=True).scatter(
            rows, new.count_matches(f"<{kind}>") - old.count_matches(f"<{kind}>")
        )
        for kind in KINDS
    }
    return pl.DataFrame({"text": after, **counts})
