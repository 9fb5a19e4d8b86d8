# The experiment of "RideKE" (Etori and Gini): ride-hailing tweets from Kenya, labelled for sentiment
# and emotion. Its data is not bundled. Put these files in data/rideke/, beside the recipes folder,
# each with the paper's twelve columns (Keyword, Date, Tweets, reply count, retweet count, like count,
# verified, user followers, user following, user tweets, user location, country):
#
#   set-a.csv  training rows, with Sentiment and Emotion, or ChatGPT Sentiment and ChatGPT Emotion
#   set-b.csv  test rows, with Sentiment and Emotion
#   set-c.csv  the unlabelled pool
#
# It needs the `neural` extra, and in practice a GPU.
name: rideke
version: 1.0.0
license: unknown

sources:
  - name: set-a
    path: ../data/rideke/set-a.csv
    split: train
    columns: &columns {text: Tweets, query: Keyword, location: user location, place_country: null}
  - {name: set-b, path: ../data/rideke/set-b.csv, split: test, columns: *columns}
  - {name: set-c, path: ../data/rideke/set-c.csv, columns: *columns}
  # The paper's search. X charges for each post, so set a budget in dollars before you enable it.
  # - x: {hashtags: ["#UBER-Kenya", "#BOLT-Kenya", "#LITTLECAB"], start: 2017-01-01, end: 2023-04-30, archive: true, budget: 0}

tasks:
  sentiment:
    preset: sentiment
    annotators:
      people: {column: Sentiment, by: human}
      chatgpt: {column: ChatGPT Sentiment, by: llm}
  emotion:
    preset: emotion
    annotators:
      people: {column: Emotion, by: human}
      chatgpt: {column: ChatGPT Emotion, by: llm}

curate:
  countries: [KE]
  language_model: langdetect
  languages: [en]
  duplicates: {remove: exact}
  expectations:
    - title: Found by one of the paper's three keywords
      type: expect_column_values_to_match_regex
      kwargs: {column: query, regex: "(?i)^#?(uber-?kenya|bolt-?kenya|littlecab)$"}
      table: raw
      severity: quarantine

label:
  reserve: 0  # all of set C is the pool

train:
  seeds: [1, 2, 3]
  models:
    - ngram
    - {model: distilbert-english, preset: rideke}
    - {model: mbert, preset: rideke}
    - {model: xlm-r, preset: rideke}
    - {model: afriberta, preset: rideke}
