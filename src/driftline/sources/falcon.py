"""The public calibration files of FALCON's M1-A, M2 and H1.

Its test files are private, and `minival` repeats the start of the calibration files.
"""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from driftline.sources.choosing import Dated, chosen, dates
from driftline.sources.dandi import Dandiset, locate_listed
from driftline.sources.interface import DataSource, Listed

PAPER = "Karpowicz et al. 2024, Few-shot Algorithms for Consistent Neural Decoding (FALCON)"


@dataclass(frozen=True, kw_only=True)
class Choice(Dated):
    split: Literal["held-in", "held-out"] | None = None


def _data_source(
    dandiset: Dandiset,
    subject: str,
    session: str,  # a day's part of a file's name, for strftime
    splits: dict[str, str],  # a day is written once for each of its files
    target: dict[str, str],
    *,
    summary: str,
    size: str,
    licence: str = "CC-BY-4.0",
) -> DataSource:
    def catalogue(choice: Choice) -> list[Listed]:
        files: dict[str, list[str]] = {}
        for split in [choice.split] if choice.split else splits:
            folder = f"sub-{subject}-{split}-calib"
            for day in dates(splits[split]):
                name = f"{folder}_ses-{date.fromisoformat(day):{session}}*.nwb"
                files.setdefault(day, []).append(f"{folder}/{name}")
        return [Listed(d, date.fromisoformat(d), files[d]) for d in chosen([*files], choice.days)]

    return DataSource(
        summary=f"{summary}; by `split` and `days`",
        citation=f"{PAPER}; DANDI {dandiset.id}, version {dandiset.version}",
        licence=licence,
        size=size,
        settings=Choice,
        catalogue=catalogue,
        locate=lambda _, listed, cache: locate_listed(dandiset, listed, cache),
        stand_in="driftline.sources.stand_ins.falcon:write",
        defaults=lambda _: {"targets": target},
    )


M1 = _data_source(
    Dandiset(id="000941", version="0.241029.1405"),
    "MonkeyL",
    "%Y%m%d",
    {"held-in": "2012: 0924 0926 0927 0928", "held-out": "2012: 1004 1017 1024"},
    {"emg": "preprocessed_emg"},
    summary="A monkey reaching and grasping, 64 channels and 16 muscles",
    size="312 MB in 7 days",
)
M2 = _data_source(
    Dandiset(id="000953", version="draft"),
    "MonkeyN",
    "%Y-%m-%d",
    {
        "held-in": "2020: 1019 1019 1020 1020 1027 1027 1028",
        "held-out": "2020: 1030 1030 1118 1119 1124 1124",
    },
    {"velocity": "finger_vel"},
    summary="A monkey moving two finger groups, 96 channels",
    size="15.9 GB in 8 days",
)
H1 = _data_source(
    Dandiset(id="000954", version="draft"),
    "HumanPitt",
    "%Y%m%dT",
    {
        "held-in": "1925: 0101 0101 0108 0108 0108 0113 0113 0115 0115 0119 0119 0120 0120",
        "held-out": "1925: 0126 0126 0127 0127 0129 0129 0202 0202 0203 0203 0206 0206 0209 0209",
    },
    {"velocity": "OpenLoopKinematicsVelocity"},
    summary="A person attempting 7-D arm and hand movement, 176 channels",
    size="102 MB in 13 days",
    licence="CC-BY-4.0, with a data use agreement that bans redistribution and re-identification",
)
