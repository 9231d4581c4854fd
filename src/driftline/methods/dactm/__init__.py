"""DACTM, the drift-adaptive continuous thought machine (Jiang, Han and Zhang), Eq. 1 to 16.

Its drift statistics are those of each trial's own window, so it is zero-shot.
"""

from dataclasses import dataclass

from driftline.methods.ctm import CtmSettings
from driftline.methods.interface import trial_classifier


@dataclass(frozen=True, kw_only=True)
class DactmSettings(CtmSettings):
    steadied: bool = False
    drift_fusion: bool = True  # Eq. 4 to 8
    drift_context: bool = True  # Eq. 9 to 12
    dual_path: bool = True  # Eq. 15 and 16


SUMMARY = (
    "A continuous thought machine on convolved bins, which is told each trial's own statistics"
)
METHOD = trial_classifier(SUMMARY, f"{__name__}.model:DactmModel", DactmSettings, seconds=22)
