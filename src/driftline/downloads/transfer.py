"""One file, from its URL into the cache: resumed where it broke off, then verified whole."""

import hashlib
import pkgutil
from functools import partial
from pathlib import Path

import requests

from driftline.downloads import web
from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError
from driftline.store.digests import digest_file

CHUNK_BYTES = 1 << 16


def transfer(download: Download, cache: Cache) -> None:
    path, part = cache.path(download.path), cache.part(download.path)
    receipt = cache.receipt(download.path)
    # Where none is published, the digest of the first download stands in.
    wanted = download.digest or (f"sha256:{receipt['sha256']}" if receipt else "")
    if path.is_file() and not receipt:  # The user put it there, so it is not ours to replace.
        sha256, fault = _check(path, download.size, wanted)
        if fault:
            raise InputError(f"{path}: {fault}. Move it away, or download it again.")
        cache.admit(path, download.path, sha256, download.digest)
        return
    headers = pkgutil.resolve_name(download.login)(download.url) if download.login else {}
    for _ in range(2):  # What an earlier run left may be the damaged part.
        part.touch()
        while part.stat().st_size < download.size:
            web.retried(partial(_get_more, download, part, headers), download.url)
        sha256, fault = _check(part, download.size, wanted)
        if not fault:
            cache.admit(part, download.path, sha256, download.digest)
            return
        part.unlink()
    raise InputError(
        f"{web.shown(download.url)}: {fault}, twice. The file has changed since it was listed, or "
        f"is damaged on the way. To accept a change, delete its entries in .listings and "
        f".receipts, in {cache.root}."
    )


def _get_more(download: Download, part: Path, headers: dict[str, str]) -> None:
    """Any progress counts as success, so that a long download outlasts many breaks."""
    had = part.stat().st_size
    resuming = {"Range": f"bytes={had}-"} if had else {}
    headers = headers | {"Accept-Encoding": "identity"} | resuming
    with web.send("GET", download.url, headers=headers, stream=True) as response:
        position = had if response.status_code == 206 else 0  # A server may ignore the range.
        offered = position + int(response.headers.get("Content-Length", download.size - position))
        if offered != download.size:  # An error message is no first part of the file.
            raise web.PassingError(
                f"it offers {offered:,} bytes where {download.size:,} were listed"
            )
        with part.open("r+b") as file:
            file.seek(position)
            try:
                for chunk in response.iter_content(CHUNK_BYTES):
                    if not file.tell() and chunk.lstrip().lower().startswith((b"<!doc", b"<html")):
                        raise web.not_data(download.url)
                    file.write(chunk)
                    if file.tell() > download.size:
                        break
            except requests.RequestException:
                pass
    if part.stat().st_size <= had:
        raise web.PassingError(f"it broke off after {had:,} of {download.size:,} bytes")


def _check(path: Path, size: int, wanted: str) -> tuple[str, str]:
    """The file's SHA-256, and what is wrong with it, if anything."""
    if size and path.stat().st_size != size:
        return "", f"it has {path.stat().st_size:,} bytes where {size:,} were listed"
    sha256, algorithm = digest_file(path), wanted.partition(":")[0]
    if algorithm in ("", "sha256"):
        found = sha256
    elif algorithm == "dandi-etag":
        from dandischema.digests.dandietag import DandiETag

        found = DandiETag.from_file(path).as_str()
    else:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
    is_right = wanted in ("", f"{algorithm}:{found}")
    return sha256, "" if is_right else f"its digest is {algorithm}:{found}, not {wanted}"
