# Paths are relative to this file. Run `make release` to see it work, then put in your own data.
name: "{name}"
version: 1.0.0
license: cc-by-4.0

sources:
  # One row a respondent. The id, consent, duration and usual demographics are recognised.
  - path: data/responses.csv
    synthetic: true  # remove this line when you bring real answers
    survey:
      questions:
        why:
          column: WhyTrust
          prompt: Eleza kwa nini unawaamini au huwaamini madereva wa teksi za mtandaoni.
      attention: {column: Attention, accept: 4}
      scales:
        trust: {items: [Trust1, Trust2, Trust3, Trust4], range: [1, 5], reverse: [Trust2]}

tasks:
  # Predict the scale of the same name from the answer to one question.
  trust: {type: continuous, question: why}

curate:
  survey:
    remove: [failed_attention]  # other quality flags are only reported

release:
  k: 5  # no combination of released demographics belongs to fewer people
