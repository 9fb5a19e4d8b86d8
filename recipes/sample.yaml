# The bundled sample: model-written posts and survey answers. It needs no network and no torch.
name: sample
version: 1.0.0
license: cc0-1.0

sources:
  - path: ../mavuno/collect/init/templates/tweets/posts.jsonl
    share: text
    synthetic: true
  - path: ../mavuno/collect/init/templates/survey/responses.csv
    synthetic: true
    survey:
      questions:
        why:
          column: WhyTrust
          prompt: Eleza kwa nini unawaamini au huwaamini madereva wa teksi za mtandaoni.
      attention: {column: Attention, accept: 4}
      scales:
        trust: {items: [Trust1, Trust2, Trust3, Trust4], range: [1, 5], reverse: [Trust2]}

# Voters a and b stand in for two people, so that the sample has a test set. A model wrote them too.
tasks:
  sentiment:
    preset: sentiment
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
  trust: {type: continuous, question: why}

curate:
  countries: [KE, unknown]
  keep_handles: [SwalaRides, NyotaCabs, PaaBoda]

release:
  card: ../dataset_cards/sample.md
