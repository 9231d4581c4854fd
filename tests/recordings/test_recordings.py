import h5py
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pynwb import NWBHDF5IO, validate
from support import SHARED, needs_recordings, read, write_binned

from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.recordings import behaviour, series
from driftline.recordings.clock import Clock, wholly_inside
from driftline.recordings.contents import Faults, Series
from driftline.recordings.spikes import count_spikes
from driftline.recordings.timestamps import clean_times


def rebin(times, values, width, unit="spikes"):
    stored = Series(data=values, times=lambda: times, rate=1, unit=unit)
    binner = series.SeriesBinner(stored, width, Faults())
    blocks = binner.blocks({str(column): [column] for column in range(values.shape[1])})
    return binner.clock, np.concatenate([block.values for block in blocks]), binner.observed()


def resample(clock, times, values):
    samples = clean_times(times)
    return behaviour.resample(clock, samples, values[samples.rows])


@given(st.lists(st.integers(-999, 5000), min_size=1), st.sampled_from([1, 10, 20, 30, 50]))
def test_binning_agrees_with_integer_arithmetic_even_on_edges(milliseconds, width):
    times = np.array(milliseconds) / 1000
    clock = Clock.spanning(times.min(), times.max(), width / 1000)
    bins = np.array(milliseconds) // width
    np.testing.assert_array_equal(count_spikes(clock, times)[0], np.bincount(bins - bins.min()))


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 30)), max_size=6))
def test_a_bin_is_valid_only_if_all_of_it_was_observed(spans):
    observed = np.zeros(200, dtype=bool)
    for start, length in spans:
        observed[start : start + length] = True
    intervals = [(start / 100, (start + length) / 100) for start, length in spans]
    expected = observed.reshape(-1, 5).all(axis=1)[2:]
    np.testing.assert_array_equal(wholly_inside(Clock(0.1, 0.05, 38), intervals), expected)


def test_behaviour_is_averaged_or_interpolated_and_never_bridges_a_gap():
    clock, fast, slow = Clock(0, 0.05, 40), np.arange(200) / 100, np.arange(-1, 25) / 10 + 0.013
    averaged, reach = resample(clock, fast, fast[:, None])
    assert (averaged[:, 0], reach) == (pytest.approx(clock.times + 0.02), 0)
    interpolated, reach = resample(clock, slow, slow[:, None])
    assert (interpolated[:, 0], reach) == (pytest.approx(clock.times, abs=1e-6), 2)
    gapped = np.delete(fast, [7, 8, *range(52, 70)])[:-20]  # The first gap is shorter than a bin.
    unknown = np.flatnonzero(np.isnan(resample(clock, gapped, gapped[:, None])[0]))
    assert unknown.tolist() == [10, 11, 12, 13, 36, 37, 38, 39]


def test_rebinning_sums_and_invalidates_incomplete_bins():
    times, counts = np.delete(np.arange(9) / 100 + 3, 4), np.full((8, 1), 200, dtype=np.uint8)
    clock, signal, valid = rebin(times, counts, 0.02)
    assert (clock.start, clock.width) == pytest.approx((3, 0.02))
    assert valid.tolist() == [True, True, False, True, False]
    assert signal[valid].tolist() == [[400]] * 3
    with pytest.raises(InputError, match=r"10 ms bins do not divide 25 ms.*10, 20, 30"):
        rebin(times, counts, 0.025)


def test_bins_off_the_grid_lose_no_spike_and_leave_no_hole():
    rng = np.random.default_rng(0)
    counts = rng.poisson(3, (400, 2))
    jittered = np.cumsum(rng.normal(0.02, 0.002, 400))
    late_block = np.arange(400) * 0.02 + 1.01 * (np.arange(400) >= 200)
    for times, holes in [(jittered, 0), (late_block, 51)]:
        _, signal, valid = rebin(times, counts, None)
        np.testing.assert_allclose(signal.sum(axis=0), counts.sum(axis=0), rtol=1e-5)
        assert (~valid[:-1]).sum() == holes


@given(st.integers(0, 99), st.sampled_from([1, 2, 5]))
def test_chunking_changes_nothing(seed, factor):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.choice([0.01, 0.01, 0.01, 0.01, 0.0112, 0.0088, 0.3], 200))
    values = np.where(rng.random((200, 3)) < 0.01, np.nan, rng.poisson(3, (200, 3)))
    width = factor * clean_times(times).step
    _, whole, whole_valid = rebin(times, values, width)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(series, "VALUES_AT_ONCE", 60)
        patch.setattr(series, "BINS_IN_A_CHUNK", 50)
        _, pieces, valid = rebin(times, values, width)
    np.testing.assert_array_equal(pieces, whole)
    np.testing.assert_array_equal(valid, whole_valid)


def test_power_is_averaged_and_fine_bins_are_widened():
    power = np.arange(200)[:, None] * 1e-12
    clock, signal, _ = rebin(np.arange(200) / 1000, power, None, unit="V^2")
    assert clock.width == pytest.approx(0.05)
    np.testing.assert_allclose(
        signal[:, 0], 1e-12 * np.array([24.5, 74.5, 124.5, 174.5]), rtol=1e-6
    )


def test_a_nan_spoils_its_bin_but_an_all_nan_channel_is_silent():
    values = np.array([[1, np.nan], [np.nan, np.nan], [3, np.nan]])
    _, signal, valid = rebin(np.arange(3.0), values, None)
    assert (signal[valid].tolist(), valid.tolist()) == ([[1, 0], [3, 0]], [True, False, True])


def test_invalid_times_and_oddly_stored_text(tmp_path):
    path = write_binned(tmp_path / "a.nwb", *tuned_counts(0))
    with NWBHDF5IO(path, "r+") as io:
        nwb = io.read()
        nwb.add_invalid_time_interval(start_time=5.01, stop_time=6.0)
        io.write(nwb)
    with h5py.File(path, "r+") as file:
        file["general/keywords"] = "reaching"
        file["processing/behavior/cursor_pos/data"].attrs["unit"] = np.bytes_("cm")
    recording = read(path, "cursor_pos")
    assert np.flatnonzero(~recording.valid).tolist() == list(range(100, 120))
    assert recording.unit.to_numpy().tolist() == ["cm", "cm"]


@pytest.mark.parametrize("linked", ["other.nwb", "absent.nwb"])
def test_data_in_another_file_is_refused_as_no_key_would_cover_it(tmp_path, linked):
    path, _ = (write_binned(tmp_path / name, *tuned_counts(0)) for name in ("a.nwb", "other.nwb"))
    with h5py.File(path, "r+") as file:
        del file["processing/ecephys/counts/data"]
        link = h5py.ExternalLink(linked, "processing/ecephys/counts/data")
        file["processing/ecephys/counts/data"] = link
    with pytest.raises(InputError, match="counts keeps data in another file"):
        read(path)


def test_a_stray_time_is_refused_before_memory_is_taken():
    with pytest.raises(InputError, match="stray time"):
        rebin(np.r_[np.arange(50) / 20, 1e9], np.ones((51, 2)), None)


def test_units_give_the_counts_and_behaviour_that_pynwb_reads(simulated_days):
    path = simulated_days / "day1.nwb"
    recording = read(path, "cursor_pos", bin_ms=20)
    whole = int(recording.valid.sum())
    with NWBHDF5IO(path) as io:
        nwb = io.read()
        edges = np.arange(whole + 1) * 0.02
        counts = [np.histogram(times, edges)[0] for times in nwb.units["spike_times"][:]]
        position = nwb.processing["behavior"]["Position"]["cursor_pos"].data[: 2 * whole]
        np.testing.assert_array_equal(recording.trial_go_cue_time, nwb.trials["go_cue_time"][:])
    np.testing.assert_array_equal(recording.signal[:whole], np.transpose(counts))
    expected = position.reshape(-1, 2, 2).mean(axis=1)
    np.testing.assert_allclose(recording.behaviour[:whole], expected, atol=1e-5)
    assert recording.attrs["simulated"]
    assert validate(path=path) == []


def test_a_recording_comes_back_from_zarr_with_its_zeros_nans_and_text(tmp_path):
    counts, position = tuned_counts(0, bins=40)
    counts[:, 0], position[5] = 0, np.nan
    trials = {"start_time": [0.0, 1.0], "stop_time": [1.0, 2.0], "result": ["R", "échec"]}
    path = write_binned(tmp_path / "a.nwb", counts, position, trials=trials)
    stored = read(path, "cursor_pos")
    np.testing.assert_array_equal(stored.signal, counts)
    np.testing.assert_array_equal(stored.behaviour, position.astype(np.float32))
    assert stored.trial_result.to_numpy().tolist() == ["R", "échec"]
    assert not stored.attrs["simulated"]


def test_channel_order_timestamps_and_conversion_do_not_change_a_recording(tmp_path):
    counts, position = tuned_counts(0, channels=4)
    plain = write_binned(tmp_path / "a.nwb", counts, position, electrodes=[1, 2, 3, 10])
    other = write_binned(
        tmp_path / "b.nwb",
        2 * counts[:, ::-1] - 6,
        position,
        electrodes=[10, 3, 2, 1],
        timestamps=np.arange(400) * 0.05,
    )
    with h5py.File(other, "r+") as file:
        file["processing/ecephys/counts/data"].attrs.update(conversion=0.5, offset=3.0)
    xr.testing.assert_identical(read(other, "cursor_pos"), read(plain, "cursor_pos"))


def test_units_that_share_an_electrode_are_matched_only_on_request(tmp_path):
    counts, position = tuned_counts(0, channels=3)
    paths = [
        write_binned(tmp_path / f"{day}.nwb", counts, position, electrodes=[7, 2, 7], day=day)
        for day in (0, 1)
    ]
    first, second = (set(read(path).channel.to_numpy()) for path in paths)
    assert not first & second
    pooled = read(paths[0], match="electrode")
    np.testing.assert_array_equal(
        pooled.signal.sel(channel="electrode [array] 7"), counts[:, ::2].sum(1)
    )


@needs_recordings
def test_a_real_units_table_is_invalid_between_its_observed_intervals():
    (path,) = (SHARED / "data/real").glob("*.nwb")
    recording = read(path, bin_ms=20)
    assert recording.sizes["channel"] == 107
    assert recording.valid.sum() == 100 * 35  # 100 intervals of 700 ms
    assert recording.signal.sum() == pytest.approx(32_897, abs=5)  # A few lie on a closing edge.
