"""Which of a file's folders names its person. A wrong guess would make them their own source."""

import re
from collections.abc import Sequence
from pathlib import Path

from driftline.errors import InputError

BIDS = re.compile(r"sub-[a-z0-9]+", re.IGNORECASE)


def people_of(paths: Sequence[Path], levels_up: int | None) -> list[str]:
    """By `levels_up`; or by a BIDS name; or by the only level at which the folders differ."""
    folders = [path.parts[-2:0:-1] for path in paths]  # nearest first
    if levels_up:
        if levels_up > min(map(len, folders)):
            raise InputError(f"data.person_level: a file has under {levels_up} folders. Lower it.")
        return [each[levels_up - 1] for each in folders]
    if all(by_bids := [next(filter(BIDS.fullmatch, each), "") for each in folders]):
        return by_bids
    levels = [i for i, names in enumerate(zip(*folders, strict=False)) if len(set(names)) > 1]
    if len(levels) > 1:
        nearest, further = (folders[0][level] for level in (levels[0], levels[-1]))
        raise InputError(
            f"data.files: the folders differ at several levels, so '{nearest}' or '{further}' "
            f"could be a person. Set data.person_level to {levels[0] + 1} for the first, or "
            f"{levels[-1] + 1} for the second."
        )
    return [each[min(levels, default=0)] for each in folders]
