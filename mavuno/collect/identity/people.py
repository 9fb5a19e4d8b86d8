"""Who wrote each row. A person is all the handles, numbers and spellings that the sources link."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mavuno.collect.identity.matching import Matching
from mavuno.collect.identity.rows import NAMES
from mavuno.errors import CheckFailed
from mavuno.runtime.identity.registry import ALIASES, IN_SURVEY, among, as_person, differ
from mavuno.runtime.vault import Vault
from mavuno.text.duplicates import joined

_RESPONDENT = pl.struct(
    "panel", "writer", pl.when(pl.col("writer").is_null()).then("handle")
).hash()


@dataclass(frozen=True)
class People:
    rows: pl.DataFrame  # each row's `person` and `other`
    entries: pl.DataFrame  # the vault's, under today's names for their people
    aliases: pl.DataFrame


def find_people(
    vault: Vault, matching: Matching, aliases: pl.DataFrame, withdrawn: set[str], binds: bool
) -> People:
    """Until the vault `binds` anything, links that the sources no longer make are let go."""
    rows, entries = matching.rows, matching.entries
    named = pl.DataFrame({name: vault.pseudonyms("author", rows[name]) for name in NAMES})
    own = named.select(
        person=pl.coalesce("handle", "account"), other=pl.coalesce("other_handle", "other_account")
    )
    if aliases.height and not binds:
        seen = pl.concat(column.unique().alias("name") for column in named)
        aliases = aliases.filter(~(among("alias", seen) & among("person", seen)))
    links = [aliases, _renamed(matching, own)]
    for handle, account in (NAMES[:2], NAMES[2:]):
        links.append(named.select(alias=account, person=handle).drop_nulls().unique())
    if rows["panel"].count():
        respondents, merged, entries = _respondents(vault, matching, aliases, withdrawn)
        own = own.with_columns(person=pl.coalesce(respondents, "person"))
        links.append(merged)
    aliases = _united(pl.concat(links), entries["person"])
    # A row keeps its writer when the column that named them goes.
    own = own.with_columns(pl.col("person").fill_null(matching.known("person").to_series()))
    people = [as_person(pl.col(name), aliases) for name in own.columns]
    return People(own.select(people), entries.with_columns(people), aliases)


def _renamed(matching: Matching, own: pl.DataFrame) -> pl.DataFrame:
    """Old and new names, where the same posts now come under another one."""
    same = ["post", "given", "minute", "writer"]
    changed = (own["person"] != matching.known("person").to_series()).fill_null(False).arg_true()
    known = matching.entries.select(*same, *own.columns)[matching.found.gather(changed)]
    rows = matching.rows.select(*same, "panel", "account")[changed].hstack(own[changed])
    rows = rows.hstack(known.select(pl.all().name.suffix("_known")))
    rows = rows.filter(~IN_SURVEY, pl.col("other").is_null(), pl.col("other_known").is_null())
    post, *others = (pl.col(name) == pl.col(f"{name}_known") for name in same)
    has_gone = ~among("person_known", own["person"].unique()) if rows.height else False
    is_unnumbered = pl.col("account").is_null()  # or the number would have linked the two
    pairs = rows.filter((post & is_unnumbered) | (pl.any_horizontal(post, *others) & has_gone))
    pairs = pairs.select(alias="person", person="person_known").unique()
    # Anything but one for one is a corrected column, and no change of name.
    return pairs.filter(pl.col("alias").is_unique() & pl.col("person").is_unique())


def _united(links: pl.DataFrame, established: pl.Series) -> pl.DataFrame:
    """Each linked pseudonym with the one that stands for them all: an established one, if any."""
    if links.is_empty():
        return pl.DataFrame(schema=ALIASES)
    names = pl.concat([links["alias"], links["person"]]).unique().sort().to_frame("alias")
    ends = (column.cast(pl.Enum(names["alias"])).to_physical().to_numpy() for column in links)
    names = names.with_columns(
        group=joined(np.arange(names.height), *ends),
        rank=2 * ~among("alias", established.unique()) + ~among("alias", links["person"]),
    )
    first = pl.col("alias").first().over("group")
    united = names.sort("rank", "alias").select("alias", person=first)
    return united.filter(pl.col("alias") != pl.col("person")).sort("alias")


def _respondents(
    vault: Vault, matching: Matching, aliases: pl.DataFrame, withdrawn: set[str]
) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """Each survey row's person, the people who turn out to be one, and the entries brought along.

    A respondent id gets renumbered and retyped, so a person is known by their answers first.
    """
    known = matching.known("person", "panel", "writer").select(pl.all().name.suffix("_known"))
    rows = matching.rows.select("row", "source", "panel", "writer", "handle").hstack(known)
    rows = rows.filter(IN_SURVEY).with_columns(
        who=_RESPONDENT, renumbered=among("source", matching.renumbered)
    )
    claims = _claims(rows.drop_nulls("person_known").rename({"person_known": "person"}), withdrawn)
    entries = _with_todays_ids(matching.entries, rows, claims, withdrawn)
    everyone = rows.unique("who", keep="first", maintain_order=True)
    away = entries.select("panel", "writer", "person").drop_nulls().unique(maintain_order=True)
    returned = everyone.join(away, on=["panel", "writer"], maintain_order="left")
    _refuse_taken_ids(claims, returned, withdrawn)
    claims = pl.concat(part.select("who", "person") for part in (claims, returned))
    claims = claims.with_columns(first=pl.col("person").first().over("who"))

    taken = [entries.filter(IN_SURVEY)["person"], claims["person"], aliases["alias"]]
    new = everyone.join(claims, on="who", how="anti")
    names = [new["handle"], new["handle"] + f"\n{entries.height}"]
    usual, spare = (vault.pseudonyms("author", each) for each in names)
    new = new.with_columns(first=spare.zip_with(usual.is_in(pl.concat(taken).implode()), usual))
    people = pl.concat(part.select("who", "first") for part in (claims, new)).unique("who")
    found = pl.repeat(None, matching.rows.height, dtype=pl.String, eager=True)
    found.scatter(rows["row"], rows.join(people, on="who", maintain_order="left")["first"])
    merged = claims.select(alias="person", person="first").filter(
        pl.col("alias") != pl.col("person")
    )
    return found, merged, entries


def _refuse_taken_ids(claims: pl.DataFrame, returned: pl.DataFrame, withdrawn: set[str]) -> None:
    """A known respondent's new id may be a correction, or a number that was free to use again."""
    moved = claims.filter("moved", ~among("person", withdrawn))
    taken = returned.filter(among("person", withdrawn)).join(moved, on="who", how="semi")
    if taken.height:
        raise CheckFailed(
            f"{taken['handle'][0]} is the id of someone who was forgotten, and now stands beside "
            "the answers of a respondent who had another id. If they are one person, restore that "
            "id and forget it too. If not, give the row an id that was never used."
        )


def _claims(matched: pl.DataFrame, withdrawn: set[str]) -> pl.DataFrame:
    """The known people that each of today's respondents is, by their recognised answers."""
    counted = matched.group_by("who", "person", "source", maintain_order=True).agg(
        pl.col("panel", "writer", "renumbered").first(), pl.len(), moved=differ("writer").any()
    )
    counted = counted.sort("moved", "len", descending=[False, True], maintain_order=True)
    claims = counted.filter(~pl.col("renumbered") | pl.struct("who", "source").is_first_distinct())
    if claims.filter(
        (pl.col("renumbered").any() & (pl.col("person").n_unique() > 1)).over("who")
    ).height:
        raise CheckFailed(
            "The respondent ids of one wave were renumbered, so within its `panel` an id now "
            "names two people. Restore the ids, or take that wave out of the panel."
        )
    # Answers that the sources no longer link are two people's, unless that would free one.
    first = pl.col("who") == pl.col("who").first().over("person")
    return claims.filter(first | among("person", withdrawn))


def _with_todays_ids(
    entries: pl.DataFrame, rows: pl.DataFrame, claims: pl.DataFrame, withdrawn: set[str]
) -> pl.DataFrame:
    """Entries follow their renamed panel and their person's new id, and lose a stale id."""
    moves = rows.filter(~among("panel_known", rows["panel"])).drop_nulls("panel_known")
    moves = moves.group_by("panel_known", "panel", maintain_order=True).len()
    moves = moves.sort("len", descending=True, maintain_order=True)  # a few may have gone elsewhere
    moves = moves.unique("panel_known", keep="first")
    entries = entries.with_columns(pl.col("panel").replace(moves["panel_known"], moves["panel"]))
    renumbered = rows.filter("renumbered")
    is_stale = among("panel", renumbered["panel"]) & (
        ~among("person", withdrawn) | among("writer", renumbered["writer"])
    )
    entries = entries.with_columns(pl.when(~is_stale).then(pl.col("writer", "given")))
    today = claims.select("person", "panel", "writer").unique("person", keep="first")
    return entries.update(today, on="person", include_nulls=True, maintain_order="left")
