"""Whether a decoder is still good, and which channels have changed. Neither needs new labels."""

from typing import NamedTuple

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.names import naturally
from driftline.part import Part
from driftline.rig.days import Day
from driftline.training import frontend
from driftline.training.scaling import robust_moments, standardise

LEAD_S = 0.1  # by which activity comes before behaviour
RELABEL_BELOW = 0.7
CHANGED_LEVEL = 2.0  # times, beyond what the whole array did
TUNED = 0.1  # The length of a channel's correlations; below it, their direction is noise.


class Health(NamedTuple):
    score: float
    array_level: float  # the median channel's, over what it was
    channels: dict[str, list[str]]  # by what happened to them


def measured(day: Day, behaviour: Array) -> Bundle:
    """Each channel's level, and its correlations with the behaviour, which is true or decoded."""
    arrays = day.overview.arrays | {"tuning": tuning(day.part, behaviour)}
    return Bundle(arrays, {"channels": [*day.part.channels]})


def compared(then: Bundle, now: Bundle) -> Health:
    """The score is the cosine between the two days' tunings, over the channels of the first."""
    names, place = then.info["channels"], {n: i for i, n in enumerate(now.info["channels"])}
    rows = np.array([place.get(name, -1) for name in names])
    alive = now.arrays["alive"][rows] & (rows >= 0)
    before, after = then.arrays["tuning"], now.arrays["tuning"][rows] * (rows >= 0)[:, None]
    both = alive & then.arrays["alive"]
    ratios = np.divide(
        now.arrays["level"][rows], then.arrays["level"], np.ones(len(rows)), where=both
    )
    level = float(np.median(ratios[both])) if both.any() else 0.0
    sizes = np.linalg.norm(before, axis=1), np.linalg.norm(after, axis=1)
    kept = (before * after).sum(axis=1) / np.maximum(*sizes).clip(TUNED) ** 2
    found = {
        "died": then.arrays["alive"] & ~alive,
        "came alive": alive & ~then.arrays["alive"],
        "changed level": both & (np.maximum(ratios / (level or 1), level / ratios) > CHANGED_LEVEL),
        "changed tuning": both & (np.maximum(*sizes) > TUNED) & (kept < 1 / 3),
    }
    channels = {
        what: sorted((names[i] for i in np.flatnonzero(which)), key=naturally)
        for what, which in found.items()
    }
    return Health(similarity(before, after), level, channels)


def similarity(before: Array, after: Array) -> float:
    return float((before * after).sum() / (np.linalg.norm(before) * np.linalg.norm(after) or 1))


def report(health: Health) -> list[str]:
    lines = [f"The median channel is at {health.array_level:.2f} times its level when fitted."]
    for what, names in health.channels.items():
        short = ", ".join(
            name.removeprefix("electrode ").removeprefix("position ") for name in names
        )
        lines.append(f"Channels that {what}: {f'{len(names)} ({short})' if names else 'none'}")
    advice = "Collect labels, and fit again" if health.score < RELABEL_BELOW else "Still good"
    return [*lines, f"Health: {health.score:.2f}. {advice}; the line is at {RELABEL_BELOW}."]


def tuning(part: Part, behaviour: Array) -> Array:
    """(channel, output) correlations."""
    lead, known = round(LEAD_S / part.bin_s), np.asarray(np.isfinite(behaviour).all(axis=1))
    bins = np.flatnonzero(part.valid[: len(known) - lead] & known[lead:])
    if len(bins) < 2:
        return np.zeros((len(part.channels), behaviour.shape[1]))
    x, y = frontend.root(part.signal[bins]), behaviour[bins + lead]
    x, y = (each - each.mean(axis=0) for each in (standardise(x, *robust_moments(x)), y))
    spread = np.outer(x.std(axis=0), y.std(axis=0))
    return np.divide(x.T @ y / len(x), spread, np.zeros_like(spread), where=spread > 1e-6)
