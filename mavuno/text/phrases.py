"""Finds listed words and phrases in a column of texts: whole, in any case, however many."""

from collections.abc import Iterable
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

import polars as pl

# What may not stand against a whole word. The last three open the accented Latin letters.
_LETTER_BYTES = [bytes([byte]) for byte in f"{ascii_letters}{digits}_".encode() + b"\xc3\xc4\xc5"]
_FOUND = {"row": pl.UInt32, "start": pl.UInt32, "end": pl.UInt32, "phrase": pl.String}


def find_phrases(texts: pl.Series, phrases: Iterable[str]) -> pl.DataFrame:
    """Each occurrence's `row`, its bytes `start` and `end`, and its `phrase` as listed.

    A phrase that ends in * may go on with more letters.
    """
    listed = pl.DataFrame({"phrase": sorted(set(phrases))}, {"phrase": pl.String})
    if listed.is_empty():
        return pl.DataFrame(schema=_FOUND)
    plain = pl.col("phrase").str.strip_suffix("*").str.replace_all(r"\s+", " ").str.strip_chars()
    # The search ignores only ASCII case, so other letters are looked for in each usual form.
    cases = [plain.str.to_lowercase(), plain.str.to_uppercase(), plain.str.to_titlecase()]
    quotes = [case.str.replace_all("['’]", quote) for case in cases for quote in "'’"]
    forms = (
        listed.with_columns(form=pl.concat_list(quotes))
        .explode("form")
        .filter(pl.col("form") != "")
    )
    lower, upper = list(ascii_lowercase), list(ascii_uppercase)
    forms = forms.with_columns(pl.col("form").str.replace_many(upper, lower)).unique(
        maintain_order=True
    )
    wanted, options = forms["form"].unique().to_list(), {"ascii_case_insensitive": True}
    rows = (
        texts.str.contains_any(wanted, **options).arg_true() if wanted else texts.clear().arg_sort()
    )
    text, start, end = pl.col("text"), pl.col("start"), pl.col("end")
    found = pl.DataFrame({"row": rows, "text": texts.gather(rows)}).with_columns(
        start=text.str.find_many(wanted or [""], overlapping=True, **options),
        form=text.str.extract_many(wanted or [""], overlapping=True, **options),
    )
    found = found.explode("start", "form").with_columns(start=text.str.head(start).str.len_bytes())
    found = found.with_columns(
        text.cast(pl.Binary),
        pl.col("form").str.replace_many(upper, lower),
        end=start + pl.col("form").str.len_bytes(),
    )
    before = start.cast(pl.Int64)
    opens = (start < 1) | ~text.bin.slice(before - 1, 1).is_in(_LETTER_BYTES)
    opens &= (start < 2) | ~text.bin.slice(before - 2, 1).is_in(_LETTER_BYTES[-3:])
    closes = pl.col("phrase").str.ends_with("*") | ~text.bin.slice(end, 1).is_in(_LETTER_BYTES)
    found = found.join(forms, on="form", maintain_order="left").filter(opens, closes)
    return found.select("row", "start", "end", "phrase")
