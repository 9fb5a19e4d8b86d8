# Paths are relative to this file. Run `make release` to see it work, then put in your own data.
name: "{name}"
version: 1.0.0
license: cc-by-4.0

sources:
  # A dump, table or glob of posts. Its shape is recognised.
  - path: data/posts.jsonl
    # X's terms allow sharing ids only, which is the default. These posts are made up, so their
    # text may go out: remove both lines when you bring real ones.
    share: text
    synthetic: true

tasks:
  sentiment:
    preset: sentiment
    # Columns that hold votes. Only those marked `by: human` can label the test set.
    annotators:
      a: {column: sentiment_a, by: human}
      b: {column: sentiment_b, by: human}
      model: {column: sentiment_llm, by: llm}
  emotion:
    preset: emotion
    annotators:
      a: {column: emotion_a, by: human}
      b: {column: emotion_b, by: human}
      model: {column: emotion_llm, by: llm}

curate:
  countries: [KE, unknown]  # without this key, no place is filtered out
  keep_handles: [SwalaRides, NyotaCabs, PaaBoda]  # brands; every other handle is masked
