"""The cleaning and validation that both pandas peers do."""

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as gxe


def normalise(texts: pd.Series) -> pd.Series:
    masked = texts.fillna("").str.replace(r"https?://\S+|@\w+", " ", regex=True)
    return masked.str.lower().str.replace(r"\s+", " ", regex=True).str.strip()


def validate(posts: pd.DataFrame) -> bool:
    source = gx.get_context(mode="ephemeral").data_sources.add_pandas("posts")
    whole = source.add_dataframe_asset("posts").add_batch_definition_whole_dataframe("all")
    expectations = [
        gxe.ExpectColumnValuesToBeUnique(column="tweet_id"),
        gxe.ExpectColumnValuesToNotBeNull(column="clean"),
        gxe.ExpectColumnValuesToNotBeNull(column="language"),
        gxe.ExpectColumnValueLengthsToBeBetween(column="clean", min_value=1, max_value=25_000),
        gxe.ExpectColumnValuesToNotMatchRegex(column="clean", regex=r"@\w|https?://"),
    ]
    suite = gx.ExpectationSuite(name="posts", expectations=expectations)
    return whole.get_batch({"dataframe": posts}).validate(suite).success
