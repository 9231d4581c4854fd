"""How a file is read."""

from dataclasses import dataclass
from typing import Literal

from driftline.settings import Settings

Match = Literal["electrode", "position", "none"]


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    behaviour: tuple[str, ...] = ()  # the series that targets are made from
    differentiated: tuple[str, ...] = ()  # those of them whose jumps between trials must be cut
    signal: str | None = None
    match: Match | None = None
    bin_ms: float | None = None
