"""Replace personal data with placeholders: `@user` for a handle, `<kind>` for the rest."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from mavuno.text.columns import rewrite_matching
from mavuno.text.names.finder import find_names, mask
from mavuno.text.redaction import numbers, online, parties
from mavuno.text.redaction.rule import Rule
from mavuno.text.words import batches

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


def redact_column(
    texts: pl.Series,
    keep_handles: Iterable[str] = (),
    keep_names: Iterable[str] = (),
    syntax: pl.Series | None = None,
) -> pl.DataFrame:
    """The redacted `text`, and for each of KINDS how many items were replaced in it.

    Redacting the result again changes nothing and counts nothing. Nulls stay null.
    """
    parts, keep = [], tuple(keep_names)
    found = redact_patterns(texts, keep_handles, syntax)
    for batch in batches(found["text"]):
        parts.append(mask(batch, find_names(batch, keep).mentions.filter("masked")))
    masked = pl.concat(parts)
    return found.with_columns(masked, name=pl.col("name") + new_names(found["text"], masked))


def redact_patterns(
    texts: pl.Series, keep_handles: Iterable[str] = (), syntax: pl.Series | None = None
) -> pl.DataFrame:
    """As `redact_column`, but for the names in running text, which the name finder looks for.

    `syntax` holds the regex of a handle on each text's platform, or null where that is not known.
    """
    before = texts.cast(pl.String).rename("text")
    syntax = pl.repeat(None, len(texts), dtype=pl.String, eager=True) if syntax is None else syntax
    after, handles = _redact(before, online.kept_handles(keep_handles), syntax, _PASSES)
    return (
        _new_placeholders(before, after).with_columns(after, handle=handles).select("text", *KINDS)
    )


def _redact(
    texts: pl.Series, kept: str, syntax: pl.Series, passes: int
) -> tuple[pl.Series, pl.Series]:
    anonymous, handles = online.redact_online(texts, kept, syntax)
    redacted = anonymous
    for family in (numbers, parties):
        redacted = rewrite_matching(redacted, family.TRIGGER, partial(_apply, family.RULES))
    # Removing one item can uncover another that was typed against it.
    changed = (redacted != anonymous).arg_true()
    if passes > 1 and len(changed):
        again, more = _redact(redacted.gather(changed), kept, syntax.gather(changed), passes - 1)
        redacted.scatter(changed, again)
        handles.scatter(changed, handles.gather(changed) + more)
    return redacted, handles


def _apply(rules: Iterable[Rule], texts: pl.Series) -> pl.Series:
    for rule in rules:
        texts = rule.apply(texts)
    return texts


def new_names(before: pl.Series, after: pl.Series) -> pl.Series:
    """Per text, how many more names are masked than before."""
    return _new_placeholders(before, after, ("name",)).to_series()


def _new_placeholders(
    before: pl.Series, after: pl.Series, kinds: tuple[str, ...] = KINDS
) -> pl.DataFrame:
    counts = np.zeros((len(kinds), len(after)), dtype=np.int32)
    for texts, sign in ((after, 1), (before, -1)):
        rows = texts.str.contains("<", literal=True).arg_true()
        found = texts.gather(rows).str.extract_many([f"<{kind}>" for kind in kinds])
        each = pl.DataFrame({"row": rows, "kind": found}).explode("kind").drop_nulls()
        kind = each["kind"].cast(pl.Enum([f"<{kind}>" for kind in kinds])).to_physical()
        np.add.at(counts, (kind.to_numpy(), each["row"].to_numpy()), np.int32(sign))
    return pl.DataFrame(dict(zip(kinds, counts.clip(0).astype(np.uint32), strict=True)))
