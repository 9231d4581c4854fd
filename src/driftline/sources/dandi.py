"""Files on the DANDI archive, listed through its own client."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatch
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from driftline.downloads import web
from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError
from driftline.recordings.contents import Header
from driftline.settings import Settings
from driftline.sources.grouping import Group, group_files
from driftline.sources.interface import DataSource, Day, File, Listed

API = "https://api.dandiarchive.org/api"
LATEST = "latest"


@dataclass(frozen=True, kw_only=True)
class Dandiset(Settings):
    id: str = field(metadata={"pattern": r"^\d{1,6}$"})
    version: str = field(default=LATEST, metadata={"pattern": r"^(latest|draft|\d+\.\d+\.\d+)$"})
    pattern: str = "*"
    group: Group | None = None

    @property
    def name(self) -> str:
        return f"dandi/{self.id.zfill(6)}/{self.version}"


def locate_listed(dandiset: Dandiset, listed: Sequence[Listed], cache: Cache) -> list[Day]:
    days = []
    for name, date, patterns in listed:
        files = []
        for pattern, expected in Counter(patterns).items():
            files += [file for file, _ in _matching(dandiset, pattern, expected, cache)]
        days.append(Day(name, date, files))
    return days


def _locate_any(dandiset: Dandiset, _: Sequence[Listed], cache: Cache) -> list[Day]:
    files = []
    for file, asset in _matching(dandiset, dandiset.pattern, 1, cache):
        if not asset["start"]:
            raise InputError(
                f"data.source: DANDI gives no session date for {asset['path']}. Change `pattern`, "
                "or fetch the files with `dandi download` and name them in data.files."
            )
        start = datetime.fromisoformat(asset["start"])
        start = start if start.tzinfo else start.replace(tzinfo=UTC)
        files.append((file, Header(start, asset["subject"])))
    return group_files(files, dandiset.group)


def _matching(
    dandiset: Dandiset, pattern: str, expected: int, cache: Cache
) -> list[tuple[File, dict[str, Any]]]:
    listing = cache.listing(dandiset.name, partial(_list, dandiset))
    assets = [
        asset for asset in listing["assets"] if fnmatch(asset["path"].lower(), pattern.lower())
    ]
    if len(assets) < expected:
        example = listing["assets"][0]["path"] if listing["assets"] else "none"
        raise InputError(
            f"data.source: {dandiset.name} has {len(assets)} NWB files that match '{pattern}', not "
            f"{expected} or more; its first is {example}. Ask for other files, or delete "
            f"{cache.listing_file(dandiset.name)} to list it afresh."
        )
    files = []
    for asset in assets:
        download = Download(
            path=f"dandi/{dandiset.id.zfill(6)}/{listing['version']}/{asset['path']}",
            url=f"{web.service_url('DANDI', API)}/assets/{asset['id']}/download/",
            size=asset["size"],
            digest=asset["digest"],
        )
        name, path = PurePosixPath(asset["path"]).name, str(cache.path(download.path))
        files.append((File(name=name, path=path, download=download), asset))
    return files


def _list(dandiset: Dandiset) -> dict[str, Any]:
    api = web.service_url("DANDI", API)
    web.get_json(f"{api}/info/")  # Offline, the client would go on trying for a minute.
    os.environ["DANDI_NO_ET"] = "1"  # or it reports to a telemetry service
    from dandi.dandiapi import DandiAPIClient

    logging.getLogger("dandi").setLevel(logging.CRITICAL)
    try:
        with DandiAPIClient(api_url=api) as client:
            client.session.request = partial(client.session.request, timeout=web.TIMEOUT_S)
            version = None if dandiset.version == LATEST else dandiset.version
            remote = client.get_dandiset(dandiset.id.zfill(6), version)
            query = {"metadata": "true", "order": "path"}
            assets = client.paginate(f"{remote.version_api_path}assets/", 1000, query)
            return {
                "version": remote.version_id,
                "assets": [_entry(asset) for asset in assets if asset["path"].endswith(".nwb")],
            }
    except (OSError, RuntimeError, LookupError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"data.source: cannot list {dandiset.name} ({cause}). Check its id and version."
        ) from error


def _entry(asset: dict[str, Any]) -> dict[str, Any]:
    metadata = asset["metadata"]
    digests = metadata["digest"]  # The archive adds the SHA-256 some time after an upload.
    sha256 = digests.get("dandi:sha2-256")
    sessions = [a for a in metadata.get("wasGeneratedBy", []) if a.get("schemaKey") == "Session"]
    return {
        "path": asset["path"],
        "id": asset["asset_id"],
        "size": asset["size"],
        "digest": f"sha256:{sha256}" if sha256 else f"dandi-etag:{digests['dandi:dandi-etag']}",
        "start": sessions[0].get("startDate") if sessions else None,
        "subject": (metadata.get("wasAttributedTo") or [{}])[0].get("identifier", ""),
    }


DATA_SOURCE = DataSource(
    summary="Any dandiset's NWB files, by `id`, `version` and `pattern`",
    citation="See the dandiset's page at dandiarchive.org",
    licence="the dandiset's own",
    size="as listed",
    settings=Dandiset,
    locate=_locate_any,
)
