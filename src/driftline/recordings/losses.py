"""What a user must be told of a recording, and not only find in a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from driftline.recordings.coverage import DROPPED

MUCH = 0.2  # of the bins, labels or trials
UNUSED = "bins unused, in a file without the trials that the others have"


def losses(info: Mapping[str, Any]) -> Iterator[str]:
    """From an overview's."""
    bin_s, observed = info["bin_s"], info["observed_bins"]
    if count := info["faults"].get(DROPPED):
        yield f"{DROPPED}: {count}"
    if observed < (1 - MUCH) * info["bins"]:
        yield f"only {observed * bin_s:,.0f} s of its {info['bins'] * bin_s:,.0f} s were observed"
    if (unused := info["faults"].get(UNUSED, 0)) > MUCH * info["bins"]:
        yield f"{unused * bin_s:,.0f} s are unused, in a file without the trials that others have"
    for name, found in info["behaviour"].items():
        if (labelled := found["labelled_bins"]) < (1 - MUCH) * observed:
            yield f"'{name}' is known in only {labelled / observed:.0%} of the observed bins"
