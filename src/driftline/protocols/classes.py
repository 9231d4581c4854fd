"""Trials' classes, and the few of each that a new day is labelled with."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.names import by_value, folded
from driftline.protocols.settings import Target
from driftline.protocols.trials import trial_column
from driftline.recordings.recording import trials_of

DECIMALS = 4
MOST_CLASSES = 100


def classes_of(recording: xr.Dataset, rows: Array, target: Target) -> list[str | None]:
    """Of these rows of the trial table, as text; none where it is NaN or blank."""
    values = trial_column(trials_of(recording), target.column, "data.targets")[rows]
    renamed = {folded(value): name for value, name in target.classes.items()}
    classes = [renamed.get(folded(text), text) or None for text in map(_text, values)]
    if (count := len(set(classes) - {None})) > MOST_CLASSES:
        raise InputError(
            f"trial column '{target.column}' has {count} values, and a class target may have "
            f"{MOST_CLASSES}. Name another column in data.targets."
        )
    return classes


def earliest_of_each(
    classes: Sequence[str | None], count: int, wanted: set[str | None], column: str, part: str
) -> Array:
    """The places of the first `count` of every wanted class."""
    held = Counter(classes)
    names = sorted(filter(None, wanted), key=by_value)
    if short := [f"{held[name]} of class '{name}'" for name in names if held[name] < count]:
        raise InputError(
            f"its {part} have {', '.join(short[:8])}{' and more' * (len(short) > 8)} in "
            f"'{column}', too few for {count} shots. Lower protocol.shots, raise "
            "protocol.calibration, or leave the class out with data.trials."
        )
    places = [np.flatnonzero(np.array(classes, object) == name)[:count] for name in names]
    return np.sort(np.concatenate([np.zeros(0, int), *places]))


def _text(value: object) -> str:
    """Alike however a number was stored. As a direction, −π is π."""
    if not isinstance(value, float | np.floating):
        return str(value).strip()
    rounded = round(float(value), DECIMALS)
    rounded = -rounded if rounded == -round(math.pi, DECIMALS) else rounded + 0  # Nor is −0 apart.
    return f"{rounded:.12g}" if math.isfinite(rounded) else ""
