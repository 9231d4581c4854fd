"""One folder of downloads that all studies and output folders share.

<path>             a file, put there only once it is whole and verified
<path>.part        one on its way
.receipts/<path>   its SHA-256, and the published digest that it was checked against
.listings/         what each service listed when it was first asked
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from platformdirs import user_cache_path
from rich.filesize import decimal

from driftline.errors import InputError
from driftline.store.digests import Digests
from driftline.store.files import read_json, write_json

SPARE_BYTES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Download:
    path: str  # in the cache
    url: str = ""  # none for a file that the user put there
    size: int = 0
    digest: str = ""  # as published, such as "md5:…"; some services publish none
    login: str = ""  # "module:function", which gives the headers for this URL
    members: dict[str, str] = field(default_factory=dict)  # of an archive: path ← name pattern


@dataclass(frozen=True)
class Cache:
    root: Path

    @classmethod
    def default(cls) -> "Cache":
        chosen = os.environ.get("DRIFTLINE_CACHE") or user_cache_path("driftline")
        return cls(Path(chosen).expanduser().absolute())

    def path(self, relative: str) -> Path:
        if not stays_inside(relative):
            raise InputError(f"the service lists the path '{relative}', which leaves its folder.")
        return self.root / relative

    def part(self, relative: str) -> Path:
        return self.path(f"{relative}.part")

    def receipt(self, relative: str) -> dict[str, str]:
        return read_json(self.root / ".receipts" / relative) or {}

    def holds(self, relative: str, published: str = "") -> bool:
        """Whether the file is there, with the bytes that were verified."""
        receipt, path = self.receipt(relative), self.path(relative)
        if not path.is_file() or not receipt or published not in ("", receipt["published"]):
            return False
        return Digests(self.root / ".digests").of(path) == receipt["sha256"]

    def admit(self, file: Path, relative: str, sha256: str, published: str = "") -> None:
        write_json(self.root / ".receipts" / relative, {"sha256": sha256, "published": published})
        file.replace(self.path(relative))

    def lacks(self, download: Download) -> bool:
        """An archive may be deleted once its members are out."""
        if download.members:
            return not all(map(self.holds, download.members))
        return not self.holds(download.path, download.digest)

    def delivered(self, download: Download) -> dict[str, Path]:
        """The files that it brings, by their names."""
        return {path.name: path for path in map(self.path, download.members or [download.path])}

    def listing_file(self, name: str) -> Path:
        return self.path(f".listings/{name}.json")

    def listing(self, name: str, ask: Callable[[], Any]) -> Any:
        """Asked for once, so later runs keep to the same files and need no network."""
        path = self.listing_file(name)
        if not path.exists():
            write_json(path, ask())
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path} is damaged. Delete it, to list the files afresh.") from None

    def bytes_left(self, downloads: Iterable[Download]) -> int:
        left = 0
        for download in downloads:
            paths = self.part(download.path), self.path(download.path)
            left += download.size - min(max(map(_size, paths)), download.size)
        return left

    def check_room(self, needed: int) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if needed + SPARE_BYTES > (free := shutil.disk_usage(self.root).free):
            raise InputError(
                f"the downloads need {decimal(needed)}, but {self.root} has {decimal(free)} free. "
                "Make room, ask for fewer days, or set DRIFTLINE_CACHE to a larger disk."
            )


def stays_inside(relative: str) -> bool:
    path = PurePosixPath(relative.replace("\\", "/"))
    return not path.is_absolute() and ".." not in path.parts


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # The download job may rename it at any moment.
        return 0
