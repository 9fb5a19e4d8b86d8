# The Swahili part of AfriSenti: 3,011 tweets with human sentiment labels and official splits.
# Its paper asks that it not be used commercially or by state actors without the authors' approval.
name: afrisenti-swa
version: 1.0.0
license: cc-by-4.0

sources:
  - name: afrisenti-train
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/train.tsv
    sha256: d0cd654eeb84dae25e3fe8521ac88a1004cdd625e0fe90e7ab9a039a6655e431
    split: train
    platform: x
    share: text  # its authors published the text, with no ids
    license: cc-by-4.0
    credit: &credit The AfriSenti authors and annotators (Muhammad et al., 2023)
  - name: afrisenti-dev
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/dev.tsv
    sha256: ef91098b77b5137e093fb78d7a0cc3bd4c561ba1f87dc86fdccbc16b4807f2af
    split: validation
    platform: x
    share: text
    license: cc-by-4.0
    credit: *credit
  - name: afrisenti-test
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/test.tsv
    sha256: 1720b2a4dedce37e64b5820420a5de78caf66eaf2102f9cf276faba3a8261eb1
    split: test
    platform: x
    share: text
    license: cc-by-4.0
    credit: *credit

tasks:
  sentiment: {preset: sentiment, column: label, by: human}

release:
  card: ../dataset_cards/afrisenti-swa.md
