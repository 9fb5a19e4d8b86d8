"""A source's `survey`: the instrument, declared with no code."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from mavuno.settings import Label, OneOrMore, RecipePath, Settings


def _column_alone(given: Any) -> Any:
    return given if isinstance(given, dict) else {"column": given}


ELSEWHERE = "elsewhere"

Flags = dict[Literal["code_mixing", "sheng", "tribal", "loanwords"], str]


class Question(Settings):
    """An open question. A header alone stands for `{column: HEADER}`."""

    column: str
    """The header of its answers."""
    prompt: str = ""
    """Its wording, so that answers which only repeat it can be flagged."""
    flags: Flags = {}
    """Columns where people marked these answers for the taxonomy."""


class Duration(Settings):
    """How long a respondent took."""

    column: str
    """The header."""
    unit: Literal["seconds", "minutes"] | None = None
    """Left out: seconds if the header says so, else minutes."""


class Consent(Settings):
    """The question whose answer lets a person's data be used."""

    column: str
    """The header."""
    accept: OneOrMore[Label] = []
    """The answers that give consent. Left out: yes, ndio, ndiyo, 1, true, agree and the like."""


def _statement(given: Any) -> Any:
    return given if given in (None, False, ELSEWHERE) else _column_alone(given)


ConsentStatement = Annotated[
    Consent | Literal["elsewhere", False] | None, BeforeValidator(_statement)
]


def consent_advice(is_survey: bool) -> str:
    """How to state consent, for a survey or a private chat that does not."""
    if is_survey:
        return (
            "No column asks for consent. If people gave it outside the export, write "
            "`consent: elsewhere` under `survey`."
        )
    return (
        "It holds private messages. If their writers agreed to their release, write "
        "`consent: elsewhere` on the source."
    )


class AttentionCheck(Settings):
    """A question with one right answer, which shows whether the respondent was reading."""

    column: str
    """The header."""
    accept: OneOrMore[Label] = Field(min_length=1)
    """The answers that pass."""


class Scale(Settings):
    """A score made from rating items, from an answer key, or as the mean of subscales."""

    items: list[str] = []
    """The headers of its rating items."""
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    """The lowest and highest rating. An answer outside it is reported and counts as missing."""
    reverse: list[str] = []
    """The items that are worded the other way round."""
    values: dict[Label, FiniteFloat] = {}
    """The rating that each worded answer stands for, such as `Strongly agree: 5`."""
    key: dict[str, OneOrMore[Label]] = {}
    """For a test: each item's right answer. The score is the share of right answers."""
    subscales: dict[str, "Scale"] = {}
    """Scales whose mean is this one."""
    scaling: Literal["range", "maximum", "sample", "none"] = "range"
    """How a score reaches 0-1: over the possible `range`, as a share of the `maximum`, or from the
    lowest to the highest in the `sample`. `none` leaves the mean rating."""
    out_of: FiniteFloat | None = Field(default=None, gt=0)
    """Divide the items' sum by this instead."""
    least_answered: int | None = Field(default=None, ge=1)
    """Score people who rated this many items, from their mean. Left out, all are needed."""
    supplied: str | None = None
    """A column with the score as somebody else computed it. Each row that differs is reported."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if sum(map(bool, (self.items, self.key, self.subscales))) != 1:
            raise ValueError("give one of `items`, `key` and `subscales`")
        if self.items and (not self.range or self.range[0] >= self.range[1]):
            raise ValueError("`items` need `range: [lowest, highest]`")
        if len(set(self.items)) < len(self.items):
            raise ValueError("an item is listed twice")
        if stray := [item for item in self.reverse if item not in self.items]:
            raise ValueError(f"{stray[0]!r} is in `reverse` but not in `items`")
        if not self.items and (self.range or self.values or self.out_of or self.least_answered):
            raise ValueError("`range`, `values`, `out_of` and `least_answered` go with `items`")
        if self.scaling == "maximum" and self.range and self.range[1] <= 0:
            raise ValueError("`scaling: maximum` needs a highest rating above 0")
        return self

    def parts(self) -> Iterator["Scale"]:
        """This scale and all that it is made of."""
        yield self
        for subscale in self.subscales.values():
            yield from subscale.parts()


class Survey(Settings):
    """A survey export: one row a respondent, and one record for each open answer."""

    questions: dict[str, Annotated[Question, BeforeValidator(_column_alone)]] = Field(min_length=1)
    """The open questions, by name."""
    form: RecipePath | None = None
    """The XLSForm behind the export, which gives each question's type, wording and options."""
    respondent: str | Literal[False] | None = None
    """The header of the respondent's id, where it is not recognised, or `false` for none. Rows
    with the same id are one person."""
    panel: str | None = None
    """Sources with the same panel are waves: one respondent id is one person in all of them."""
    consent: ConsentStatement = None
    """People who did not consent never enter the records. Give the column, or `elsewhere` if
    consent was taken outside the export, or `false` if it records none. Left out, the run stops
    unless one column is plainly the question on consent."""
    duration: Annotated[Duration, BeforeValidator(_column_alone)] | None = None
    """The time taken, where its header is not recognised."""
    weight: str | None = None
    """The header of each respondent's sampling weight, which estimates then use."""
    stratum: str | None = None
    """The header of the stratum that each respondent was sampled from."""
    cluster: str | None = None
    """The header of each respondent's primary sampling unit, such as an enumeration area."""
    attention: OneOrMore[AttentionCheck] = []
    """Attention checks. Failing one flags the respondent."""
    refusals: OneOrMore[Label] = []
    """Codes and words that mean "no answer" in any column, such as 98. NA, -99 and
    the like need not be listed."""
    scales: dict[str, Scale] = {}
    """Scores, by name. A task of the same name with no `column` is labelled by its scale."""

    def parts(self) -> list[Scale]:
        """Every scale and subscale."""
        return [part for scale in self.scales.values() for part in scale.parts()]

    @property
    def rating_items(self) -> list[str]:
        """The headers of all rating items, as the recipe spells them."""
        return list(dict.fromkeys(item for part in self.parts() for item in part.items))

    @property
    def reversed_items(self) -> set[str]:
        return {item for part in self.parts() for item in part.reverse}

    @property
    def declared_columns(self) -> list[str]:
        """Every header that the instrument names."""
        asked = self.consent if isinstance(self.consent, Consent) else None
        checks = [asked, self.duration, *self.attention, *self.questions.values()]
        names = [self.respondent or None, self.weight, self.stratum, self.cluster]
        names += [check.column for check in checks if check]
        names += [name for q in self.questions.values() for name in q.flags.values()]
        names += [name for p in self.parts() for name in (*p.items, *p.key, p.supplied)]
        return list(dict.fromkeys(filter(None, names)))
