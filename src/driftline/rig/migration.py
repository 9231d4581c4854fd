"""Decoder files of earlier formats, as this one would have them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from driftline.bundle import Bundle
from driftline.dead_channels import DeadChannels
from driftline.errors import InputError
from driftline.models.migration import upgraded
from driftline.recordings.channels import array_of, with_array, without_array
from driftline.recordings.magnitude import bin_magnitudes


def from_format_1(whole: Bundle) -> Bundle:
    """It has no subject, and of the day's signal only each channel's mean."""
    signal, means = dict(whole.info["signal"]), whole.arrays["today/means"]
    # Counts are about Poisson. Any other signal's magnitude stays unknown until it is adapted.
    is_counts = signal["unit"] == "spikes"
    rates = means[(means > 0) & is_counts]
    active = -np.expm1(-rates)
    rows = signal.pop("numbered_rows")
    signal |= {
        "numbering": {"": {"named": False, "rows": [0, rows] if rows else None}},
        "magnitude": float(bin_magnitudes(rates / active)[1]),
        "active": float(active.sum()),
        "is_hertz": False,
        "is_waveform": False,
        "behaviour": {},
    }
    silent = np.flatnonzero((means == 0) & is_counts & (whole.info["access"] != "zero-shot"))
    names, zeros = [signal["channels"][each] for each in silent], np.zeros(len(silent))
    dead = DeadChannels(channels=names, values=zeros, allowed=zeros)
    today = whole.inner("today") | dead.to_bundle().under("dead")
    unbounded = np.full(len(means), np.inf, np.float32)
    today |= Bundle({"ranges": np.array([-unbounded, unbounded])})
    return whole | today.under("today") | Bundle(info={"signal": signal, "subject": ""})


def with_upgraded_models(method: str, models: Bundle) -> Bundle:
    """Formats 1 and 2 hold models of format 1, each under `all` or its target's place."""
    for key in [key for key in models.info if key == "all" or key.isdigit()]:
        others = {name: a for name, a in models.arrays.items() if not name.startswith(f"{key}/")}
        models = Bundle(others, models.info) | upgraded(method, models.inner(key)).under(key)
    return models


def named_as(fitted: list[str], overview: Bundle) -> Bundle:
    """A day's channels for a decoder that does not know its electrodes' arrays.

    Format 1 put the array before a name only if the file had that name twice.
    """
    info = overview.info
    if any(map(array_of, fitted)) or not any(map(array_of, info["channels"])):
        return overview
    known, counts = set(fitted), Counter(map(without_array, info["channels"]))

    def renamed(channel: str) -> str:
        if with_array(channel) in known:
            return with_array(channel)
        if counts[bare := without_array(channel)] > 1 and bare in known:
            raise InputError(
                f"the decoder does not know which array its {bare} is on, and this file has "
                "several. Fit it again."
            )
        return bare if counts[bare] == 1 else with_array(channel)

    changes: dict[str, Any] = {
        key: [*map(renamed, info[key])] for key in ("channels", "channel_order")
    }
    return replace(overview, info=info | changes | {"numbering": {"": _merged(info["numbering"])}})


def _merged(numbering: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """As if the arrays were one."""
    rows = [each["rows"] for each in numbering.values()]
    counts_rows = all(rows) and sum(first == 0 for first, _ in rows) == 1
    return {"named": False, "rows": [0, sum(count for _, count in rows)] if counts_rows else None}
