"""What NoMAD starts from, and what it may change."""

from dataclasses import replace

import numpy as np
from support.methods import apply, resolved

from driftline.conformance.problem import granted
from driftline.models.storage import to_bundle


def test_nomad_starts_as_rescaling_and_leaves_the_recurrent_parts_and_the_filter():
    run, source, adapt, context = resolved("nomad", "unlabelled")
    day = granted("unlabelled")
    still = adapt(source, day, replace(run.adapt_settings, adapt_rate=1e-12), context)
    np.testing.assert_allclose(apply(still.predict), apply(source.rescaled(day).predict), atol=1e-3)

    adapted = adapt(source, day, run.adapt_settings, context)
    before, after = to_bundle(source).arrays, to_bundle(adapted).arrays
    changed = {k.split(".")[0] for k, v in before.items() if not np.array_equal(v, after[k])}
    assert changed == {
        "inputs/scaler/centre",
        "inputs/scaler/scale",
        "weights/read_in",
        "weights/factors",
        "weights/log_rates",
    }
