"""A waveform's parts, each filtered once and stored for every fold and method that wants it."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.part import Part
from driftline.protocols.cross_day import signal_part
from driftline.protocols.filtering import band_passed, resampled
from driftline.protocols.resampling import on_clock
from driftline.protocols.rest import rest_spans
from driftline.protocols.settings import PartName, Rest, Split
from driftline.recordings.recording import open_recording

Band = tuple[float, float]


def signal(out: Path, *, recording: Path, split: Split, part: PartName, band_hz: Band) -> None:
    raw = _load(recording)
    coarse = on_clock(raw, split.rate_hz)
    cut = signal_part(coarse, split, part, lambda span: _filtered(raw, coarse, span, band_hz))
    cut.to_bundle().save(out)


def rest(out: Path, *, recording: Path, split: Split, rest: Rest, band_hz: Band) -> None:
    """Stores the rest. Each stretch is filtered alone, so none of the trial before leaks in."""
    raw = _load(recording)
    coarse = on_clock(raw, split.rate_hz)
    stretches = [_filtered(raw, coarse, span, band_hz) for span in rest_spans(coarse, split, rest)]
    stops = np.cumsum([len(each) for each in stretches])
    spans = np.column_stack([np.r_[0, stops[:-1]], stops])
    Part(
        signal=np.concatenate(stretches),
        channels=tuple(map(str, raw.channel.to_numpy())),
        bin_s=coarse.attrs["bin_s"],
        segments=spans,
        windows=spans,
        has_trial_marks=False,
    ).to_bundle().save(out)


def _filtered(raw: xr.Dataset, coarse: xr.Dataset, span: Array, band_hz: Band) -> Array:
    places, bin_s = coarse.place.to_numpy()[span[0] : span[1]], coarse.attrs["bin_s"]
    values = resampled(raw.signal.to_numpy(), places, bin_s / raw.attrs["bin_s"])
    return band_passed(values, band_hz, 1 / bin_s)


@lru_cache(maxsize=1)  # An object's path names its content, so this is never stale.
def _load(recording: Path) -> xr.Dataset:
    return open_recording(recording).load()
