"""The gate, Parquet files, card, diff and publishing."""
