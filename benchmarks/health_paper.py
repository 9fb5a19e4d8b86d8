"""The published figures of "Benchmarking Sociolinguistic Diversity in Swahili NLP", and its data.

The workbook is from github.com/nd-hal/swahili_psych_taxonomy (MIT).
"""

# ruff: noqa: E501

from functools import cache
from itertools import product

import numpy as np
import polars as pl

from benchmarks.corpus import DATA
from mavuno.io.files.tables import read_table
from mavuno.text.tribes import canonical_tribe, is_refusal, language_family

SURVEY = DATA / "health-survey" / "SwahiliCulturalPsychData.csv"
WORKBOOK = DATA / "health-survey" / "PredsSwahiliCulturalPsychData.xlsx"

# Each task's name in the files. Rows of figures below follow this order.
TASKS = {
    "literacy": "SubjectiveLit",
    "trust": "TrustPhys",
    "anxiety": "Anxiety",
    "numeracy": "Numeracy",
}
ENCODERS = ("AfriBERTa", "SwahBERT", "XLM-RoBERTa", "mBERT")
LLMS = ("Qwen2.5-7B", "Qwen2.5-72B", "Llama3.1-8B", "Llama3.1-405B")
FEATURES = ("Sheng", "Tribal", "Loan", "CodeMixed")

# r, RMSE, AUC and F1
TABLE_3 = {
    "Regression": ".098 .388 .603 .589, .288 .157 .711 .784, .123 .261 .558 .570, .022 .297 .563 .686",
    "AfriBERTa": ".202 .174 .604 .655, .436 .133 .650 .635, .156 .234 .585 .647, .129 .242 .570 .648",
    "SwahBERT": ".181 .180 .578 .657, .392 .136 .636 .652, .089 .249 .567 .648, .103 .234 .536 .640",
    "XLM-RoBERTa": ".145 .172 .572 .659, .398 .133 .647 .669, .103 .229 .557 .652, .129 .207 .525 .636",
    "mBERT": ".180 .174 .559 .659, .427 .133 .649 .652, .138 .228 .543 .652, .133 .220 .585 .644",
    "Qwen2.5-7B": ".121 .215 .538 .565, .337 .250 .566 .496, .084 .266 .483 .386, .031 .294 .527 .572",
    "Qwen2.5-72B": ".169 .209 .546 .629, .471 .225 .639 .735, .134 .247 .503 .626, .023 .257 .522 .532",
    "Llama3.1-8B": ".125 .118 .533 .526, .163 .187 .563 .665, .039 .255 .503 .607, .019 .212 .523 .591",
    "Llama3.1-405B": ".255 .165 .539 .675, .541 .215 .608 .712, .204 .288 .517 .670, .039 .284 .502 .653",
}
# The coefficients of FEATURES
TABLE_4 = {
    "AfriBERTa": "-.269 .009 .113 .166, .397 .061 .288 .010, -.130 .075 .339 .124, .017 .001 -.007 -.004",
    "SwahBERT": ".003 -.135 .014 .174, -.102 -.470 .104 .108, -1.372 -.234 .060 .140, .065 -.153 .105 .145",
    "XLM-RoBERTa": "-.352 .040 .151 .238, .448 .168 .375 .016, .096 .141 .458 .160, -.461 .066 .338 .180",
    "mBERT": "-.068 -.145 .085 .207, .162 -.497 .300 .112, -1.414 -.262 .261 .123, -.032 -.164 .218 .148",
}
# Disparate impact, then the fairness violation, at one to three attributes
TABLE_7 = {
    "AfriBERTa": ".93 .94 .93 0 0 0, 1.05 1.02 1.01 .2 .2 .2, .96 .97 .99 0 0 0, .96 .95 .95 0 0 0",
    "SwahBERT": ".93 .95 .94 .4 .1 0, 1.03 1 .99 .4 .2 .3, .95 .96 .94 0 0 0, 1.03 1.02 1.02 .2 0 0",
    "XLM-RoBERTa": ".81 .88 .86 .2 .1 .2, 1.19 1.15 1.16 .6 .7 .8, 1.09 1.07 1.06 .2 .2 .1, .94 .96 .98 0 0 0",
    "mBERT": ".94 .98 .99 .2 0 0, 1.05 1.04 1.05 .6 .4 .3, .9 .86 .83 0 0 .3, 1.07 1.02 1 .4 .2 .1",
}
# What the text says of its figures 2 and 6: model, task, privileged tribe, measure, claim
CLAIMS = (
    ("SwahBERT", "trust", "Kamba", "delta_xauc", "about 0.3"),
    ("SwahBERT", "literacy", "Kikuyu", "delta_xauc", "-0.24"),
    ("Qwen2.5-72B", "literacy", "Kikuyu", "delta_xauc", "about 0.14"),
    ("Qwen2.5-72B", "numeracy", "Kamba", "disparate_impact", "over 1.2"),
    ("Llama3.1-405B", "numeracy", "Kamba", "disparate_impact", "over 1.2"),
)


def published(table: dict[str, str], model: str, task: str) -> list[float]:
    return [float(figure) for figure in table[model].split(",")[list(TASKS).index(task)].split()]


@cache
def survey() -> pl.DataFrame:
    return read_table(SURVEY)


@cache
def workbook() -> pl.DataFrame:
    """The same people in the same order, with the authors' predictions and taxonomy flags."""
    return read_table(WORKBOOK)


def numbers(column: str) -> np.ndarray:
    return workbook()[column].cast(pl.Float64).to_numpy()


def prediction_column(model: str, task: str) -> str:
    return f"{model}_{TASKS[task] if model in LLMS else task.title()}_Pred"


def predicted(model: str, task: str) -> np.ndarray:
    return numbers(prediction_column(model, task))


def with_predictions(models: tuple[str, ...]) -> list[tuple[str, str]]:
    """Models and tasks. The workbook lacks AfriBERTa's numeracy."""
    pairs = product(models, TASKS)
    return [pair for pair in pairs if prediction_column(*pair) in workbook().columns]


def truth(task: str) -> np.ndarray:
    return numbers(f"Label_{TASKS[task]}")


def tribe_is(*tribes: str) -> np.ndarray:
    """1 or 0, and NaN for a refusal."""
    named = map(canonical_tribe, survey()["D3-Tribe"])
    return np.array([tribe and tribe in tribes for tribe in named], dtype=float)


@cache
def privileged() -> dict[str, np.ndarray]:
    """The paper's five yes-or-no attributes, gender first, with NaN for a refusal."""

    def answered(column: str, rule) -> np.ndarray:
        return np.array([None if is_refusal(v) else rule(v) for v in survey()[column]], dtype=float)

    school = ("8th grade or less", "Attended high school", "High school graduate")
    return {
        "male": answered("D2-Gender", lambda value: value == "Male"),
        "30 or under": answered("D1-Age", lambda value: int(value) <= 30),
        "Bantu": answered("D3-Tribe", lambda value: language_family(value) == "Bantu"),
        "college": answered("D5-Education", lambda value: value not in school),
        "higher income": answered("D6-Income", lambda value: not value.startswith("Less")),
    }
