"""Flags for survey answers that may not be what they seem. Each is a cue to look, not a proof."""

from collections.abc import Iterator

import polars as pl

from mavuno.curate.decisions import Decisions, because
from mavuno.recipe import Recipe
from mavuno.recipe.curate import SurveyFlag
from mavuno.recipe.sources import Source
from mavuno.runtime.handover import SURVEY_FLAGS
from mavuno.runtime.schemas import ATTRIBUTE, ITEM, with_prefix

STEP = "survey"

HELD_BACK = "may disclose a stigmatised diagnosis, and is held back until it is ruled on"

_FEWEST_RATINGS = 8  # honest people give one rating to fewer items, unless one is reverse-keyed
_FEWEST_WITH_REVERSED = 4
_STRAIGHT_SHARE = 0.95
_FEWEST_MATCHING_ITEMS = 20
_FEWEST_ECHOED_WORDS = 4
_ECHOED_SHARE = 0.8
_FEWEST_OWN_WORDS = 6  # shorter answers, such as "sijui", coincide honestly
_MOST_SHARED_ANSWERS = 20  # for each person, which bounds the pairs that are compared

_CONDITIONS = (
    r"ukimwi|vvu|hiv|aids|arvs?|kifua kikuu|tb|tuberculosis|kifafa|epilep\w+|ukoma|leprosy"
    r"|kaswende|kisonono|zinaa|st[di]s?|syphilis|gonorrh\w+|herpes|hepatitis|homa ya ini"
    r"|(?:ugonjwa wa|magonjwa ya|matatizo ya|tatizo la|shida ya) (?:ki)?akili|kichaa|unyogovu"
    r"|sonona|msongo wa mawazo|depress\w+|bipolar|schizo\w+|ptsd|mental (?:illness|disorder)"
    r"|uraibu|addict\w+|alcoholi\w+|utasa|ugumba|infertil\w+|fistula|nasuri|saratani|kansa|cancer"
)
# The writer, or a relative of theirs, has it, had it, was found with it or is treated for it.
_HAVING = (
    r"nina|niko na|nikona|nilikuwa na|nimekuwa na|nilikua na|mimi ni (?:mgonjwa|mwathir\w+)"
    r"|(?:na|nina|nili|nime|nika|nilipo|nilivyo)(?:ugua|ishi na|patikana na|patwa na|pata|pimwa"
    r"|gunduliwa|ambukizwa|tibiwa|sumbuliwa|pona|meza|tumia dawa|jikuta|kumbwa na|kabiliwa na)"
    r"|[yw]angu (?:\w+ )?(?:ana|ako na|alikuwa na|a\w*(?:ugua|patikana|patwa|gunduliwa))"
    r"|i (?:have|had|got|am|was|take|tested|live with|suffer\w*)|i['’](?:m|ve)"
    r"|my \w+ (?:has|had|was diagnosed)|my"
)
_DISCLOSURE = rf"(?i)\b(?:{_HAVING}) (?:[\w'-]+ ){{0,4}}(?:{_CONDITIONS})\b"
_ONLY_FEARED = r"(?i)\b(?:nina|niko na|nikona) (?:wasi ?wasi|u?hofu|uoga|woga|ujuzi|ufahamu)"


def review_surveys(
    decisions: Decisions, recipe: Recipe, respondents: pl.LazyFrame, duplicates: pl.DataFrame
) -> int:
    """Flag the answers, or remove them where the recipe says so. Returns how many were checked.

    `respondents` has pseudonyms for authors.
    """
    found: dict[SurveyFlag, list[pl.Series]] = {flag: [] for flag in SURVEY_FLAGS}
    checked = 0
    for source in recipe.sources:
        if source.survey:
            answers = _answers(decisions, source, duplicates)
            people = respondents.filter(source=source.name).collect()
            checked += answers.height
            for flag, marks in _marks(answers, people, source, recipe.curate.survey.speeder_share):
                found[flag].append(answers.filter(marks)["row"])
    removed = recipe.curate.survey.remove
    for flag, rows in found.items():
        if rows:
            decide = decisions.remove if flag in removed else decisions.flag
            decide(
                STEP, because(pl.concat(rows), SURVEY_FLAGS[flag]).with_columns(flag=pl.lit(flag))
            )
    if rows := found["discloses_diagnosis"]:
        # Not even an official test set releases these unread.
        unread = pl.concat(rows).filter(~pl.concat(rows).is_in(decisions.ruled_on.implode()))
        decisions.remove(STEP, because(unread, HELD_BACK), spare=False)
    return checked


def _answers(decisions: Decisions, source: Source, duplicates: pl.DataFrame) -> pl.DataFrame:
    """A narrow row for each remaining answer, with the flags that its own text decides."""
    assert source.survey
    text = pl.col("clean_text")
    words = text.str.to_lowercase().str.extract_all(r"\w+").list.unique()
    prompts = {name: question.prompt for name, question in source.survey.questions.items()}
    prompt = pl.col("question").replace_strict(prompts, default="", return_dtype=pl.String)
    echoed = words.list.set_intersection(
        prompt.str.to_lowercase().str.extract_all(r"\w+")
    ).list.len()
    attributes = with_prefix(decisions.rows.collect_schema(), ATTRIBUTE)
    answers = decisions.rows.filter(source=source.name).select(
        *("row", "author", "question"),
        words=words.list.len(),
        echoes=(echoed >= _FEWEST_ECHOED_WORDS) & (echoed >= _ECHOED_SHARE * words.list.len()),
        discloses=text.str.replace_all(_ONLY_FEARED, ".").str.contains(_DISCLOSURE),
        profile=pl.struct("source", *attributes).hash(),
    )
    remaining = decisions.still_here(answers.collect(engine="streaming"))
    return remaining.join(
        duplicates.select("row", "group"), "row", how="left", maintain_order="left"
    )


def _marks(
    answers: pl.DataFrame, people: pl.DataFrame, source: Source, speeder_share: float
) -> Iterator[tuple[SurveyFlag, pl.Expr]]:
    def by(authors: pl.Series) -> pl.Expr:
        return pl.col("author").is_in(authors.implode())

    minutes = pl.col("minutes")
    straight = _straight_liners(people, source)
    repeats = pl.concat([_sharing_answers(answers), _sharing_items(people.filter(~by(straight)))])
    duplicated = pl.col("group").is_not_null()
    yield "failed_attention", by(people.filter("failed_attention")["author"])
    yield "speeder", by(people.filter(minutes < speeder_share * minutes.median())["author"])
    yield "straight_lining", by(straight)
    yield "echoes_question", pl.col("echoes")
    yield "pasted_answer", duplicated & (pl.col("question").n_unique().over("author", "group") > 1)
    yield "repeat_respondent", by(repeats)
    yield "discloses_diagnosis", pl.col("discloses")


def _straight_liners(people: pl.DataFrame, source: Source) -> pl.Series:
    assert source.survey
    items = [ITEM + item for item in source.survey.rating_items if ITEM + item in people.columns]
    if not items:
        return people["author"].clear()
    reversed_items = [ITEM + item for item in source.survey.reversed_items]
    ratings = people.unpivot(items, index="author").drop_nulls("value")
    commonest = ratings.group_by("author", "value").agg(
        same=pl.len(), reversed=pl.col("variable").is_in(reversed_items).sum()
    )
    # One rating for an item and its opposite is a contradiction, bar the scale's midpoint.
    midpoint = ratings.select((pl.col("value").min() + pl.col("value").max()) / 2).item()
    contradicts = pl.col("reversed").is_between(1, pl.col("same") - 1) & (
        pl.col("value") != midpoint
    )
    fewest = pl.when(contradicts).then(_FEWEST_WITH_REVERSED).otherwise(_FEWEST_RATINGS)
    nearly_all = pl.col("same") >= _STRAIGHT_SHARE * pl.col("same").sum().over("author")
    return commonest.filter(nearly_all, pl.col("same") >= fewest)["author"]


def _sharing_answers(answers: pl.DataFrame) -> pl.Series:
    """People who share two long answers with someone, or one and all their demographics."""
    shared = answers.filter(
        pl.col("group").is_not_null(), pl.col("words") >= _FEWEST_OWN_WORDS, ~pl.col("echoes")
    ).unique(["author", "group"], maintain_order=True)
    shared = shared.group_by("author", maintain_order=True).head(_MOST_SHARED_ANSWERS)
    pairs = shared.join(shared.select("author", second="group"), on="author")
    pairs = pairs.filter(pl.col("group") < pl.col("second"))
    twice = pairs.filter(pl.len().over("group", "second") > 1)
    profiles_differ = answers["profile"].n_unique() > 1
    alike = shared.filter(pl.len().over("group", "profile") > 1, pl.lit(profiles_differ))
    return pl.concat([twice["author"], alike["author"]])


def _sharing_items(people: pl.DataFrame) -> pl.Series:
    """People whose answers to many closed items are all the same as someone else's."""
    items = with_prefix(people.columns, ITEM)
    if not items:
        return people["author"].clear()
    answered = pl.sum_horizontal(pl.col(items).is_not_null()) >= _FEWEST_MATCHING_ITEMS
    return people.filter(answered, pl.struct(items).hash().is_duplicated())["author"]
