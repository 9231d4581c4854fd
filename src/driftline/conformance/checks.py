"""Each check raises `AssertionError` with what went wrong, or `NotApplicableError`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.conformance.problem import SEEDS, TEST, Trained, as_classes
from driftline.methods.own.objects import seed_globals
from driftline.part import Part
from driftline.scoring.metrics import r2

LEAST_R2, LEAST_ACCURACY = 0.6, 0.7
ROUNDING = 1e-4


class NotApplicableError(Exception):
    pass


def gives_finite_outputs_of_the_right_shape(trained: Trained) -> None:
    each = TEST.known_labels.shape if trained.method.regressor else (len(TEST.windows), 2)
    found, expected = trained.outputs.shape, (len(SEEDS), *each)
    _require(found == expected, f"they are {found}, not {expected}")
    _require(np.isfinite(trained.outputs).all(), "some are NaN or infinite")
    if trained.run.diagnostics.has_features:
        features = trained.model.features(TEST, trained.context)
        _require(features.shape[:-1] == found[:-1], f"its features are {features.shape}")


def learns_an_easy_problem(trained: Trained) -> None:
    if trained.method.regressor:
        scored = TEST.labelled
        score = r2(TEST.known_labels[scored], trained.outputs[:, scored]).min()
        _require(score > LEAST_R2, f"its R² is {score:.2f}, where a linear decoder's is over 0.9")
    else:
        score = (trained.outputs.argmax(axis=2) == as_classes(TEST).classes).mean()
        _require(score > LEAST_ACCURACY, f"its accuracy is {score:.2f}, on two classes")


def depends_on_its_seed_alone(trained: Trained) -> None:
    seed_globals(123)
    again, among_others = Trained(trained.run).outputs, Trained(trained.run, (7, 1)).outputs
    _same(again, trained.outputs, "it differs when trained again. Take a `seed`, and use it")
    _same(among_others[1], trained.outputs[1], "one seed depends on another", ROUNDING)


def leaves_the_shared_fit_unchanged(trained: Trained) -> None:
    for key, before in trained.as_fitted.items():
        _same(trained.fitted.arrays[key], before, f"adapting changed '{key}'")


def decodes_alike_after_saving(trained: Trained) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trained.stored.save(path := Path(folder, "model"))
        model = trained.restored(Bundle.load(path))
        _same(trained.decode(TEST, model), trained.outputs, "its outputs differ")


def survives_silence(trained: Trained) -> None:
    signal = TEST.signal.copy()
    signal[:, 3] = signal[:60] = 0
    outputs = trained.decode(replace(TEST, signal=signal))
    _require(np.isfinite(outputs).all(), "a silent channel or stretch gives NaN or infinity")


def reads_no_later_bin(trained: Trained) -> None:
    _applies(trained.method.regressor and trained.method.causal)
    for now in (1, 90, 200):
        changed = trained.decode(with_noise(TEST, slice(now, None)))
        _same(changed[:, :now], trained.outputs[:, :now], f"bin {now} changes earlier outputs")
        _require((changed[:, now:] != trained.outputs[:, now:]).any(), "it ignores the signal")


def reads_nothing_across_a_gap(trained: Trained) -> None:
    """Statistics of the whole test part fail this too: they would be covert adaptation."""
    _applies(trained.method.regressor)
    after = TEST.segments[1, 0]
    changed = trained.decode(with_noise(TEST, slice(after)))
    _same(changed[:, after:], trained.outputs[:, after:], "earlier segments change its outputs")


def classifies_each_trial_alone(trained: Trained) -> None:
    _applies(not trained.method.regressor)
    start, stop = TEST.windows[3]
    noisy = with_noise(with_noise(TEST, slice(start)), slice(stop, None))
    for others in ([], [[stop, stop + 60]], TEST.windows[4:].tolist()):
        found = trained.decode(replace(noisy, windows=np.array([[start, stop], *others])))
        _same(found[:, 0], trained.outputs[:, 3], "other bins change a trial's class", 1e-5)


def streams_as_it_decodes(trained: Trained) -> None:
    _applies(trained.method.streams)
    for start, stop in TEST.segments:
        step = trained.model.stream(TEST.channels[::-1], TEST.bin_s, trained.context)
        streamed = np.stack([step(each[::-1]) for each in TEST.signal[start:stop]], axis=1)
        _same(streamed, trained.outputs[:, start:stop], "its outputs differ", ROUNDING)
    try:
        step(np.full(len(TEST.channels), np.nan))
    except ValueError:
        return
    raise AssertionError("it accepts a NaN, which would spoil every later bin")


CHECKS = [
    gives_finite_outputs_of_the_right_shape,
    learns_an_easy_problem,
    depends_on_its_seed_alone,
    leaves_the_shared_fit_unchanged,
    decodes_alike_after_saving,
    survives_silence,
    reads_no_later_bin,
    reads_nothing_across_a_gap,
    classifies_each_trial_alone,
    streams_as_it_decodes,
]


def with_noise(part: Part, bins: slice) -> Part:
    signal = part.signal.copy()
    signal[bins] = np.random.default_rng(0).integers(0, 200, signal[bins].shape)
    return replace(part, signal=signal)


def _applies(condition: object) -> None:
    if not condition:
        raise NotApplicableError


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise AssertionError(otherwise)


def _same(found: Array, expected: Array, otherwise: str, within: float = 0) -> None:
    _require(np.allclose(found, expected, rtol=0, atol=within, equal_nan=True), otherwise)
