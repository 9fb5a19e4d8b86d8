# The nine models of "Benchmarking Sociolinguistic Diversity in Swahili NLP: A Taxonomy-Guided
# Approach", on five folds of its survey, each as a classifier and as a regressor.
# The encoders need the `neural` extra and a GPU. The LLMs are asked nothing until you set `budget`,
# which counts each entry's requests, and run `mavuno train`. Check their names with your provider.
name: swahili-health-models
version: 1.0.0
license: mit

sources:
  - name: health-survey
    url: https://raw.githubusercontent.com/nd-hal/swahili_psych_taxonomy/a68d09c4d0532fa8ffaf8c2318c2e6e066a2a722/Data/SwahiliCulturalPsychData.csv
    sha256: 6a5671d81c80823cb7e399e327fe932f5407a038810843e4af96b2f857f58e3f
    license: mit
    credit: >-
      The authors of "Benchmarking Sociolinguistic Diversity in Swahili NLP: A Taxonomy-Guided
      Approach" (github.com/nd-hal/swahili_psych_taxonomy), and the people who answered
    attributes:
      age: D1-Age
      gender: D2-Gender
      tribe: D3-Tribe
      education: D5-Education
      income: D6-Income
    survey:
      consent: elsewhere
      duration: {column: Duration, unit: minutes}
      # It asks for fifty-five from a list, and the export holds the position or the value.
      attention: {column: Validity, accept: [5, 55]}
      refusals: [I choose not to answer, Do not know/not sure]
      questions:
        literacy:
          column: Text_SubjectiveLit
          prompt: >-
            Kuhusiana na maswali uliyojibu hapo juu, kwa kiwango gani unahisi una uwezo wa kupata,
            kuchakata, na kuelewa taarifa za msingi za afya na huduma zinazohitajika kufanya maamuzi
            sahihi ya afya? Tafadhali eleza jibu lako kwa sentensi chache.
        trust:
          column: Text_TrustPhys
          prompt: >-
            Katika sentensi chache, tafadhali eleza sababu kwa nini unamwamini au humwamini daktari
            wako wa matibabu ya kawaida. Ikiwa huna daktari wa matibabu ya kawaida, tafadhali jibu
            kuhusu madaktari kwa ujumla.
        anxiety:
          column: Text_Anxiety
          prompt: >-
            Katika sentensi chache, tafadhali eleza kinachokufanya uhisi wasiwasi au hofu zaidi
            unapotembelea ofisi ya daktari.
        numeracy:
          column: Text_Numeracy
          prompt: >-
            Kwa sentensi chache, tafadhali eleza tukio ambalo lilionyesha ujuzi wako wa masuala ya
            afya au matibabu.

tasks:
  literacy: {type: continuous, column: Label_SubjectiveLit, by: survey, question: literacy, ties: high}
  trust: {type: continuous, column: Label_TrustPhys, by: survey, question: trust, ties: high}
  anxiety: {type: continuous, column: Label_Anxiety, by: survey, question: anxiety, ties: high}
  numeracy: {type: continuous, column: Label_Numeracy, by: survey, question: numeracy, ties: high}

label:
  folds: 5

train:
  models:
    - {model: logistic, preset: health}
    - {model: mbert, preset: health}
    - {model: mbert, preset: health-regression}
    - {model: xlm-r, preset: health}
    - {model: xlm-r, preset: health-regression}
    - {model: afriberta, preset: health}
    - {model: afriberta, preset: health-regression}
    - {model: swahbert, preset: health}
    - {model: swahbert, preset: health-regression}
    - model: few-shot
      name: qwen-7b
      preset: health
      llm: &qwen-7b
        model: Qwen/Qwen2.5-7B-Instruct
        base_url: https://api.deepinfra.com/v1/openai
        api_key_env: DEEPINFRA_API_KEY
        budget: 0
    - {model: few-shot, name: qwen-7b-regression, preset: health-regression, llm: *qwen-7b}
    - model: few-shot
      name: qwen-72b
      preset: health
      llm: &qwen-72b {<<: *qwen-7b, model: Qwen/Qwen2.5-72B-Instruct}
    - {model: few-shot, name: qwen-72b-regression, preset: health-regression, llm: *qwen-72b}
    - model: few-shot
      name: llama-8b
      preset: health
      llm: &llama-8b {<<: *qwen-7b, model: meta-llama/Meta-Llama-3.1-8B-Instruct}
    - {model: few-shot, name: llama-8b-regression, preset: health-regression, llm: *llama-8b}
    - model: few-shot
      name: llama-405b
      preset: health
      llm: &llama-405b {<<: *qwen-7b, model: meta-llama/Meta-Llama-3.1-405B-Instruct}
    - {model: few-shot, name: llama-405b-regression, preset: health-regression, llm: *llama-405b}

evaluate:
  groups:
    Kikuyu: {attribute: tribe, values: [Kikuyu]}
    Kamba: {attribute: tribe, values: [Kamba]}
