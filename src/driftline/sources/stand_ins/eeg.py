"""Simulated motor imagery: noise, and a 10 Hz rhythm that each class damps in its own channels."""

from collections.abc import Sequence
from datetime import date, time
from pathlib import Path

import edfio
import numpy as np
from scipy.io import savemat

from driftline.bundle import Array
from driftline.sources.stand_ins import seed_of

PHYSIONET_MONTAGE = """Fc5 Fc3 Fc1 Fcz Fc2 Fc4 Fc6 C5 C3 C1 Cz C2 C4 C6 Cp5 Cp3 Cp1 Cpz Cp2 Cp4 Cp6
    Fp1 Fpz Fp2 Af7 Af3 Afz Af4 Af8 F7 F5 F3 F1 Fz F2 F4 F6 F8 Ft7 Ft8 T7 T8 T9 T10 Tp7 Tp8 P7 P5 P3
    P1 Pz P2 P4 P6 P8 Po7 Po3 Poz Po4 Po8 O1 Oz O2 Iz"""
TRIALS = 8  # in a run
TRIAL_S = 8


def write_physionet(out: Path, *, pattern: str, part: int) -> None:
    write_edf(out, day=seed_of(pattern), annotations=["T1", "T2"])


def write_edf(
    out: Path,
    *,
    day: int,
    annotations: Sequence[str],
    rest: str = "T0",
    channels: int = 64,
    trials: int = TRIALS,
) -> None:
    """Rest and task take turns. Names are padded with dots, as PhysioNet's are."""
    rng, rate, names = np.random.default_rng(day), 160, PHYSIONET_MONTAGE.split()[:channels]
    classes = rng.permutation(np.arange(trials) % len(annotations))
    microvolts = _imagery(classes, len(annotations), len(names), rate, rng)
    marks = [
        edfio.EdfAnnotation(TRIAL_S * (trial + half / 2), TRIAL_S / 2, text)
        for trial, each in enumerate(classes)
        for half, text in enumerate([rest, annotations[each]])
    ]
    signals = [
        edfio.EdfSignal(channel, rate, label=name.ljust(4, "."), physical_dimension="uV")
        for name, channel in zip(names, microvolts.T, strict=True)
    ]
    recording = edfio.Recording(startdate=date(2009, 8, 12))
    edfio.Edf(signals, recording=recording, starttime=time(16, 15), annotations=marks).write(out)


def write_bnci(out: Path, *, pattern: str, part: int) -> None:
    rng, rate, is_2a = np.random.default_rng(seed_of(pattern)), 250, pattern.startswith("001")
    names = ["left hand", "right hand", "feet", "tongue"][: 4 if is_2a else 2]
    runs = np.empty((1, 3 if is_2a else 2), dtype=object)
    for index in range(runs.size):
        classes = rng.permutation(np.arange(TRIALS) % len(names))
        count = 0 if is_2a and index == 0 else TRIALS  # 2a opens with a run of rest.
        runs[0, index] = {
            "X": _imagery(classes, len(names), 25 if is_2a else 6, rate, rng),  # EEG, then 3 EOG
            "trial": (np.arange(count, dtype=np.int32) * TRIAL_S * rate + 1)[:, None],
            "y": (classes[:count] + 1).astype(np.uint8)[:, None],
            "fs": rate,
            "classes": np.array([names], dtype=object),
            "artifacts": np.zeros((count, 1), dtype=np.uint8),
            "gender": "female",
            "age": 22,
        }
    savemat(out, {"data": runs}, appendmat=False)


def _imagery(
    classes: Array, kinds: int, channels: int, rate: int, rng: np.random.Generator
) -> Array:
    """Microvolts, as (sample, channel). The task fills the second half of each trial."""
    times = np.arange(len(classes) * TRIAL_S * rate) / rate
    task = np.where(times % TRIAL_S >= TRIAL_S / 2, classes.repeat(TRIAL_S * rate), -1)
    strength = np.where(task[:, None] == np.arange(channels) % kinds, 4.0, 10.0)
    rhythm = np.sin(2 * np.pi * (10 * times[:, None] + rng.random(channels)))
    return strength * rhythm + rng.normal(0, 10, strength.shape)
