"""What a voter needs beside a text to understand it: the survey's question, or the parent post."""

import polars as pl

from mavuno.label.corpus import Corpus
from mavuno.recipe import Recipe
from mavuno.runtime.tables import among


def question_wording(recipe: Recipe) -> pl.Expr:
    """For rows with `source` and `question`: its prompt, or else its header. Null for a post."""
    wordings = {
        f"{source.name}\0{name}": question.prompt or question.column
        for source in recipe.sources
        if source.survey
        for name, question in source.survey.questions.items()
    }
    key = pl.concat_str("source", "question", separator="\0")
    return key.replace_strict(wordings, default=None, return_dtype=pl.String).alias("wording")


def with_context(ids: pl.Series, corpus: Corpus, recipe: Recipe) -> pl.DataFrame:
    """`id`, `clean_text` and `context`. A parent shows only if curation kept it, so redacted."""
    rows = corpus.details(ids, "clean_text", "platform", "parent_id")
    parents = among(corpus.records, rows["parent_id"].alias("platform_id")).select(
        "platform", parent_id="platform_id", parent="clean_text"
    )
    key = ["platform", "parent_id"]
    rows = rows.join(parents.collect().unique(key, keep="first"), key, "left")
    return rows.select("id", "clean_text", context=pl.coalesce(question_wording(recipe), "parent"))
