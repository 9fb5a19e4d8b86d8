"""From what a request names to the records and people that the vault knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

import polars as pl

from mavuno.errors import InputError
from mavuno.io.files.ids import as_typed, is_float
from mavuno.io.files.judge import platform_called
from mavuno.io.platforms import PLATFORMS
from mavuno.release.sharing import opaque_ids
from mavuno.runtime.identity.marks import Marker, handle_key, plain_id
from mavuno.runtime.identity.registry import IN_SURVEY, among, as_person
from mavuno.runtime.vault import Vault
from mavuno.runtime.withdrawals import is_withdrawn

_PSEUDONYM = "[0-9a-f]{24}"
_ADDRESS = r"(?i)(?:https?://)?(?:[\w-]+\.)+[a-z]{2,}/\S*"
_HOST = r"(?i)(?:https?://)?(?:[\w-]+\.)*(?:{})/"
_X_SITE = r"(?:twitter|x)\.com"
_POST_PARAMETERS = ("lc", "reply_comment_id", "comment_id", "reviewId", "story_fbid")
_AUTHOR_PARAMETERS = ("screen_name", "user_id", "id")
_BEFORE_A_HANDLE = {"", "#!", "i", "u", "user", "c", "channel", "profile"}


@dataclass(frozen=True)
class Withdrawal:
    posts: Sequence[str] = ()
    authors: Sequence[str] = ()
    respondents: Sequence[str] = ()


def _pasted(given: str) -> str:
    """A value without what mail programs and spreadsheets put around it."""
    bare = re.sub(r"^[\s<(“‘\u200b-\u200f\ufeff]+|[\s>)”’,;\u200b-\u200f]+$", "", given)
    return str(as_typed(pl.Series([bare])).item())


def _address(value: str, parameters: Sequence[str]) -> tuple[list[str], str | None] | None:
    """The parts of an address's path, and the first of these parameters that it has."""
    if not re.fullmatch(_ADDRESS, value):
        return None
    parts = urlsplit(("" if "://" in value else "//") + value.replace("/#!/", "/").rstrip("."))
    query = parse_qs(parts.query)
    named = next((query[name][0] for name in parameters if name in query), None)
    return [unquote(part) for part in parts.path.split("/") if part], named


def _account(value: str) -> tuple[str, str | None]:
    """The handle or number in an address or in PLATFORM:HANDLE, and the platform that it shows."""
    if address := _address(value, _AUTHOR_PARAMETERS):
        path, named = address
        sites = {name: each.site for name, each in PLATFORMS.items() if each.site} | {"x": _X_SITE}
        shown = (n for n, site in sites.items() if re.match(_HOST.format(site), value))
        parts = (part for part in path if part not in _BEFORE_A_HANDLE)
        return named or next(parts, ""), next(shown, None)
    prefix, colon, handle = value.partition(":")
    if colon and (platform := platform_called(prefix)):
        return handle, platform.name
    return value, None


class Subjects:
    """Each method gives what one argument names, or says why it names nothing for certain."""

    def __init__(
        self, vault: Vault, entries: pl.DataFrame, aliases: pl.DataFrame, sources: Sequence[str]
    ) -> None:
        self._vault, self._marker = vault, Marker.of(vault)
        self._entries, self._aliases, self._sources = entries, aliases, sources

    def _marks(self, *values: str) -> pl.Series:
        return self._marker(pl.Series(values, dtype=pl.String))

    def _was_withdrawn(self, column: str, value: str) -> bool:
        return bool(is_withdrawn(self._vault, pl.DataFrame({column: [value]})).item())

    def _has_own_id(self, value: str, column: str) -> pl.Expr:
        """The rows whose file gives them this id, typed alone or as SOURCE/ID."""
        scope, _, own = value.partition("/")
        plain = pl.select(plain_id(pl.lit(pl.Series([value, own])))).to_series()
        within = self._marker.short(pl.Series([scope]))
        in_scope = among("source", within) | among("panel", within)
        return among(column, self._marks(plain[0])) | (
            in_scope & among(column, self._marks(plain[1]))
        )

    def post(self, given: str) -> set[int]:
        """The marks of the ids that it stands for."""
        value, entries = _pasted(given), self._entries
        if not value or is_float(pl.Series([value])).item():
            raise InputError("is blank, or an id that a spreadsheet rounded. Give its address")
        if address := _address(value, _POST_PARAMETERS):
            return self._linked_post(value, *address)
        if re.fullmatch(_PSEUDONYM, value):
            ids = entries["id"].drop_nulls()
            if len(released := ids.filter(opaque_ids(self._vault, ids) == value)):
                return {*self._marker(released)}
        mark, is_own = self._marks(value), self._has_own_id(value, "given")
        named = entries.filter(among("key", mark) | among("post", mark))
        numbered = entries.filter(is_own, "is_present", ~IN_SURVEY)
        if named.height and (named.filter(is_own).height or numbered.is_empty()):
            return {*named["key"]}
        if (found := pl.concat([named, numbered]).unique("key", maintain_order=True)).height > 1:
            choices = opaque_ids(self._vault, found["id"]).fill_null("one that is forgotten")
            raise InputError(
                f"names several records, since rows were renumbered or two files use the id: "
                f"{', then '.join(choices)}"
                + (", of which the first had that id at first" if named.height else "")
                + ". Give one of those ids, or SOURCE/ID for the row that has the id now"
            )
        if found.height:
            return {*found["key"]}
        return {*mark} if mark[0] in entries["cites"] or self._was_withdrawn("id", value) else set()

    def _linked_post(self, address: str, path: list[str], named: str | None) -> set[int]:
        status = re.search(r"/status(?:es)?/([0-9]+)", address)
        # Reddit ends a post's address in its title, and Bluesky's ids end as its addresses do.
        for value in [status[1]] if status else [named] if named else path[:-3:-1]:
            marks = self._marks(value, f"t1_{value}", f"t3_{value}")
            ends = pl.col("post").is_not_null() & pl.col("id").str.ends_with(f"/{value}")
            found = self._entries.filter(among("post", marks) | ends)["key"]
            is_whole = bool(status or named) and self._was_withdrawn("id", value)
            if len(found) or is_whole or marks[0] in self._entries["cites"]:
                return {*found, marks[0]}
        return set()

    def author(self, given: str) -> set[tuple[str | None, str]]:
        """The platform, if it is known, with each pseudonym that it stands for."""
        value, platform = _account(_pasted(given))
        people = self._people(value)
        everyone = pl.select(
            as_person(pl.lit(pl.Series([*people], dtype=pl.String)), self._aliases)
        )
        theirs = (among(column, everyone.to_series()) for column in ("person", "other"))
        marks = self._entries.filter(pl.any_horizontal(theirs))["platform"].unique()
        names = pl.Series([*PLATFORMS])
        seen = [*names.filter(self._marker.short(names).is_in(marks.drop_nulls().implode()))]
        if platform is None and len(seen) > 1:
            raise InputError(
                f"is a handle on several platforms, where it may be different people's. Give a "
                f"profile address, or {' or '.join(f'{name}:HANDLE' for name in seen)}, or each"
            )
        if platform and seen and platform not in seen and not marks.has_nulls():
            return set()
        return {(platform or next(iter(seen), None), person) for person in people}

    def _people(self, value: str) -> set[str]:
        handle = pl.select(handle_key(pl.lit(value))).item()
        if not handle:
            raise InputError("is blank. Give a handle, such as @example")
        bare = re.sub("^/?u/", "", handle)
        names = [handle, bare, f"u/{bare}", f"id:{value}"]
        names += [f"id:{source}/{value}" for source in self._sources]
        pseudonyms = {value, *self._vault.pseudonyms("author", pl.Series(names))}
        posts = self._entries.filter(~IN_SURVEY | (pl.col("person") == value))
        known = pl.concat([posts["person"], posts["other"], self._aliases["alias"]])
        found = {*known.filter(known.is_in(list(pseudonyms)))}
        if not found:  # a number may be typed with other spaces or zeros
            found = {
                *posts.filter(self._has_own_id(handle, "writer"), pl.col("other").is_null())[
                    "person"
                ]
            }
        if not found and self._was_withdrawn("author", handle):
            return {*self._vault.pseudonyms("author", pl.Series([handle]))}
        return found

    def respondent(self, given: str) -> set[str]:
        value = _pasted(given)
        names = pl.Series([value, *(f"{source}/{value}" for source in self._sources)])
        answers = self._entries.filter(IN_SURVEY | pl.col("source").is_null())
        # An earlier wording of an answer may name a source that its writer has since left.
        answers = answers.unique("key", keep="first")
        found = answers.filter(self._has_own_id(value, "writer"))
        if found.is_empty():  # a released pseudonym, or a person whose row has no id
            named = pl.select(as_person(pl.lit(value), self._aliases)).item()
            unnumbered = among("person", self._vault.pseudonyms("author", names))
            by_name = (pl.col("person") == named) | (unnumbered & pl.col("writer").is_null())
            found = answers.filter(by_name)
        if found["person"].n_unique() > 1:
            raise InputError(
                f"is in several surveys. Give it as SOURCE/ID (the sources are: "
                f"{', '.join(self._sources)}), or give the `respondent` value of a released row"
            )
        return {*found["person"].drop_nulls()}
