"""Bringing one download into the cache."""

from driftline.downloads.archive import unpack
from driftline.downloads.cache import Cache, Download
from driftline.downloads.transfer import transfer
from driftline.errors import about
from driftline.store.files import lock


def fetch(download: Download, cache: Cache) -> None:
    path = cache.path(download.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with lock(cache.path(f".locks/{download.path}")):  # Another study may want the same file.
        if not cache.lacks(download):
            return
        if download.url and not cache.holds(download.path, download.digest):
            with about(download.path):
                transfer(download, cache)
        members = {
            target: name for target, name in download.members.items() if not cache.holds(target)
        }
        if members:
            unpack(path, members, cache)
    print(f"fetched {download.path}", flush=True)
