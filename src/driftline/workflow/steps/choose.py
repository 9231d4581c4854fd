"""The candidate with the best mean score on the validation data is chosen."""

from pathlib import Path

import numpy as np

from driftline.bundle import Bundle
from driftline.scoring.metrics import main_score


def choose(out: Path, *, candidates: list[list[dict[str, Path]]]) -> None:
    """One that declined or diverged has no score. A tie goes to the first, which is the default."""
    scores = np.array([np.mean([_score(**case) for case in cases]) for cases in candidates])
    chosen = int(np.where(np.isfinite(scores), scores, -np.inf).argmax())
    Bundle({"scores": scores}, {"chosen": chosen}).save(out)


def _score(predictions: Path, labels: Path) -> float:
    decoded = Bundle.load(predictions)
    if "declined" in decoded.info:
        return np.nan
    return float(main_score(Bundle.load(labels), decoded).mean())
