# RideKE's method on public data: one XLM-R with AfriSenti's sentiment and BRIGHTER's emotions as its
# two heads, then the paper's pseudo-labelling loop on Kenyan tweets. It needs the `neural` extra.
# `python -m benchmarks.rideke_method` runs it on the reference data, at any size.
name: rideke-method
version: 1.0.0
license: cc-by-4.0

sources:
  - name: afrisenti-train
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/train.tsv
    sha256: d0cd654eeb84dae25e3fe8521ac88a1004cdd625e0fe90e7ab9a039a6655e431
    split: train
    share: text  # its authors published the text, with no ids
    license: cc-by-4.0
    credit: &afrisenti The AfriSenti authors and annotators (Muhammad et al., 2023)
  - name: afrisenti-dev
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/dev.tsv
    sha256: ef91098b77b5137e093fb78d7a0cc3bd4c561ba1f87dc86fdccbc16b4807f2af
    split: validation
    share: text
    license: cc-by-4.0
    credit: *afrisenti
  - name: afrisenti-test
    url: https://raw.githubusercontent.com/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/swa/test.tsv
    sha256: 1720b2a4dedce37e64b5820420a5de78caf66eaf2102f9cf276faba3a8261eb1
    split: test
    share: text
    license: cc-by-4.0
    credit: *afrisenti
  - name: brighter-train
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/train/swa.csv
    sha256: 888f0bed367826b7a15b4f485604c553a6940a9699b3917119f978d04137f1ab
    split: train
    share: text
    license: cc-by-4.0
    credit: &brighter The BRIGHTER authors and annotators (Muhammad et al., 2025)
  - name: brighter-dev
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/dev/swa.csv
    sha256: 2fa9c8bddda6c0eb72d06b378ffb38734d17ba056404406792cc07d4bce4c76c
    split: validation
    share: text
    license: cc-by-4.0
    credit: *brighter
  - name: brighter-test
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/test/swa.csv
    sha256: a828d338e9eeb7222f6f9f593914c3013a9c57b78583a47c28a133f12dbe8de3
    split: test
    share: text
    license: cc-by-4.0
    credit: *brighter
  - name: kenyan-tweets  # the pool: any table of tweets will do
    path: ../data/kenyan-tweets.csv

tasks:
  sentiment: {preset: sentiment, column: label, by: human}
  emotions:
    type: multi
    columns: [anger, disgust, fear, joy, sadness, surprise]
    by: human

label:
  reserve: 0

train:
  seeds: [1, 2, 3]
  models:
    - {model: xlm-r, preset: rideke}
