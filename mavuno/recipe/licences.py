"""Licence names as the Hub spells them, and what a source's licence allows of a release."""

import re

_CREATIVE_COMMONS = """
cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc-by-nc-2.0 cc-by-nc-3.0
cc-by-nc-4.0 cc-by-nd-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
cc-by-nc-sa-4.0
""".split()  # noqa: SIM905
_PUBLIC_DOMAIN = ("cc0-1.0", "pddl", "unlicense")
_ATTRIBUTION = ("mit", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "afl-3.0", "odc-by")
_PERMISSIVE_DATA = ("cdla-permissive-1.0", "cdla-permissive-2.0")
_COPYLEFT = ("odbl", "cdla-sharing-1.0", "gpl-2.0", "gpl-3.0", "agpl-3.0", "gfdl")
_UNSTATED = ("other", "unknown")

HUB_LICENCES = (
    *_CREATIVE_COMMONS,
    *_PUBLIC_DOMAIN,
    *_ATTRIBUTION,
    *_PERMISSIVE_DATA,
    *_COPYLEFT,
    *_UNSTATED,
)
_SPELLINGS = {
    "cc0": "cc0-1.0",
    "public-domain": "cc0-1.0",
    "apache-2": "apache-2.0",
    "odbl-1.0": "odbl",
    "odc-by-1.0": "odc-by",
    **{name.removesuffix("-4.0"): name for name in _CREATIVE_COMMONS if name.endswith("4.0")},
}


def hub_name(licence: str) -> str:
    """`CC BY 4.0` as `cc-by-4.0`. A name that the Hub lacks comes back in the same style."""
    words = re.findall(r"[a-z0-9.]+", licence.lower())
    name = "-".join(word for word in words if word not in ("license", "licence", "international"))
    return _SPELLINGS.get(name, name)


def licence_url(licence: str) -> str:
    if licence in _CREATIVE_COMMONS:
        terms, _, version = licence.removeprefix("cc-").rpartition("-")
        return f"https://creativecommons.org/licenses/{terms}/{version}/"
    return licence


def conflict(source: str, release: str) -> str | None:
    """Why data under `source` may not be released under `release`, or None if it may."""
    source, release = hub_name(source), hub_name(release)
    terms = source.split("-") if source in _CREATIVE_COMMONS else []
    if "nd" in terms:
        return "it allows no derived versions, so ask its owners for permission"
    if source == release or source in _PUBLIC_DOMAIN:
        return None
    if source not in HUB_LICENCES or source in _UNSTATED:
        unstated = release in _UNSTATED
        return None if unstated else "it grants no known right to relicense, so use `other`"
    if "sa" in terms:
        family, _, version = source.rpartition("-")
        later = release.rpartition("-")[0] == family and release.rpartition("-")[2] >= version
        return None if later else f"it is share-alike, so use {source}"
    if source in _COPYLEFT:
        return f"it is share-alike, so use {source}"
    if "nc" in terms and "nc" not in release.split("-"):
        return "it forbids commercial use, so use cc-by-nc-4.0"
    if release in _PUBLIC_DOMAIN:
        return "it requires credit, which that would give up, so use cc-by-4.0"
    return None
