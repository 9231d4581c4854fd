"""DANDI 000688: four monkeys reaching, with sorted units that differ from day to day."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from driftline.errors import InputError
from driftline.sources.choosing import Dated, chosen, dates
from driftline.sources.dandi import Dandiset, locate_listed
from driftline.sources.interface import DataSource, Listed

DANDISET = Dandiset(id="000688", version="0.250122.1735")
DAYS = {
    ("c", "co"): """
        2013: 1003 1022 1023 1031 1101 1203 1204 1219 1220
        2015: 0309 0311 0312 0313 0319 0629 0630 0701 0703 0706 0707 0708 0709 0710 0713 0714 0715
              0716 1103 1104 1106 1109 1110 1112 1113 1116 1117 1119 1120 1201
        2016: 0909 0912 0914 0915 0919 0921 0923 0929 1005 1006 1007 1011 1013 1021""",
    ("c", "rt"): """
        2013: 1009 1010 1011 1028 1029 1209 1210 1212 1213 1217 1218 2015: 0316 0317 0318 0320""",
    ("j", "co"): "2016: 0405 0406 0407",
    ("m", "co"): """
        2014: 0203 0217 0218 0303 0304 0306 0307 0626 0627 0929 1203
        2015: 0511 0512 0610 0611 0612 0615 0616 0617 0623 0625 0626""",
    ("m", "rt"): "2014: 0114 0115 0116 0214 0221 0224",
    ("t", "co"): "2013: 0819 0821 0823 0903 0905 0909",
    ("t", "rt"): "2013: 0820 0822 0830 0904 0906 0910",
}


@dataclass(frozen=True, kw_only=True)
class Choice(Dated):
    subject: Literal["c", "j", "m", "t"] = "c"
    task: Literal["co", "rt"] = "co"  # centre-out, or random target


def catalogue(choice: Choice) -> list[Listed]:
    if (choice.subject, choice.task) not in DAYS:
        raise InputError("data.source: monkey J did only the centre-out task. Set `task` to CO.")
    subject, task = f"sub-{choice.subject.upper()}", choice.task.upper()
    return [
        Listed(day, date.fromisoformat(day), [f"{subject}/{subject}_ses-{task}-{day}_*.nwb"])
        for day in chosen(dates(DAYS[choice.subject, choice.task]), choice.days)
    ]


DATA_SOURCE = DataSource(
    summary="Reaching monkeys, sorted units; by `subject`, `task` and `days`",
    citation="Perich, Miller, Azabou and Dyer, DANDI 000688, version 0.250122.1735",
    licence="CC-BY-4.0",
    size="13.2 GB in 111 days",
    settings=Choice,
    catalogue=catalogue,
    locate=lambda _, listed, cache: locate_listed(DANDISET, listed, cache),
    stand_in="driftline.sources.stand_ins.perich:write",
    defaults=lambda _: {
        "targets": {"velocity": "cursor_vel"},
        "trials": {"result": "R"},
        "match": "none",
    },
)
