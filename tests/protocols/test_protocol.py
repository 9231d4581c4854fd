import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftline.errors import InputError
from driftline.part import Part, covered, spans_of
from driftline.protocols.cross_day import part_classes, part_labels, signal_part
from driftline.protocols.folds import SourceDays, make_folds
from driftline.protocols.settings import Shots, Split, Target, Window
from driftline.recordings.behaviour import Behaviour
from driftline.recordings.clock import Clock
from driftline.recordings.recording import make_recording

POSITION, VELOCITY = Target(series="x"), Target(series="x", derivative=True)


def recording(trials, *, bins=100, position=None, valid=None, reach=0):
    """Bins of 0.1 s whose signal, and by default whose position, is their own index."""
    index = np.arange(bins, dtype=np.float32)[:, None]
    return make_recording(
        clock=Clock(0, 0.1, bins),
        channels=["a"],
        valid=np.ones(bins, dtype=bool) if valid is None else valid,
        behaviour={"x": Behaviour(index if position is None else position, reach, "cm")},
        trials={name: np.array(column) for name, column in trials.items()},
        scored=np.ones(bins, dtype=bool),
    ).assign(signal=(("time", "channel"), index))


def each_second(**columns):
    return {"start_time": np.arange(10.0), "stop_time": np.arange(10.0) + 1, **columns}


def windows_of(part):
    return [part.signal[start:stop, 0].tolist() for start, stop in part.windows]


@given(st.lists(st.booleans(), min_size=1), st.data())
def test_spans_cover_their_mask_and_cross_no_cut(mask, data):
    cuts = np.array(data.draw(st.lists(st.integers(0, len(mask)))), dtype=int)
    spans = spans_of(np.array(mask), cuts)
    assert covered(spans, len(mask)).tolist() == mask
    assert not any(start < cut < stop for start, stop in spans for cut in cuts)


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(1, 6)), min_size=10, max_size=18),
    st.floats(0.15, 0.6),
    st.sampled_from([None, 300]),
    st.randoms(),
)
def test_parts_share_no_bin_and_keep_time_order(gaps_and_lengths, share, length_ms, random):
    edges = (np.cumsum(gaps_and_lengths).reshape(-1, 2) / 10).tolist()
    random.shuffle(edges)
    starts, stops = np.transpose(edges)
    day = recording({"start_time": starts, "stop_time": stops}, bins=200)
    split = Split(calibration=share, window=Window(length_ms=length_ms))
    calibration, test = (signal_part(day, split, name) for name in ("calibration", "test"))
    assert [*calibration.signal[:, 0], *test.signal[:, 0]] == list(range(200))
    assert len(calibration.windows) == int(share * len(edges) + 1e-9)
    firsts = [window[0] for part in (calibration, test) for window in windows_of(part)]
    assert firsts == sorted(firsts)
    for part in (calibration, test):
        assert 0 <= part.windows.min() < part.windows.max() <= len(part.signal)


def test_the_window_runs_between_events_and_keeps_its_share():
    go = np.arange(10.0) + 0.2
    go[1] = np.nan
    day = recording(each_second(go=go, result=np.array([*"RRFRRRRRRR"], dtype=object)))
    split = Split(
        calibration=0.25, window=Window(start="go", keep=(0.25, 0.75)), trials={"result": ["R"]}
    )
    assert windows_of(signal_part(day, split, "calibration")) == [[4, 5, 6, 7], [34, 35, 36, 37]]


@pytest.mark.parametrize(
    ("column", "wanted"),
    [([True, False], "true"), ([2, 3], "2"), (np.float32([0.1, 0.2]), "0.1"), (["01", "1"], "01")],
)
def test_trials_are_filtered_on_any_kind_of_column(column, wanted):
    day = recording(each_second(kind=np.tile(column, 5)))
    part = signal_part(day, Split(calibration=0, trials={"kind": [wanted]}), "test")
    assert part.windows[:, 0].tolist() == [0, 20, 40, 60, 80]


def test_no_derivative_crosses_the_split_a_gap_or_a_join():
    ramp, valid = np.arange(100, dtype=np.float32)[:, None], np.arange(100) != 25
    for joined, jumps in [(False, [26, 60]), (True, range(10, 100, 10))]:
        position = ramp + 1000 * np.isin(ramp, jumps).cumsum(axis=0, dtype=np.float32)
        day = recording(each_second(), position=position, valid=valid)
        split = Split(calibration=0.6, joined_trials=joined)
        labels = [part_labels(day, split, name, VELOCITY) for name in ("calibration", "test")]
        velocity = np.concatenate([each.arrays["labels"] for each in labels])[:, 0]
        np.testing.assert_allclose(velocity, np.where(valid, 10, np.nan))
        assert labels[0].info["unit"] == "cm/s"


def test_interpolated_labels_are_dropped_next_to_the_cut():
    labels = part_labels(
        recording(each_second(), reach=2), Split(calibration=0.6), "calibration", POSITION
    )
    assert np.flatnonzero(np.isfinite(labels.arrays["labels"])).tolist() == list(range(2, 58))


def test_a_bin_that_holds_both_sides_of_a_join_is_invalid():
    day = recording({"start_time": [0, 3.0, 6.05], "stop_time": [3.0, 6.05, 10]})
    part = signal_part(day, Split(calibration=0, joined_trials=True), "test")
    assert part.segments.tolist() == [[0, 30], [30, 60], [61, 100]]


def test_few_shot_gets_the_labels_of_the_earliest_trials_only():
    day, split = recording(each_second()), Split(calibration=0.6)
    labels = part_labels(day, split, "calibration", POSITION, Shots(count=2))
    assert np.flatnonzero(np.isfinite(labels.arrays["labels"])).tolist() == list(range(20))
    assert labels.info["seconds"] == 2
    with pytest.raises(InputError, match="6 calibration trials, too few for 7 shots"):
        part_labels(day, split, "calibration", POSITION, Shots(count=7))


def test_a_stored_signal_carries_no_labels():
    part = signal_part(recording(each_second()), Split(calibration=0.6), "calibration")
    with pytest.raises(PermissionError):
        _ = Part.from_bundle(part.to_bundle()).labelled


def test_without_trials_the_observed_time_is_split():
    day = recording({}, bins=300, valid=~np.isin(np.arange(300), range(50, 150)))
    calibration, test = (
        signal_part(day, Split(calibration=0.6), name) for name in ("calibration", "test")
    )
    assert (calibration.in_window.sum(), test.in_window.sum()) == (120, 80)
    assert test.signal[0, 0] == 220
    with pytest.raises(InputError, match="no trials, so it can be split only by time"):
        signal_part(day, Split(calibration=0.6, trials={"result": ["R"]}), "test")


def test_classes_follow_their_trials_through_filter_order_and_split():
    trials = {name: column[::-1] for name, column in each_second(way=np.r_[0:9, np.nan]).items()}
    day, split = recording(trials), Split(calibration=0.6)
    assert part_classes(day, split, "test", Target(column="Way")).info["classes"] == [
        "6",
        "7",
        "8",
        None,
    ]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"first": 2}, ["ab>cd"]),
        ({"named": ["C", "a"]}, ["ac>bd"]),
        ({"rolling": "all"}, ["a>b", "ab>c", "abc>d"]),
        ({"rolling": 2}, ["a>b", "ab>c", "bc>d"]),
        ({"pairs": "all"}, ["a>bcd", "b>acd", "c>abd", "d>abc"]),
    ],
)
def test_source_days(choice, expected):
    folds = make_folds([*"abcd"], SourceDays(**choice))
    spelt = [">".join("".join("abcd"[day] for day in days) for days in fold[:2]) for fold in folds]
    assert spelt == expected
