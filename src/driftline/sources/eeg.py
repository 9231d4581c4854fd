"""Motor imagery EEG. A recording is one person, with all their runs.

MOABB and MNE give the addresses and digests, and read the files. Their own downloaders are not
used: neither resumes, and MOABB's checks no digest and no certificate.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache as once
from functools import partial
from importlib.resources import files
from multiprocessing.pool import ThreadPool
from typing import Any

from driftline.downloads import web
from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError
from driftline.settings import Settings
from driftline.sources.interface import DataSource, Day, File, Listed

LISTED_AT_ONCE = 8
AT_128_HZ = (88, 92, 100)  # PhysioNet's other people are at 160 Hz.
PHYSIONET_TASKS = {
    (3, 4, 7, 8, 11, 12): ("left", "right"),
    (5, 6, 9, 10, 13, 14): ("fists", "feet"),
}


@dataclass(frozen=True, kw_only=True)
class People(Settings):
    subjects: list[int] = field(default_factory=list)  # all if empty


@dataclass(frozen=True, kw_only=True)
class Runs(People):
    runs: list[int] = field(default_factory=lambda: [4, 8, 12])  # imagined left or right fist


def _among(wanted: Sequence[int], count: int, what: str) -> list[int]:
    if not all(1 <= number <= count for number in wanted):
        raise InputError(f"data.source: its `{what}` are numbered from 1 to {count}.")
    return sorted(set(wanted or range(1, count + 1)))


def _locate(
    service: str,
    default_url: Callable[[], str],
    digests: Callable[[], dict[str, str]],
    _: People,
    listed: Sequence[Listed],
    cache: Cache,
) -> list[Day]:
    def describe(name: str) -> dict[str, object]:
        site = web.service_url(service, default_url())
        return {
            "site": default_url(),
            "size": web.size_at(f"{site}/{name}"),
            "digest": digests().get(name, ""),
        }

    def file(name: str) -> File:
        path = f"{service.lower()}/{name}"
        entry = cache.listing(path, partial(describe, name))
        url = f"{web.service_url(service, entry['site'])}/{name}"
        download = Download(path=path, url=url, size=entry["size"], digest=entry["digest"])
        return File(name=name, path=str(cache.path(path)), download=download)

    wanted = [name for person in listed for name in person.patterns]
    if any(not cache.listing_file(f"{service.lower()}/{name}").exists() for name in wanted):
        default_url()  # Its library must not be imported by several threads at once.
    with ThreadPool(LISTED_AT_ONCE) as pool:  # Each size takes a request.
        found = dict(zip(wanted, pool.map(file, wanted), strict=True))
    return [Day(name, None, [found[each] for each in names]) for name, _, names in listed]


def _bnci_url() -> str:
    from moabb.datasets.bnci.base import BNCI_URL

    return BNCI_URL


def _physionet_url() -> str:
    from mne.datasets.eegbci.eegbci import EEGMI_URL

    return EEGMI_URL


@once
def _physionet_digests() -> dict[str, str]:
    lines = files("mne").joinpath("data/eegbci_checksums.txt").read_text().splitlines()
    return {name: f"sha256:{digest}" for name, digest in map(str.split, lines)}


def _bci_iv(folder: str, letter: str, classes: Sequence[str], **about: str) -> DataSource:
    def catalogue(people: People) -> list[Listed]:
        names = [f"{letter}{number:02}" for number in _among(people.subjects, 9, "subjects")]
        return [Listed(n, None, [f"{folder}/{n}{session}.mat" for session in "TE"]) for n in names]

    return DataSource(
        summary=f"{about['summary']}; by `subjects`",
        citation=f"{about['citation']}; BNCI Horizon 2020, {folder}",
        licence="CC-BY-ND-4.0",
        size=about["size"],
        settings=People,
        catalogue=catalogue,
        locate=partial(_locate, "BNCI", _bnci_url, dict),
        stand_in="driftline.sources.stand_ins.eeg:write_bnci",
        defaults=lambda _: {
            "targets": {"imagery": {"annotations": {name: name for name in classes}}},
            "rest": {"from": "start_time", "to": "cue_time"},
        },
        extra="eeg",
    )


def _physionet_catalogue(choice: Runs) -> list[Listed]:
    people = choice.subjects or [number for number in range(1, 110) if number not in AT_128_HZ]
    names = [f"S{number:03}" for number in _among(people, 109, "subjects")]
    runs = _among(choice.runs, 14, "runs")
    return [Listed(name, None, [f"{name}/{name}R{run:02}.edf" for run in runs]) for name in names]


def _physionet_defaults(choice: Runs) -> dict[str, Any]:
    """T1 and T2 mean other movements in other runs."""
    runs = _among(choice.runs, 14, "runs")
    tasks = [classes for task, classes in PHYSIONET_TASKS.items() if set(task) & set(runs)]
    if len(tasks) != 1:
        raise InputError(
            "data.source: `runs` must be of one task: left or right fist (3, 4, 7, 8, 11, 12), or "
            "both fists or feet (5, 6, 9, 10, 13, 14). Runs 1 and 2, of rest, may be added."
        )
    return {
        "targets": {"movement": {"annotations": dict(zip(("T1", "T2"), tasks[0], strict=True))}},
        "rest": "T0",
    }


BCI_IV_2A = _bci_iv(
    "001-2014",
    "A",
    ["left_hand", "right_hand", "feet", "tongue"],
    summary="BCI Competition IV 2a: four imagined movements, 22 EEG channels",
    citation="Tangermann et al. 2012, doi:10.3389/fnins.2012.00055",
    size="about 0.8 GB for 9 people",
)
BCI_IV_2B = _bci_iv(
    "004-2014",
    "B",
    ["left_hand", "right_hand"],
    summary="BCI Competition IV 2b: imagined left or right hand, 3 EEG channels",
    citation="Leeb et al. 2007, doi:10.1109/TNSRE.2007.906956",
    size="about 0.5 GB for 9 people",
)
PHYSIONET = DataSource(
    summary="PhysioNet motor imagery, 64 EEG channels; by `subjects` and `runs`",
    citation="Schalk et al. 2004; Goldberger et al. 2000; doi:10.13026/C28G6P",
    licence="ODC-By-1.0",
    size="2.6 MB a run, for 109 people",
    settings=Runs,
    catalogue=_physionet_catalogue,
    locate=partial(_locate, "PHYSIONET", _physionet_url, _physionet_digests),
    stand_in="driftline.sources.stand_ins.eeg:write_physionet",
    defaults=_physionet_defaults,
    extra="eeg",
)
