"""Files pinned by checksum: from the cache, else from a mirror folder, else from their URL."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from mavuno.errors import InputError
from mavuno.runtime.atomic import replacing
from mavuno.runtime.fingerprints import files_under, sha256_of
from mavuno.runtime.progress import track

MIRROR = "MAVUNO_MIRROR"

_CHUNK = 1 << 20


def _in_mirror(name: str, sha256: str) -> Path | None:
    if not (folder := os.environ.get(MIRROR)):
        return None
    mirror = Path(folder).expanduser().resolve()
    if not mirror.is_dir():
        raise InputError(f"{MIRROR} names {mirror}, which is not a folder. Correct or unset it.")
    likely_first = sorted(files_under(mirror), key=lambda f: (f.name != name, f.stat().st_size))
    return next((file for file in likely_first if sha256_of(file) == sha256), None)


def _download(url: str, target: Path, shown: str) -> None:
    import httpx2

    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=60) as reply:
            reply.raise_for_status()
            with target.open("wb") as file:
                file.writelines(track(reply.iter_bytes(_CHUNK), f"Downloading {shown}"))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        refused = isinstance(error, httpx2.HTTPStatusError)
        cause = f"status {reply.status_code}" if refused else type(error).__name__
        raise InputError(
            f"{shown} could not be downloaded ({cause}). Check the URL and the connection, or put "
            f"the file in a folder and name that folder in {MIRROR}."
        ) from error


def fetch(url: str, sha256: str, cache: Path) -> Path:
    """A local file with this checksum."""
    parts, sha256 = urlsplit(url), sha256.lower()
    remote = PurePosixPath(parts.path)
    name = remote.name if remote.stem.strip(".") else "download"
    cached = cache / sha256 / name
    if cached.is_file() and sha256_of(cached) == sha256:
        return cached
    if mirrored := _in_mirror(name, sha256):
        return mirrored
    shown = f"{parts.hostname}{parts.path}"  # a password or signed query stays out of messages
    with replacing(cached) as aside:
        _download(url, aside, shown)
        if (actual := sha256_of(aside)) != sha256:
            raise InputError(
                f"{shown} has SHA-256 {actual}, and the recipe expects {sha256}. The file changed "
                "or the link leads elsewhere; update `sha256` only if you trust the new file."
            )
    return cached
