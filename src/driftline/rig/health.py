"""Whether a decoder is still good, and which channels have changed. Neither needs new labels."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.methods.steady import LEAD_S
from driftline.names import naturally
from driftline.part import Part
from driftline.preprocessing import Scaler
from driftline.preprocessing.preprocessor import signed_root
from driftline.recordings.channels import shown
from driftline.rig.days import Day

RELABEL_BELOW = 0.7
ENOUGH_S = 60  # With less, a low score may be chance.
CHANGED_LEVEL = 2.0  # times, beyond what the whole array did
TUNED = 0.1  # The length of a channel's correlations; below it, their direction is noise.


class Health(NamedTuple):
    score: float
    array_level: float  # the median channel's, over what it was
    channels: dict[str, list[str]]  # by what happened to them


def measured(day: Day, tunings: Array) -> Bundle:
    arrays = {name: day.overview.arrays[name] for name in ("level", "alive")}
    return Bundle(arrays | {"tuning": tunings}, {"channels": [*day.part.channels]})


def decoded_tuning(part: Part, decode: Callable[[Part], Array]) -> Array:
    """(2, channel, output): against what all channels decode, and what the other half does."""
    is_odd, means = np.arange(len(part.channels)) % 2 == 1, part.signal[part.valid].mean(axis=0)
    halves = (np.where(hidden, means, part.signal).astype("f4") for hidden in (is_odd, ~is_odd))
    decoded = [decode(part), *(decode(replace(part, signal=half)) for half in halves)]
    from_all, from_even, from_odd = np.split(tuning(part, np.hstack(decoded)), 3, axis=1)
    return np.stack([from_all, np.where(is_odd[:, None], from_even, from_odd)])


def compared(then: Bundle, now: Bundle) -> Health:
    """Over the channels of the first."""
    names, place = then.info["channels"], {n: i for i, n in enumerate(now.info["channels"])}
    rows = np.array([place.get(name, -1) for name in names])
    alive = now.arrays["alive"][rows] & (rows >= 0)
    before, today = then.arrays["tuning"], now.arrays["tuning"][:, rows] * (rows >= 0)[:, None]
    after = today[0]
    both = alive & then.arrays["alive"]
    levels = now.arrays["level"][rows]
    ratios = np.divide(levels, then.arrays["level"], np.ones(len(rows)), where=both)
    level = float(np.median(ratios[both])) if both.any() else 0.0
    sizes = np.linalg.norm(before, axis=1), np.linalg.norm(after, axis=1)
    kept = (before * after).sum(axis=1) / np.maximum(*sizes).clip(TUNED) ** 2
    found = {
        "died": then.arrays["alive"] & ~alive,
        "came alive": alive & ~then.arrays["alive"],
        "changed level": both & (np.maximum(ratios / (level or 1), level / ratios) > CHANGED_LEVEL),
        "changed tuning": both & (np.maximum(*sizes) > TUNED) & (kept < 1 / 3),
    }
    everyone = [*dict.fromkeys([*names, *place])]
    label = dict(zip(everyone, shown(everyone), strict=True))
    channels = {
        what: sorted((label[names[i]] for i in np.flatnonzero(which)), key=naturally)
        for what, which in found.items()
    }
    new = everyone[len(names) :]
    channels["are new, and unused"] = sorted((label[name] for name in new), key=naturally)
    return Health(score_of(before, today), level, channels)


def score_of(before: Array, today: Array) -> float:
    """The cosine between the two days' tunings.

    A channel's own noise passes for tuning, so that pure noise would score about 0.7. Tuning to
    the other half ranks days less well, but is near zero then, and so sets a limit.
    """
    sizes = np.linalg.norm(before) * np.linalg.norm(today, axis=(1, 2))
    to_all, to_others = (before * today).sum(axis=(1, 2)) / np.where(sizes > 0, sizes, 1)
    return float(min(to_all, 2 * to_others))


def report(health: Health, seconds: float) -> list[str]:
    lines = [f"The median channel is at {health.array_level:.2f} times its level when fitted."]
    for what, names in health.channels.items():
        short = ", ".join(
            name.removeprefix("electrode ").removeprefix("position ") for name in names
        )
        lines.append(f"Channels that {what}: {f'{len(names)} ({short})' if names else 'none'}")
    score = math.floor(100 * health.score) / 100
    if score >= RELABEL_BELOW:
        advice = f"Still good, at {RELABEL_BELOW} or more."
    elif seconds < ENOUGH_S:
        advice = f"{seconds:.0f} s is too short to tell. Adapt to three minutes or more."
    else:
        advice = f"It is below {RELABEL_BELOW}. Collect labels, and fit again."
    return [*lines, f"Health: {score:.2f}. {advice}"]


def tuning(part: Part, behaviour: Array) -> Array:
    """(channel, output) correlations."""
    lead, known = round(LEAD_S / part.bin_s), np.asarray(np.isfinite(behaviour).all(axis=1))
    bins = np.flatnonzero(part.valid[: len(known) - lead] & known[lead:])
    if len(bins) < 2:
        return np.zeros((len(part.channels), behaviour.shape[1]))
    x, y = signed_root(part.signal[bins]), behaviour[bins + lead]
    x, y = (each - each.mean(axis=0) for each in (Scaler().fit(x).transform(x), y))
    spread = np.outer(x.std(axis=0), y.std(axis=0))
    return np.divide(x.T @ y / len(x), spread, np.zeros_like(spread), where=spread > 1e-6)
