# The Swahili part of BRIGHTER: 5,514 code-switched posts, each labelled by people for six emotions,
# with the official splits of SemEval-2025 Task 11, track A.
name: brighter-swa
version: 1.0.0
license: cc-by-4.0

sources:
  - name: brighter-train
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/train/swa.csv
    sha256: 888f0bed367826b7a15b4f485604c553a6940a9699b3917119f978d04137f1ab
    split: train
    share: text
    license: cc-by-4.0
    credit: &credit The BRIGHTER authors and annotators (Muhammad et al., 2025)
  - name: brighter-dev
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/dev/swa.csv
    sha256: 2fa9c8bddda6c0eb72d06b378ffb38734d17ba056404406792cc07d4bce4c76c
    split: validation
    share: text
    license: cc-by-4.0
    credit: *credit
  - name: brighter-test
    url: https://raw.githubusercontent.com/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a/test/swa.csv
    sha256: a828d338e9eeb7222f6f9f593914c3013a9c57b78583a47c28a133f12dbe8de3
    split: test
    share: text
    license: cc-by-4.0
    credit: *credit

tasks:
  emotions:
    type: multi
    columns: [anger, disgust, fear, joy, sadness, surprise]
    by: human

release:
  card: ../dataset_cards/brighter-swa.md
