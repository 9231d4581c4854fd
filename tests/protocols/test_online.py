"""The online protocol, its scores, and FALCON's own evaluator and demo decoder."""

import shutil
from itertools import product

import numpy as np
import pytest
from decoder_demos import decoding_utils, filtering
from falcon_challenge.evaluator import FalconEvaluator
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import r2_score
from support import build, quick, read, read_rows, write_binned, write_study

from driftline.bundle import Bundle
from driftline.conformance.problem import tuned_counts
from driftline.context import Context
from driftline.errors import InputError
from driftline.falcon import FalconDecoder
from driftline.methods.wiener import WienerSettings
from driftline.methods.wiener import model as wiener
from driftline.part import Part
from driftline.protocols.cross_day import part_labels, signal_part
from driftline.protocols.settings import Shots, Split, Target, Window
from driftline.results.decoders import stored_decoders
from driftline.scoring.online import lag, online_metrics
from driftline.settings.preprocessing import Exponential
from driftline.sources.stand_ins import falcon
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.publish import publish
from driftline.workflow.workspace import Workspace

ONLINE = {"kind": "online", "window": {"from": "go_cue_time"}}
POSITION = Target(series="cursor_pos")


def test_methods_get_every_bin_and_no_marks_and_the_same_bins_are_scored(simulated_days):
    recording, window = read(simulated_days / "day0.nwb", "cursor_pos"), Window(start="go_cue_time")
    marked, online = (Split(calibration=0.6, window=window, online=each) for each in (False, True))
    for name in ("calibration", "test"):
        part = signal_part(recording, online, name)
        np.testing.assert_array_equal(part.signal, signal_part(recording, marked, name).signal)
        assert (part.in_window == part.valid).all()
        assert set(np.diff(part.windows[:-1]).ravel()) == {40}
        assert not part.has_trial_marks
    labels = part_labels(recording, online, "calibration", POSITION).arrays
    assert (set(labels), np.isfinite(labels["labels"]).mean() > 0.99) == ({"labels"}, True)
    test, as_before = (part_labels(recording, s, "test", POSITION).arrays for s in (online, marked))
    np.testing.assert_array_equal(test["labels"], as_before["labels"])
    assert np.isfinite(test["all_labels"]).mean() > 0.99 > np.isfinite(test["labels"]).mean()

    shots = part_labels(recording, online, "calibration", POSITION, Shots(count=3)).arrays["labels"]
    third_ends = signal_part(recording, marked, "calibration").windows[2, 1]
    assert np.flatnonzero(np.isfinite(shots[:, 0])).max() in (third_ends - 1, third_ends - 2)
    told = Split(calibration=0.6, window=window, online=True, trial_marks=True)
    has_marks = [signal_part(recording, told, n).has_trial_marks for n in ("calibration", "test")]
    assert has_marks == [True, False]


@pytest.mark.parametrize(
    ("protocol", "method", "message"),
    [
        ({"smoothing": {"kind": "gaussian"}}, "wiener", "reads future bins"),
        ({}, {"wiener": {"split": "random"}}, "splits in time order"),
    ],
)
def test_what_is_not_causal_is_refused(tmp_path, protocol, method, message):
    with pytest.raises(InputError, match=message):
        expand_file(write_study(tmp_path, protocol=ONLINE | protocol, methods=[method]))


def test_lag_rest_speed_and_r2_over_all_bins():
    time = np.arange(2000) * 0.05
    path = lambda t: np.column_stack([np.sin(1.3 * t), np.cos(2.1 * t)])  # noqa: E731
    for delay in (0.12, -0.07, 0.0):
        assert lag(path(time), path(time - delay), 0.05) == pytest.approx(delay, abs=0.004)
    assert np.isnan(lag(path(time), np.ones((2000, 2)), 0.05))

    truth = path(time) * (time[:, None] % 10 > 4)  # still for 40% of the time
    truth[50:60] = np.nan
    drifting, known = np.nan_to_num(truth) + np.array([0.3, 0.4]), np.isfinite(truth[:, 0])
    as_velocity = online_metrics(truth, drifting[None], 0.05, is_velocity=True)
    assert as_velocity["rest_speed"] == pytest.approx([0.5])
    expected = r2_score(truth[known], drifting[known], multioutput="variance_weighted")
    assert as_velocity["r2_all"] == pytest.approx([expected])
    creeping = truth + time[:, None] * [0.6, 0.8]
    assert online_metrics(truth, creeping[None], 0.05, False)["rest_speed"] == pytest.approx([1])


def test_without_identities_spint_scores_the_same_and_the_others_decline(tmp_path):
    def scores(folder, shuffled):
        for day in range(3):
            counts, position = tuned_counts(day, 600)
            order = (
                np.random.default_rng(day).permutation(12) if shuffled and day else np.arange(12)
            )
            electrodes = None if shuffled and day else list(range(12))
            path = folder / f"data/day{day}.nwb"
            write_binned(path, counts[:, order], position, day=day, electrodes=electrodes)
        methods = [quick(name) for name in ("spint", "wiener", "kalman", "rnn")]
        data = {"match": "none"} if shuffled else {}
        study = write_study(folder, data=data, protocol={"kind": "online"}, methods=methods)
        return [row for row in read_rows(build(study)["scores"]) if row["role"] == "new"]

    named, anonymous = scores(tmp_path / "a", False), scores(tmp_path / "b", True)
    assert {row["method"] for row in anonymous if row["declined"]} == {"wiener", "kalman", "rnn"}
    before, after = (
        [float(row["value"]) for row in rows if (row["method"], row["metric"]) == ("spint", "r2")]
        for rows in (named, anonymous)
    )
    assert len(before) == 4
    assert after == pytest.approx(before, abs=1e-4)


def test_training_days_takes_the_latest_and_treats_the_others_as_new(simulated_days, tmp_path):
    shutil.copytree(simulated_days, tmp_path / "data")
    methods = [{"wiener": {"training_days": 1}}]
    tasks = expand_file(
        write_study(tmp_path, protocol={"source_days": 2}, methods=methods)
    ).graph.tasks
    assert [day["signal"] for day in tasks["fit/wiener/position"].inputs["source"]] == [
        "calibration signal/day1"
    ]
    assert {name[-4:] for name in tasks if name.startswith("adapt/")} == {"day0", "day9"}
    with pytest.raises(InputError, match="training_days is 2, but the source has 1"):
        expand_file(write_study(tmp_path, methods=[{"wiener": {"training_days": 2}}]))


def test_wiener_agrees_with_falcons_demo_decoder():
    rng = np.random.default_rng(0)
    velocity = 8 * gaussian_filter1d(rng.normal(size=(6000, 2)), 12, axis=0)
    counts = rng.poisson(0.4 * np.exp(0.4 * velocity @ rng.normal(size=(2, 30))))
    (x, test_x), (y, test_y) = np.split(counts, [4800]), np.split(velocity, [4800])

    smoothed = [filtering.apply_exponential_filter(each) for each in (x, test_x)]
    scaled = [(each - smoothed[0].mean(0)) / smoothed[0].std(0) for each in smoothed]
    lagged = [decoding_utils.generate_lagged_matrix(each, 7) for each in scaled]
    _, ridge = decoding_utils.fit_and_eval_decoder(lagged[0], y[7:], lagged[1], test_y[7:])

    def part(signal, labels=None):
        edges, channels = np.arange(0, len(signal) + 1, 100), tuple(map(str, range(30)))
        spans = {
            "segments": edges[None, [0, -1]],
            "windows": np.column_stack([edges[:-1], edges[1:]]),
        }
        return Part(signal=signal, channels=channels, bin_s=0.02, labels=labels, **spans)

    settings = WienerSettings(
        smoothing=Exponential(tau_ms=240, length_ms=240), taps=8, folds=5, robust=False
    )
    model = wiener.fit([part(x, y)], settings, context := Context(seeds=(0,)))
    ours, theirs = (
        r2_score(test_y[7:], each, multioutput="variance_weighted")
        for each in (model.predict(part(test_x), context)[0, 7:], ridge.predict(lagged[1]))
    )
    assert ours == pytest.approx(theirs, abs=0.01)
    assert ours > 0.5


FILES = {
    "m2": (
        "finger_vel",
        "sub-MonkeyN-held-in-{}_ses-2020-10-{}-Run1_behavior+ecephys.nwb",
        "19",
        "20",
    ),
    "h1": (
        "OpenLoopKinematicsVelocity",
        "sub-HumanPitt-held-in-{}_ses-192501{}.nwb",
        "01T111740",
        "08T110520",
    ),
}


@pytest.mark.parametrize(("task", "method"), [("m2", "spint"), ("h1", "rnn"), ("h1", "wiener")])
def test_falcons_evaluator_gives_our_r2(tmp_path, task, method):
    """Each day has two files of equally many trials, so our test part is the evaluator's file."""
    series, pattern, *days = FILES[task]
    (tmp_path / "data").mkdir()
    for day in days:
        for part, split in enumerate(["calib", "minival"]):
            name = pattern.format(split, day)
            falcon.write(tmp_path / "data" / name, pattern=name, part=part)
    data, protocol = (
        {"targets": {"velocity": series}},
        {"kind": "online", "calibration": 0.5, "bin_ms": 20},
    )
    expansion = expand_file(
        write_study(tmp_path, data=data, protocol=protocol, methods=[quick(method)])
    )
    workspace = Workspace(tmp_path / "results", "small")
    list(expansion.graph.build(workspace.store))
    publish(expansion.graph, expansion.timed, workspace, partial=False)
    rows = read_rows(workspace.results / "scores.csv")
    ours = [float(row["value"]) for row in rows if (row["metric"], row["seed"]) == ("r2", "1")]

    decoder = FalconDecoder(workspace.results, task, method, seed=1, batch_size=2)
    evaluator = FalconEvaluator(split=task, dataloader_workers=0)
    files = sorted(tmp_path.glob("data/*minival*"))
    predictions, targets, masks, *_ = evaluator.predict_files(decoder, files)
    theirs = [
        evaluator.compute_metrics_regression(
            predictions[day], targets[day][mask], mask, {day: [len(mask)]}
        )["R2 Mean"]
        for day, mask in masks.items()
    ]
    assert theirs == pytest.approx(ours, abs=1e-6)
    with pytest.raises(InputError, match="it has no method 'unspc'"):
        FalconDecoder(workspace.results, task, "unspc")


def test_a_stored_multi_task_decoder_streams_each_targets_stored_predictions(tmp_path):
    for day in range(2):
        write_binned(
            tmp_path / f"data/day{day}.nwb", *tuned_counts(day), day=day, electrodes=range(12)
        )
    targets = {"position": "cursor_pos", "velocity": {"derivative_of": "cursor_pos"}}
    study = write_study(
        tmp_path, data={"targets": targets}, protocol={"kind": "online"}, methods=[quick("steady")]
    )
    expansion, workspace = expand_file(study), Workspace(tmp_path / "results", "small")
    list(expansion.graph.build(workspace.store))
    publish(expansion.graph, expansion.timed, workspace, partial=False)

    def stored(task):
        return Bundle.load(workspace.store.path(expansion.graph.results[task].digest)).arrays

    for target, day in product(targets, ["day0", "day1"]):
        step = stored_decoders(workspace.results, "steady", target=target)[day].stream()
        found = np.stack([*map(step, stored(f"test signal/{day}")["signal"])], axis=1)
        expected = stored(f"predict/steady/{target}/{day}")["predictions"]
        np.testing.assert_allclose(found, expected, atol=1e-4)
