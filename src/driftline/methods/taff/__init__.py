"""The DACTM paper's time-aware feed-forward baseline, which it names but does not describe."""

from dataclasses import replace

from driftline.methods.interface import trial_classifier
from driftline.settings.training import TrialNetwork

SUMMARY = "DACTM's convolutions, a mean over time, and two layers"
METHOD = replace(
    trial_classifier(SUMMARY, f"{__name__}.model:TaffModel", TrialNetwork, seconds=5),
    from_description=True,
)
