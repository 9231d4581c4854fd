"""Ma et al. 2023: five monkeys over weeks and months, in one 7z archive for each task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Literal
from urllib.parse import urljoin

from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError, UnavailableError
from driftline.sources import dryad
from driftline.sources.choosing import Dated, chosen, dates
from driftline.sources.interface import DataSource, Day, File, Listed

DOI, PUBLISHED = "10.5061/dryad.cvdncjt7n", "2023-09-29"
FOLDER = "ma-2023"
ARCHIVES = {
    "jango": (
        "Jango_ISO_2015",
        """2015: 0730 0731 0801 0805 0806 0807 0808 0809 0820 0824 0825 0826 0827 0828 0831 0905
        0906 0908 1029 1102""",
    ),
    "chewie": (
        "Chewie_CO_2016",
        "2016: 0927 0928 0929 0930 1006 1007 1011 1012 1013 1102 1103 1104",
    ),
    "mihili": ("Mihili_CO_2014", "2014: 0203 0211 0217 0218 0225 0227 0228 0303 0304 0306 0307"),
    "mihili-rt": (
        "Mihili_RT_2013_2014",
        "2013: 1207 1208 2014: 0114 0115 0116 0128 0129 0212 0214 0222 0224",
    ),
    "spike": (
        "Spike_ISO_2012",
        """2012: 0821 0822 0823 0824 0829 0831 0905 0928 1015 1017 1018 1023 1025 1105 1107 1108
        1109 1112""",
    ),
    "greyson": ("Greyson_Key_2019", "2019: 0812 0815 0819 0911 0913 0918 0920 0923 1007"),
}


@dataclass(frozen=True, kw_only=True)
class Choice(Dated):
    subject: Literal["jango", "chewie", "mihili", "mihili-rt", "spike", "greyson"] = "jango"


def catalogue(choice: Choice) -> list[Listed]:
    archive, table = ARCHIVES[choice.subject]
    monkey = archive.partition("_")[0]
    return [
        Listed(day, date.fromisoformat(day), [f"{monkey}_{day}*.mat"])
        for day in chosen(dates(table), choice.days)
    ]


def locate(choice: Choice, listed: Sequence[Listed], cache: Cache) -> list[Day]:
    stem = ARCHIVES[choice.subject][0]
    members = {f"{FOLDER}/{stem}/{day.patterns[0].replace('*', '')}": day for day in listed}
    archive = Download(
        path=f"{FOLDER}/{stem}.7z", members={path: day.patterns[0] for path, day in members.items()}
    )
    if cache.lacks(archive):
        archive = _from_dryad(archive, f"{stem}.7z", cache)
    days = []
    for path, day in members.items():
        download = replace(archive, members={path: day.patterns[0]})
        file = File(name=path, path=str(cache.path(path)), download=download)
        days.append(Day(day.name, day.date, [file]))
    return days


def _from_dryad(archive: Download, name: str, cache: Cache) -> Download:
    """One that was downloaded by hand needs no network: its own checksums verify it."""
    path = cache.path(archive.path)
    if path.is_file() and not cache.listing_file(FOLDER).exists():
        return archive
    if not path.is_file() and not dryad.has_credentials():
        raise UnavailableError(
            f"data.source: Dryad gives {name} only to those who log in. Either\n"
            f"  1. sign in at {dryad.SITE}/account with an ORCID iD, and make an API account;\n"
            f"  2. set {dryad.CLIENT_ID} and {dryad.CLIENT_SECRET} in the environment;\n"
            f"or download it in a browser from https://doi.org/{DOI}, and put it, or a link,\n"
            f"at {path}. Then run again. Files that are already unpacked go in data.files."
        )
    files = cache.listing(FOLDER, partial(dryad.list_files, DOI, PUBLISHED))
    if name not in files:
        raise InputError(
            f"data.source: Dryad lists no {name}, only {', '.join(files)}. Put it at {path}, and "
            f"delete {cache.listing_file(FOLDER)}."
        )
    file = files[name]
    url, login = urljoin(dryad.site(), file["link"]), f"{dryad.__name__}:login"
    return replace(archive, url=url, size=file["size"], digest=file["digest"], login=login)


def defaults(choice: Choice) -> dict[str, Any]:
    """Jango's and Greyson's files are reported to hold force and EMG, but no cursor."""
    targets: dict[str, dict[str, Any]] = {
        "jango": {"velocity": {"derivative_of": "force"}},
        "greyson": {"emg": "EMG"},
    }
    return {
        "targets": targets.get(choice.subject, {"velocity": "curs_v"}),
        "trials": {"result": "R"},
    }


DATA_SOURCE = DataSource(
    summary="Monkeys' wrist, reach and grasp tasks, 96 channels; by `subject` and `days`",
    citation=f"Ma et al. 2023, eLife 12:e84296; Dryad, doi:{DOI}",
    licence="CC0-1.0; a download needs a Dryad login",
    size="0.6 to 4.7 GB a subject",
    settings=Choice,
    catalogue=catalogue,
    locate=locate,
    stand_in="driftline.sources.stand_ins.xds:write",
    defaults=defaults,
)
