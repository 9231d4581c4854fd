"""What each access class grants of a new day's calibration part.

A task can read only its inputs, and this table alone decides what those are.
"""

from typing import Literal, NamedTuple


class Grant(NamedTuple):
    signal: Literal["rest", "all"] | None  # All of it comes with its trial windows.
    labels: Literal["shots", "all"] | None


ACCESS = {
    "zero-shot": Grant(signal=None, labels=None),
    "rest": Grant(signal="rest", labels=None),
    "unlabelled": Grant(signal="all", labels=None),
    "few-shot": Grant(signal="all", labels="shots"),
    "oracle": Grant(signal="all", labels="all"),
}
