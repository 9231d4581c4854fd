"""The continuous thought machine (Darlow et al., NeurIPS 2025), with a token for each bin."""

from dataclasses import dataclass, field

from driftline.methods.interface import trial_classifier
from driftline.settings.limits import WIDTH
from driftline.settings.training import TrialNetwork


@dataclass(frozen=True, kw_only=True)
class CtmSettings(TrialNetwork):
    neurons: int = field(default=64, metadata={**WIDTH, "rehearsal": 8})  # d_model
    ticks: int = field(default=6, metadata={"ge": 1, "le": 1000, "rehearsal": 2})
    memory: int = field(default=10, metadata={"ge": 1, "le": 1000})  # ticks that a neuron recalls
    pairs: int = field(default=64, metadata={"ge": 1, "le": 100_000})  # in each synchronisation


SUMMARY = "A continuous thought machine that attends to a trial's bins"
METHOD = trial_classifier(SUMMARY, f"{__name__}.model:CtmModel", CtmSettings, seconds=14)
