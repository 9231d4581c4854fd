"""The channels that are dead in what a run was granted of a day."""

from pathlib import Path

from driftline.bundle import Bundle
from driftline.dead_channels import find_dead
from driftline.part import Part


def dead(out: Path, *, signal: Path) -> None:
    find_dead(Part.from_bundle(Bundle.load(signal))).to_bundle().save(out)
