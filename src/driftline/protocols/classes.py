"""Trials' classes, and the few of each that a new day is labelled with."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.names import by_value, folded, named
from driftline.protocols.settings import Target
from driftline.protocols.trials import DECIMALS, NEAR, trial_column
from driftline.recordings.recording import trials_of

MOST_CLASSES = 100


def classes_of(recording: xr.Dataset, rows: Array, target: Target) -> list[str | None]:
    """Of these rows of the trial table, as text; none where it is NaN or blank."""
    values = trial_column(trials_of(recording), target.column, "data.targets")[rows]
    renamed = {folded(value): name for value, name in target.classes.items()}
    classes = [renamed.get(folded(text), text) or None for text in map(_text, values)]
    if target.only:
        listed = {each: _listed_as(each, target.only) for each in set(classes) if each}
        classes = [listed.get(each or "") for each in classes]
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
            "protocol.calibration, or list only the others in the target's `classes`."
        )
    places = [np.flatnonzero(np.array(classes, object) == name)[:count] for name in names]
    return np.sort(np.concatenate([np.zeros(0, int), *places]))


def _listed_as(text: str, listed: Sequence[str]) -> str | None:
    if exact := named(text, listed):
        return exact[0]
    value, numbers = by_value(text)[0], [(by_value(each)[0], each) for each in listed]
    differences = [(abs(number - value), each) for number, each in numbers if math.isfinite(number)]
    if text == _text(math.pi):
        differences += [(abs(number + value), each) for number, each in numbers]
    difference, nearest = min(differences, default=(math.inf, ""))
    return nearest if difference <= NEAR else None


def _text(value: object) -> str:
    """Alike however a number was stored. As a direction, −π is π."""
    if not isinstance(value, float | np.floating):
        return str(value).strip()
    rounded = round(float(value), DECIMALS)
    rounded = -rounded if rounded == -round(math.pi, DECIMALS) else rounded + 0  # Nor is −0 apart.
    return f"{rounded:.12g}" if math.isfinite(rounded) else ""
