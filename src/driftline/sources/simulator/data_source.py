"""The simulator as a data source."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from driftline.downloads.cache import Cache
from driftline.sources.interface import DataSource, Day, File, Listed
from driftline.sources.simulator import DAY_ZERO, LAST_DAY, Simulation


@dataclass(frozen=True, kw_only=True)
class SimulatedDays(Simulation):
    days: tuple[int, ...] = (0, 1, 7, 21, 49)

    def __post_init__(self) -> None:
        if not all(0 <= day <= LAST_DAY for day in self.days):
            raise ValueError(f"`days` must lie between 0 and {LAST_DAY}")


def simulated_day(day: int, writer: str, suffix: str = ".nwb", **settings: object) -> Day:
    name = f"simulated_day{day:02}"
    file = File(name=name + suffix, writer=writer, settings={"day": day, **settings})
    return Day(name, DAY_ZERO.date() + timedelta(days=day), [file])


def _locate(settings: SimulatedDays, listed: Sequence[Listed], cache: Cache) -> list[Day]:
    simulation, writer = asdict(settings), "driftline.sources.simulator.nwb:write_day"
    days = sorted(set(simulation.pop("days")))
    return [simulated_day(day, writer, simulation=simulation) for day in days]


DATA_SOURCE = DataSource(
    summary="Simulated reaching on a drifting array",
    citation="Driftline's simulator",
    licence="MIT",
    size="no download",
    settings=SimulatedDays,
    locate=_locate,
    defaults=lambda _: {"targets": {"velocity": {"derivative_of": "cursor_pos"}}},
)
