"""The DACTM paper's time-aware feed-forward baseline, which it names but does not describe."""

from dataclasses import replace

from driftline.methods.interface import Stage, trial_classifier
from driftline.settings.training import TrialNetwork

METHOD = replace(
    trial_classifier(
        "DACTM's convolutions, a mean over time, and two layers",
        Stage("driftline.methods.taff.model:TaffModel.fit", TrialNetwork, trains=True, seconds=5),
        "driftline.methods.taff.model:TaffModel",
    ),
    from_description=True,
)
