"""Weights for several runs' predictions, by grid search, and their weighted mean."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.scoring.metrics import main_score

STEPS = 20  # so weights are multiples of 0.05
TIE = 1e-9


def weigh(out: Path, *, members: list[list[dict[str, Path]]]) -> None:
    """For each seed, the (seed, member) weights with the best mean score on these days."""
    days = [
        (Bundle.load(cases[0]["labels"]), [Bundle.load(case["predictions"]) for case in cases])
        for cases in zip(*members, strict=True)
    ]
    if placeholder := _placeholder([each for _, decoded in days for each in decoded]):
        placeholder.save(out)
        return
    points = grid(len(members))
    scores = np.array([np.mean([_score(w, *day) for day in days], axis=0) for w in points])
    scores = np.nan_to_num(scores, nan=-np.inf)
    Bundle({"weights": points[(scores >= scores.max(axis=0) - TIE).argmax(axis=0)]}).save(out)


def mean(out: Path, *, weights: Path, members: list[Path]) -> None:
    chosen, decoded = Bundle.load(weights), [Bundle.load(path) for path in members]
    (_placeholder([*decoded, chosen]) or _weighted(chosen.arrays["weights"], decoded)).save(out)


def grid(count: int) -> Array:
    """Weights that sum to one. The most even are first, as accuracy often ties."""
    points = [p for p in product(range(STEPS + 1), repeat=count) if sum(p) == STEPS]
    return np.array(sorted(points, key=lambda point: sum(each**2 for each in point))) / STEPS


def _score(weights: Array, labels: Bundle, decoded: Sequence[Bundle]) -> Array:
    return main_score(labels, _weighted(weights[None], decoded))


def _weighted(weights: Array, decoded: Sequence[Bundle]) -> Bundle:
    """A member that diverged leaves that seed with no result, whatever its weight."""
    terms = zip(weights.T[..., None, None], decoded, strict=True)
    total = np.sum([weight * each.arrays["predictions"] for weight, each in terms], axis=0)
    return Bundle({"predictions": total.astype(np.float32)}, decoded[0].info)


def _placeholder(inputs: Sequence[Bundle]) -> Bundle | None:
    if lacking := next((each for each in inputs if "declined" in each.info), None):
        return lacking
    if len({tuple(each.info["classes"]) for each in inputs if "classes" in each.info}) > 1:
        return Bundle(info={"declined": "its members were trained on different classes"})
    return None
