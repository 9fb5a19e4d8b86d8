"""From what a request names to the records that it covers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from mavuno.errors import InputError
from mavuno.recipe import Recipe
from mavuno.release.sharing import opaque_ids
from mavuno.runtime.handover import Collected
from mavuno.runtime.tables import scan
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import AUTHOR_COLUMNS, author_key, is_withdrawn, writing
from mavuno.runtime.workspace import Workspace

_PSEUDONYM = "[0-9a-f]{24}"
_RETWEET_PREFIX = r"^RT @\w+:\s*"
_RETWEET_CHARACTERS = 80  # X cuts a retweet's text short, but never before this


@dataclass(frozen=True)
class Withdrawal:
    posts: Sequence[str] = ()
    authors: Sequence[str] = ()
    respondents: Sequence[str] = ()


@dataclass(frozen=True)
class Subjects:
    records: int
    copies: int  # quotes and retweets
    tombstones: dict[str, list[str]]
    unmatched: list[str]  # which arguments name nothing that was ever collected
    sources: set[str]  # those that hold any withdrawn record, from this request or an earlier one


def find_subjects(recipe: Recipe, workspace: Workspace, request: Withdrawal) -> Subjects:
    """Look the request up in the collected records and the ledger."""
    vault, ledger = workspace.vault, workspace.vault.ledger()
    records = scan(workspace.folder("collect") / "records")
    records = records.with_columns(author_key(pl.col(n)).alias(n) for n in AUTHOR_COLUMNS)
    ids = pl.concat([records.select("id"), ledger.select("id")])
    named = _unveiled([*map(_post_id, request.posts)], ids, vault, "release")
    handles = _unveiled([*map(_handle, request.authors)], records.select("author"), vault, "author")
    surveys = sorted({s.survey.panel or s.name for s in recipe.sources if s.survey})
    respondents = _respondents(vault, records, request.respondents, surveys)
    people, accounts = _with_aliases(records, handles + respondents)

    theirs = pl.col("author").is_in(people) | pl.col("author_id").is_in(accounts)
    own = {*named, *_same_posts(records, named), *_values(records.filter(theirs), "id")}
    # The ledger also knows their posts in source files that have since left the recipe.
    pseudonyms = vault.pseudonyms("author", pl.Series(people, dtype=pl.String)).implode()
    own.update(_values(ledger.filter(pl.col("author").is_in(pseudonyms)), "id"))
    echoes = pl.col("referenced_id").is_in(list(own)) | pl.col("referenced_author").is_in(people)
    copies = {*_values(records.filter(echoes), "id"), *_retweets_by_text(records, named)} - own

    seen = pl.concat([records.select(author=name) for name in (*AUTHOR_COLUMNS, "author_id")])
    unmatched = _unmatched(vault, "--post", "id", named, ids)
    unmatched += _unmatched(vault, "--author", "author", handles, seen)
    going = pl.col("id").is_in(list(own | copies))
    sources = set(workspace.summary("collect", Collected).sources_with_withdrawals)
    sources.update(_values(records.filter(going), "source"))
    tombstones = {
        "posts": _with_opaque_ids(vault, own),
        "copies": _with_opaque_ids(vault, copies),
        "authors": people,
        "author_ids": accounts,
        "writings": _own_writings(records, going),
        "handles": people + [h for n in AUTHOR_COLUMNS for h in _values(records.filter(going), n)],
    }
    held = len(_values(ids.filter(pl.col("id").is_in(list(own))), "id"))
    return Subjects(held, len(copies), tombstones, unmatched, sources)


def _own_writings(records: pl.LazyFrame, going: pl.Expr) -> list[str]:
    """Those that no remaining record shares, as nameless people's short answers can."""
    writings = _values(records.filter(going).select(writing()), "writing")
    staying = records.filter(~going).select(writing()).filter(pl.col("writing").is_in(writings))
    return list({*writings} - {*_values(staying, "writing")})


def _with_aliases(records: pl.LazyFrame, people: list[str]) -> tuple[list[str], list[str]]:
    """All their handles and account numbers. A handle can change, and the number stays."""
    accounts = _values(records.filter(pl.col("author").is_in(people)), "author_id")
    accounts += [person for person in people if person.isdecimal()]
    return people + _values(records.filter(pl.col("author_id").is_in(accounts)), "author"), accounts


def _with_opaque_ids(vault: Vault, ids: set[str]) -> list[str]:
    return [*ids, *opaque_ids(vault, pl.Series(list(ids), dtype=pl.String))]


def _values(rows: pl.LazyFrame, column: str) -> list[str]:
    return rows.select(pl.col(column).drop_nulls().unique()).collect().to_series().to_list()


def _post_id(given: str) -> str:
    if linked := re.search(r"/status(?:es)?/([0-9]+)", given):
        return linked[1]
    if not given.strip() or re.fullmatch(r"[0-9][.,][0-9]+[eE]\+?[0-9]+", given.strip()):
        raise InputError(
            "A --post is blank, or is an id that a spreadsheet rounded. Give the post's address."
        )
    return given.strip()


def _handle(given: str) -> str:
    linked = re.search(r"\b(?:twitter|x)\.com/@?(\w+)", given)
    handle = pl.select(author_key(pl.lit(linked[1] if linked else given))).item()
    if not handle:
        raise InputError("An --author is blank. Give a handle, such as @example.")
    return str(handle)


def _unveiled(given: list[str], known: pl.LazyFrame, vault: Vault, namespace: str) -> list[str]:
    """The values, with those copied from a release turned back into what they stand for."""
    if not any(re.fullmatch(_PSEUDONYM, value) for value in given):
        return given
    plain = known.drop_nulls().unique().collect().to_series()
    veiled = vault.pseudonyms(namespace, plain)
    asked = veiled.is_in(given)
    behind = dict(zip(veiled.filter(asked), plain.filter(asked), strict=True))
    return [behind.get(value, value) for value in given]


def _respondents(
    vault: Vault, records: pl.LazyFrame, given: Sequence[str], surveys: Sequence[str]
) -> list[str]:
    if not given:
        return []
    surveyed = records.filter(pl.col("kind") == "survey").select("author")
    known = set(_values(surveyed, "author"))
    found = []
    for place, value in enumerate(_unveiled([g.strip() for g in given], surveyed, vault, "author")):
        candidates = pl.DataFrame({"author": [value, *(f"{name}/{value}" for name in surveys)]})
        matches = candidates.filter(pl.col("author").is_in(known) | is_withdrawn(vault, candidates))
        if matches.height != 1:
            problem = "is in several surveys" if matches.height else "is in no survey"
            raise InputError(
                f"--respondent number {place + 1} {problem}, so nothing was forgotten. Give it as "
                f"SOURCE/ID (the surveys are: {', '.join(surveys) or 'none'}), or give the "
                "`respondent` value of a released row."
            )
        found.append(matches.item())
    return found


def _same_posts(records: pl.LazyFrame, ids: list[str]) -> list[str]:
    """The same text by the same author. Curation would keep it in the forgotten row's place."""
    posts = records.filter(pl.col("kind") != "survey", pl.col("text") != "")
    named = posts.filter(pl.col("id").is_in(ids)).select("text", writer="author").collect()
    duplicates = posts.filter(pl.col("text").is_in(named["text"].implode())).join(
        named.lazy(), "text"
    )
    return _values(duplicates.filter((pl.col("author") == pl.col("writer")).fill_null(True)), "id")


def _retweets_by_text(records: pl.LazyFrame, ids: list[str]) -> list[str]:
    """In tables, a retweet has no id of its original, only `RT @author:` and its start."""
    start = pl.col("text").str.replace(_RETWEET_PREFIX, "").str.head(_RETWEET_CHARACTERS)
    named = records.filter(pl.col("id").is_in(ids)).select(start=start, writer="author").collect()
    retweets = records.filter(pl.col("is_retweet"), pl.col("referenced_id").is_null())
    retweets = retweets.with_columns(start=start).join(named.lazy(), on="start")
    same_writer = (pl.col("referenced_author") == pl.col("writer")).fill_null(True)
    return _values(retweets.filter(same_writer), "id")


def _unmatched(
    vault: Vault, option: str, column: str, given: list[str], known: pl.LazyFrame
) -> list[str]:
    found = _values(known.filter(pl.col(column).is_in(given)), column)
    before = is_withdrawn(vault, pl.DataFrame({column: given}, {column: pl.String}))
    return [
        f"{option} number {place + 1}"
        for place, value in enumerate(given)
        if value not in found and not before[place]
    ]
