"""Files, URLs and APIs to records."""
