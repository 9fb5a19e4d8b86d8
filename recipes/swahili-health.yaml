# The GeoPoll survey of "Benchmarking Sociolinguistic Diversity in Swahili NLP: A Taxonomy-Guided
# Approach": 2,170 Kenyans, each with four written answers and four psychometric scores.
name: swahili-health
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
      consent: elsewhere  # the paper says that informed consent was obtained from everyone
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
      # Each scale is computed from its items and checked against the published score.
      scales:
        literacy:
          supplied: Label_SubjectiveLit
          scaling: sample
          subscales:
            Q: {items: [Q1, Q2, Q3, Q4], range: [1, 5], out_of: 20}
            FQ: {items: [FQ1, FQ2, FQ3], range: [1, 4], out_of: 6}
            ComQ:
              items: [ComQ1, ComQ2, ComQ3]
              reverse: [ComQ1, ComQ2, ComQ3]
              range: [1, 3]
              out_of: 12
        trust:
          supplied: Label_TrustPhys
          items: [BMC1_1, BMC1_2, BMC1_3, BMC1_4, BMC1_5]
          reverse: [BMC1_1]
          range: [1, 5]
          scaling: maximum
        anxiety:
          supplied: Label_Anxiety
          items: [Emo1_5, Emo1_8, Emo1_9, Emo1_10, Emo1_11, Emo1_12]
          range: [1, 7]
          scaling: maximum
        numeracy:
          supplied: Label_Numeracy
          # GHNT2, GHNT3 and GHNT5 were asked, but add nothing to the published score.
          key:
            {MN1: 2, MN2: 1, MN3: 4, MN4: 4, MN5: 2, MN6: 3, MN7: 4, MN8: 3,
             GHNT1: 2, GHNT4: 5, GHNT6: 30}

# The labels are the published scores, so that results compare with the paper's. Remove `column`
# and `by` to use the computed ones. A score on the median is high, as in the authors' baseline.
tasks:
  literacy:
    type: continuous
    column: Label_SubjectiveLit
    by: survey
    question: literacy
    ties: high
    guidelines: >-
      Asked how able they feel to get, process and understand health information. The score
      averages three self-assessment scales; higher is more able.
  trust:
    type: continuous
    column: Label_TrustPhys
    by: survey
    question: trust
    ties: high
    guidelines: >-
      Asked why they trust or distrust their doctor. The score sums five agreement items; higher
      is more trusting.
  anxiety:
    type: continuous
    column: Label_Anxiety
    by: survey
    question: anxiety
    ties: high
    guidelines: >-
      Asked what worries them most on a visit to the doctor. The score sums six ratings of their
      feelings; higher is more anxious.
  numeracy:
    type: continuous
    column: Label_Numeracy
    by: survey
    question: numeracy
    ties: high
    guidelines: >-
      Asked for an experience that showed their knowledge of health. The score is the share of
      right answers to a quiz.

release:
  card: ../dataset_cards/swahili-health.md

# Every value of the five attributes is audited against the rest. These are the paper's own groups,
# each named for its privileged side, and the 1- to 3-way intersections of its Table 7.
evaluate:
  groups:
    Kikuyu: {attribute: tribe, values: [Kikuyu]}
    Kamba: {attribute: tribe, values: [Kamba]}
    Kikuyu or Kamba: {attribute: tribe, values: [Kikuyu, Kamba], rest: other tribes}
    Bantu: {attribute: tribe, values: [Bantu], rest: non-Bantu}
    male: {attribute: gender, values: [Male]}
    30 or under: {attribute: age, at_most: 30, rest: over 30}
    college:
      attribute: education
      values: [Some college, College graduate, Some graduate school, Grad / professional degree]
      rest: no college
    higher income:
      attribute: income
      values:
        - 2,580,000 KES - 4,514,871 KES
        - 4,515,000 KES - 7,094,871 KES
        - 7,095,000 KES - 9,674,871 KES
        - 9,675,000 KES - 11,609,871 KES
        - 11,610,000 KES or more
      rest: lower income
  intersections: {of: [male, 30 or under, Bantu, college, higher income], depth: 3}
