"""Small simulated files in each data source's own layout, with its known defects.

They drive `--rehearse`, and the tests serve them. A writer is given the pattern of the file's name,
which holds its date, and which of that day's files to write.
"""

import re
import zlib
from datetime import UTC, datetime

from driftline.bundle import Array
from driftline.sources.simulator import Simulation, model

TRIALS = 24


def date_in(pattern: str) -> datetime:
    digits = re.findall(r"\d{8}", pattern.replace("-", ""))[0]
    return datetime.strptime(digits, "%Y%m%d").replace(tzinfo=UTC)


def seed_of(pattern: str, part: int = 0) -> int:
    return zlib.crc32(f"{pattern} {part}".encode())


def simulate_file(
    pattern: str, part: int, *, units: int, trials: int = TRIALS
) -> tuple[model.Reaches, list[Array]]:
    """The array drifts with the day of the month, so that days differ but stay alike."""
    simulation = Simulation(units=units, trials=trials)
    return model.simulate(simulation, date_in(pattern).day, run=seed_of(pattern, part))
