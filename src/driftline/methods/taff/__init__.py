"""The DACTM paper's time-aware feed-forward baseline, which it names but does not describe."""

from dataclasses import replace

from driftline.methods.interface import Stage, trial_classifier
from driftline.training.settings import TrialNetwork

METHOD = replace(
    trial_classifier(
        "DACTM's convolutions, a mean over time, and two layers",
        Stage("driftline.methods.taff.network:STAGES.fit", TrialNetwork, trains=True, seconds=5),
        "driftline.methods.taff.network:STAGES.classify",
    ),
    from_description=True,
)
