"""Features become two t-SNE coordinates. They are stored, so that redrawing stays quick."""

from pathlib import Path

import numpy as np
from sklearn.manifold import TSNE

from driftline.bundle import Bundle

PERPLEXITY = 30.0
OF_ROWS = {"bins", "days", "trials"}


def embed(out: Path, *, features: Path, every: int, of: str) -> None:
    """The result has no `points` where a method declined, diverged or gave constant features."""
    stored = Bundle.load(features)
    values = stored.arrays.get(of, np.zeros((1, 1)))
    values = values[::every]
    if min(values.shape) < 2 or not np.isfinite(values).all() or not np.ptp(values, axis=0).any():
        Bundle().save(out)
        return
    tsne = TSNE(perplexity=min(PERPLEXITY, (len(values) - 1) / 3), max_iter=500, random_state=0)
    of_rows = {key: stored.arrays[key][::every] for key in stored.arrays.keys() & OF_ROWS}
    Bundle({"points": tsne.fit_transform(values), **of_rows}).save(out)
