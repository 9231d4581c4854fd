"""A file's contents become a stored recording. The signal is never whole in memory."""

import numpy as np
from zarr.abc.store import Store

from driftline.bundle import Array
from driftline.part import covered, spans_of
from driftline.recordings.behaviour import read_behaviour
from driftline.recordings.channels import default_match, identify_channels
from driftline.recordings.clock import DEFAULT_WIDTH, touched_by
from driftline.recordings.contents import Contents, Faults, Series
from driftline.recordings.coverage import DROPPED
from driftline.recordings.lookup import find_series, find_signal, names_in
from driftline.recordings.recording import create_signal, make_recording, save_recording
from driftline.recordings.series import SeriesBinner
from driftline.recordings.settings import Reading
from driftline.recordings.spikes import SpikeBinner

SHORTEST_OUTAGE_S = 1.0
EVENTS_MISSED = 50  # At the rate so far, a silence this long does not happen by chance.


def read_recording(contents: Contents, reading: Reading, store: Store) -> list[str]:
    """Returns the channels in the file's own order, which the recording does not depend on."""
    faults = Faults(contents.faults)
    targets = {}
    for name in reading.behaviour:
        paths = find_series(contents, name, "data.targets")
        targets[name] = {path: contents.series[path]() for path in paths}
    path, width = find_signal(contents, reading), reading.bin_ms and reading.bin_ms / 1000
    binner: SpikeBinner | SeriesBinner
    firsts = {name: next(iter(series.values())) for name, series in targets.items()}
    if path in contents.spikes:
        end = _session_end(contents, [*firsts.values()])
        binner = SpikeBinner(contents.spikes[path](), width or DEFAULT_WIDTH, end, faults)
    else:
        binner = SeriesBinner(contents.series[path](), width, faults)
    clock = binner.clock
    match = reading.match or contents.match or default_match(binner.electrodes)
    channels = identify_channels(binner.columns, binner.electrodes, match, contents.session)

    behaviour = {
        name: read_behaviour(name, each, clock, faults, contents, name in reading.differentiated)
        for name, each in targets.items()
    }

    signal = create_signal(store, (clock.bins, len(channels)), binner.dtype, binner.unit)
    events = np.zeros(clock.bins, dtype=np.int64)
    for block in binner.blocks(channels):
        signal[block.bins, block.channels] = block.values
        of_earlier_channels = events[block.bins] if block.channels.start else 0
        events[block.bins] = of_earlier_channels + np.count_nonzero(block.values, axis=1)
    faults[DROPPED] += int((~binner.kept).sum())

    valid = binner.observed()
    excluded = valid & touched_by(clock, contents.invalid)
    faults["bins that the file marks invalid"] += int(excluded.sum())
    valid &= ~excluded
    if not contents.is_benchmark:
        valid &= ~_outages(events, valid, clock.width, faults)
    for name, each in behaviour.items():
        faults[f"bins without {name}"] += int((valid & np.isnan(each.values).any(axis=1)).sum())
    recording = make_recording(
        clock=clock,
        channels=list(channels),
        valid=valid,
        scored=~touched_by(clock, contents.unscored),
        behaviour=behaviour,
        trials=contents.trials,
    )
    recording.attrs |= {
        "signal_name": names_in(contents)[path],
        "match": match,
        "start": contents.start,
        "numbering": contents.numbering,
        "column_names": {name: [*each.column_names] for name, each in firsts.items()},
        "has_electrodes": bool(binner.electrodes),
        "is_waveform": isinstance(binner, SeriesBinner) and binner.series.is_waveform,
        "simulated": contents.simulated,
        "faults": dict(+faults),
    }
    save_recording(recording, store)
    return sorted(channels, key=lambda name: channels[name][0])


def _session_end(contents: Contents, behaviour: list[Series]) -> float:
    times = [contents.trials.get("stop_time", np.zeros(0)), *(each.times() for each in behaviour)]
    return max(float(each[np.isfinite(each)].max(initial=-np.inf)) for each in times)


def _outages(events: Array, valid: Array, width: float, faults: Faults) -> Array:
    """Where the whole array is silent because nothing was being recorded.

    Spike times cannot show silence before the first or after the last, so for counts to give the
    same result, that goes too. The rate is that before a silence, so no later bin plays a part.
    """
    spans = spans_of(valid & (events == 0))
    starts, lengths = spans[:, 0], spans[:, 1] - spans[:, 0]
    before = np.cumsum(events * valid)[starts]
    rate = before / np.cumsum(valid & (np.cumsum(events) > 0))[starts].clip(1)
    long = lengths * width >= SHORTEST_OUTAGE_S - width / 2
    at_an_end = (before == 0) | (before == (events * valid).sum())
    lost = at_an_end | (long & (rate * lengths >= EVENTS_MISSED))
    faults["bins in which the whole array was silent"] += int(lengths[lost & long].sum())
    return covered(spans[lost], len(events))
