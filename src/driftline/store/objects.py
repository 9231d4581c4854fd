"""Objects under their digests, and key records that say which object a computation gave."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from driftline.store.digests import Digests
from driftline.store.files import read_json, write_json

Record = dict[str, Any]

# A digest; a checkpoint that was being written; and a file that `written_whole` had not finished.
OWN_NAME = re.compile(r"[0-9a-f]{64}(\.tmp)?|\.[0-9a-f]{32}")
DRAFT_NAME = re.compile(r"tmp[a-z0-9_]{8}")


class Store:
    def __init__(self, root: Path, writer: str = "") -> None:
        """Each `writer` has its unfinished work apart, so that it can clear it away."""
        self.objects = root / "objects"
        self.keys = root / "keys"
        self.drafts = root / "tmp" / writer
        self.checkpoints = root / "checkpoints" / writer
        self.lock_file = root / "lock"
        self.digests = Digests(root / "digests")

    def path(self, digest: str) -> Path:
        return self.objects / digest

    def is_intact(self, digest: str, *, rehash: bool = False) -> bool:
        path = self.path(digest)
        return path.exists() and self.digests.of(path, rehash=rehash) == digest

    def record(self, key: str) -> Record | None:
        """A key's record, unless it is missing or damaged."""
        record = read_json(self.keys / key)
        return record if isinstance(record, dict) and record.get("key") == key else None

    def find(self, key: str) -> str | None:
        """The digest of a key's object, if that is there and intact."""
        record = self.record(key)
        return record["object"] if record and self.is_intact(record["object"]) else None

    def own_drafts(self) -> list[Path]:
        return [path for path in self.drafts.glob("*") if is_draft(path)]

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A free path at which to make a file or folder for `put`."""
        self.drafts.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.drafts) as folder:
            yield Path(folder) / "object"

    def put(self, key: str, draft: Path, record: Record) -> str:
        """Move a finished draft in, then record it: a key never names half an object."""
        for file in (draft, *draft.rglob("*")):
            if file.is_file():
                file.chmod(0o444)
        digest = self.digests.of(draft)
        path = self.path(digest)
        self.objects.mkdir(exist_ok=True)
        if path.exists() and not self.is_intact(digest, rehash=True):
            remove(path)
        try:
            draft.rename(path)
        except OSError:
            if not self.is_intact(digest):  # Otherwise an equal folder got there first.
                raise
        write_json(self.keys / key, {**record, "key": key, "object": digest})
        return digest


def own_entries(folder: Path) -> list[Path]:
    """Anything else in a store's folder is somebody's own, and is never touched."""
    return [path for path in folder.glob("*") if OWN_NAME.fullmatch(path.name)]


def is_draft(path: Path) -> bool:
    is_named = bool(DRAFT_NAME.fullmatch(path.name)) and path.is_dir()
    return is_named and all(each.name == "object" for each in path.glob("*"))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
