"""SPINT's training step, streaming step and adaptation; and `wiener` beside FALCON's demo decoder.

usage: OMP_NUM_THREADS=1 python benchmarks/online.py [WRIST_DAY.nwb]

SPINT has the paper's M2 sizes, on random counts. The filters decode the velocity of the wrist day,
or of a simulated one, training on its first 80%.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import h5py
import numpy as np
import torch
from decoder_demos import decoding_utils, filtering
from measure import judge
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import r2_score

from driftline.context import Context
from driftline.methods.spint import AdaptSettings, SpintSettings, train
from driftline.methods.spint.adapt import adapt
from driftline.methods.wiener import WienerSettings
from driftline.methods.wiener import model as wiener
from driftline.part import Part
from driftline.settings.preprocessing import Exponential
from driftline.training import Adam

CONTEXT, RNG = Context(seeds=(0,)), np.random.default_rng(0)
M2 = SpintSettings(
    calibration_trials=33,
    trial_points=100,
    width=512,
    heads=64,
    feed_forward=2048,
    windows=32,
    steps=1,
    standardise=False,
)
TAPS = 8


def as_part(counts: np.ndarray, labels: np.ndarray | None, bin_s: float) -> Part:
    edges = np.r_[0 : len(counts) : 100, len(counts)]
    spans = {"segments": edges[None, [0, -1]], "windows": np.column_stack([edges[:-1], edges[1:]])}
    return Part(
        signal=counts,
        channels=tuple(map(str, range(counts.shape[1]))),
        bin_s=bin_s,
        labels=labels,
        **spans,
    )


def seconds(work: Callable, repeats: int) -> np.ndarray:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return np.array(times)


def spint() -> list[bool]:
    part = as_part(RNG.poisson(0.3, (6000, 96)), RNG.normal(size=(6000, 2)).astype("f4"), 0.02)
    model = train.fit([part], M2, CONTEXT)
    day, rng = train.Day(part, model, "cpu"), model.generators(CONTEXT, "fit")
    network = model.load(rng).train()
    optimiser = Adam(network.parameters(), 1e-5)

    def for_each_sample() -> None:
        x, y = day.crops.draw(rng, M2.windows)
        runs = (day.run_of_trials(rng) for _ in range(M2.windows))
        codes = torch.stack([network.identities(run, day.columns) for run in runs], dim=1)
        outputs = network(x + codes.mT, torch.zeros_like(codes[:, 0]))
        optimiser.minimise((outputs - y[:, :, -1]).square().mean(dim=(1, 2)))

    once = seconds(lambda: optimiser.minimise(train.loss(network, day, rng)), 5).min()
    settings = AdaptSettings(calibration_trials=M2.calibration_trials)
    step = adapt(model, part, settings, CONTEXT).stream(part.channels, 0.02, CONTEXT)
    steps = 1000 * seconds(lambda: step(part.signal[0]), 500)
    print(f"training step: {once:.2f} s; streaming step: {np.median(steps):.1f} ms")
    return [
        judge(
            "identities once a batch, against each sample",
            once / seconds(for_each_sample, 2).min(),
            0.5,
        ),
        judge("streaming step, 99th percentile", np.percentile(steps, 99), 20, " ms"),
        judge(
            "adaptation",
            seconds(lambda: adapt(model, part, settings, CONTEXT), 3).max(),
            1,
            " s",
        ),
    ]


def recording(path: str | None) -> tuple[np.ndarray, np.ndarray, float]:
    if not path:
        velocity = 8 * gaussian_filter1d(RNG.normal(size=(24_000, 2)), 12, axis=0)
        return RNG.poisson(0.4 * np.exp(0.2 * velocity @ RNG.normal(size=(2, 96)))), velocity, 0.02
    with h5py.File(path) as file:
        position = file["processing/behavior/Position/cursor_pos/data"][()]
        counts = file["processing/ecephys/spike_counts/data"][()]
    return counts, np.gradient(position, 0.05, axis=0), 0.05


def filters(path: str | None) -> list[bool]:
    counts, velocity, bin_s = recording(path)
    (x, test_x), (y, test_y) = (np.split(each, [len(each) * 4 // 5]) for each in (counts, velocity))
    tau_ms, found = 12_000 * bin_s, {}  # FALCON's is twelve bins.

    def theirs() -> None:
        smoothed = [filtering.apply_exponential_filter(each.astype(float)) for each in (x, test_x)]
        spread = np.where((sd := smoothed[0].std(axis=0)) > 1e-9, sd, 1)
        rows, test_rows = (
            decoding_utils.generate_lagged_matrix(
                (each - smoothed[0].mean(axis=0)) / spread, TAPS - 1
            )
            for each in smoothed
        )
        _, ridge = decoding_utils.fit_and_eval_decoder(
            rows, y[TAPS - 1 :], test_rows, test_y[TAPS - 1 :]
        )
        found["theirs"] = ridge.predict(test_rows)

    def ours(name: str, settings: WienerSettings) -> None:
        model = wiener.fit([as_part(x, y, bin_s)], settings, CONTEXT)
        found[name] = model.predict(as_part(test_x, None, bin_s), CONTEXT)[0, TAPS - 1 :]

    same = WienerSettings(
        smoothing=Exponential(tau_ms=tau_ms, length_ms=tau_ms), taps=TAPS, folds=5, robust=False
    )
    mine, demo = seconds(lambda: ours("ours", same), 2).min(), seconds(theirs, 1).min()
    ours("with our scaling", replace(same, robust=True))
    r2 = {
        name: r2_score(test_y[TAPS - 1 :], each, multioutput="variance_weighted")
        for name, each in found.items()
    }
    print(
        f"wiener: {mine:.2f} s against {demo:.1f} s; R²", *(f"{k} {v:.4f};" for k, v in r2.items())
    )
    return [
        judge("ratio", mine / demo, 0.2),
        judge("R² apart by", abs(r2["ours"] - r2["theirs"]), 0.01),
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    sys.exit(not all(spint() + filters(sys.argv[1] if sys.argv[1:] else None)))
