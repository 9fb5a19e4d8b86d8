# The protocol of the Kiswahili text classification paper that proposes WMBNN: an 80-10-10 split,
# five folds, and its classical, neural and BERT models. The paper's own data is not public. Put any
# table of Swahili articles in data/swahili-news.csv, beside the recipes folder, with the columns
# `content` and `category`. It needs the `neural` extra, and in practice a GPU.
name: kiswahili-news
version: 1.0.0
license: unknown

sources:
  - name: news
    path: ../data/swahili-news.csv
    columns: {text: content}

tasks:
  topic: {column: category}

label:
  validation: 0.1
  test: 0.1
  folds: 5

train:
  models:
    - {model: naive-bayes, preset: kiswahili}
    - {model: linear-svm, preset: kiswahili}
    - {model: rbf-svm, preset: kiswahili}
    - {model: random-forest, preset: kiswahili}
    - {model: cnn, preset: kiswahili}
    - {model: lstm, preset: kiswahili}
    - {model: bilstm, preset: kiswahili}
    - {model: cnn-lstm, preset: kiswahili}
    - {model: wmbnn, preset: kiswahili}
    - {model: mbert, preset: kiswahili}
