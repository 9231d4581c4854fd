"""What a model reads besides its scaled inputs."""

from dataclasses import replace

import pytest
from support.methods import trained

from driftline.conformance.problem import SOURCE
from driftline.errors import DeclinedError


def test_a_poisson_model_declines_a_signal_that_is_no_count():
    day = replace(SOURCE, signal=SOURCE.signal - 20.0)
    with pytest.raises(DeclinedError, match="below zero"):
        trained("lfads", "zero-shot").inputs.with_counts(day)
