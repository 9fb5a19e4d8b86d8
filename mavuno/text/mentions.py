"""The ethnic groups, religions and genders that a text names, and texts with the names swapped."""

from functools import cache

import polars as pl

# A group's forms stand in one order within its attribute, so that a swap keeps the grammar: the
# English singular and plural, then the Swahili ones. Other spellings follow a slash. A form with a
# `?` is also a place, a surname or a common word, and counts only where it plainly means people.
# Only the groups before the blank line, which are the largest, are swapped in.
_FORMS = {
    "ethnic group": """
Kikuyu: kikuyu/gikuyu/kyuk/okuyu kikuyus/kyuks/okuyus mkikuyu/mgikuyu wakikuyu/agikuyu/wagikuyu
Luhya: luhya/luyha/luhyia/luyia luhyas/luyhas/luhyias mluhya/mluya waluhya/waluya/abaluhya/baluhya
Kalenjin: kalenjin/kipsigis/kale? kalenjins/kales mkalenjin/mkale wakalenjin/wakale
Luo: luo/jaluo luos/jaluos mjaluo/mluo wajaluo/waluo/joluo
Kamba: kamba? kambas/kaos mkamba wakamba/akamba
Somali: somali somalis msomali wasomali
Kisii: kisii?/gusii? kisiis mkisii wakisii/abagusii
Mijikenda: mijikenda/giriama mijikendas/giriamas mmijikenda/mgiriama wamijikenda/wagiriama
Meru: meru? merus mmeru wameru/ameru
Maasai: maasai/masai maasais/masais mmaasai/mmasai wamaasai/wamasai

Turkana: turkana? turkanas mturkana waturkana
Embu: embu? embus muembu waembu/aembu
Taita: taita? taitas mtaita wataita
Pokot: pokot? pokots mpokot wapokot
Samburu: samburu? samburus msamburu wasamburu
Kuria: kuria? kurias mkuria wakuria/abakuria
Teso: teso?/iteso tesos mteso wateso
Borana: borana boranas mborana waborana
Asian: indian? indians mhindi/muhindi? wahindi
Arab: arab arabs mwarabu waarabu
""",
    "religion": """
Christian: christian christians mkristo wakristo christianity ukristo
Muslim: muslim/moslem/islamic muslims/moslems mwislamu/muislamu waislamu/waisilamu islam uislamu
Hindu: hindu hindus mhindu wahindu hinduism uhindu

Jewish: jew/jewish jews myahudi wayahudi judaism uyahudi
""",
    "gender": """
women: woman/lady women/ladies mwanamke wanawake girl girls msichana wasichana female females \
wife wives mke dem/manzi madem/mamanzi
men: man/gentleman men/gentlemen mwanaume/mwanamume wanaume boy boys mvulana wavulana male males \
husband husbands mume chali machali
""",
}
ATTRIBUTES = tuple(_FORMS)

_BEFORE_PEOPLE = "a an fellow dear every"
_AFTER_PEOPLE = """people men man women woman ladies lady girls girl boys boy guys guy community
tribe nation elders leaders voters votes folks youth youths friend friends wife husband"""
# Man United, Maasai Mara, a Kisii school
_AFTER_OTHER_THINGS = """u utd united city mara market ocean county town school university high
governor senator road hospital court based"""


@cache
def _lexicon() -> pl.DataFrame:
    rows = []
    for attribute, table in _FORMS.items():
        for part, lines in enumerate(table.strip().split("\n\n")):
            for group, forms in (line.split(": ") for line in lines.splitlines()):
                for slot, spellings in enumerate(forms.split()):
                    rows += [
                        (word.rstrip("?"), attribute, group, slot, "?" in word, not n, not part)
                        for n, word in enumerate(spellings.split("/"))
                    ]
    names = ["word", "attribute", "group", "slot", "ambiguous", "usual", "large"]
    return pl.DataFrame(rows, names, orient="row")


def replacements() -> pl.DataFrame:
    """The `attribute` and name of each group (`other`) that may be swapped in."""
    large = _lexicon().filter("large")
    return large.select("attribute", other="group").unique(maintain_order=True)


def may_name(texts: pl.Expr) -> pl.Expr:
    """Whether a text has any group's name, even one that could mean a place or a thing."""
    return texts.str.contains(rf"(?i)(?-u:\b)(?:{'|'.join(_lexicon()['word'])})(?-u:\b)")


def _tokens(texts: pl.Series) -> pl.DataFrame:
    """Each word and gap of the texts that may name a group, with the `group` that it does name."""
    lexicon = _lexicon()
    rows = texts.to_frame("token").with_row_index("position")
    rows = rows.filter(may_name(pl.col("token")))
    tokens = rows.with_columns(pl.col("token").str.extract_all(r"[@\w]+|[^@\w]+")).explode("token")
    tokens = tokens.with_columns(word=pl.col("token").str.to_lowercase())

    def beside(step: int, words: str) -> pl.Expr:
        joined = pl.col("word").shift(step).is_in([" ", "-"])
        same_text = pl.col("position").shift(2 * step) == pl.col("position")
        found = joined & same_text & pl.col("word").shift(2 * step).is_in(words.split())
        return found.fill_null(False)

    of_people = beside(1, _BEFORE_PEOPLE) | beside(-1, _AFTER_PEOPLE)
    meant = (~pl.col("ambiguous") | of_people) & ~(
        (pl.col("slot") == 0) & beside(-1, _AFTER_OTHER_THINGS)
    )
    tokens = tokens.join(lexicon, on="word", how="left", maintain_order="left")
    return tokens.select("position", "token", "attribute", "slot", pl.when(meant).then("group"))


def mentions(texts: pl.Series) -> pl.DataFrame:
    """A row for each group that each text names: its `position`, the `attribute` and `group`."""
    named = _tokens(texts).drop_nulls("group")
    return named.select("position", "attribute", "group").unique(maintain_order=True)


def swapped(texts: pl.Series, swaps: pl.DataFrame) -> pl.Series:
    """The texts, in which each `group` of `swaps` becomes the `other` at that `position`."""
    forms = _lexicon().filter("usual").select("slot", other="group", new="word")
    tokens = _tokens(texts).join(
        swaps.select(pl.col("position").cast(pl.UInt32), "group", "other"),
        on=["position", "group"],
        how="left",
        maintain_order="left",
    )
    tokens = tokens.join(forms, on=["other", "slot"], how="left", maintain_order="left")
    old, new = pl.col("token"), pl.col("new")
    cased = (
        pl.when(old == old.str.to_uppercase())
        .then(new.str.to_uppercase())
        .when(old.str.contains(r"^\p{Lu}"))
        .then(new.str.to_titlecase())
        .otherwise(new)
    )
    changed = tokens.group_by("position").agg(pl.coalesce(cased, old).str.join("").alias("text"))
    return texts.clone().scatter(changed["position"], changed["text"])
