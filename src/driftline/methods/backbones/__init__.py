"""The EEG networks of ResTL's comparison. Each is a method, and can carry BCM or ResTL."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings.training import WaveformTraining


class Entry(NamedTuple):
    network: str  # its module and class, within this package
    summary: str
    seconds: float  # as in `Stage`


BACKBONES = {
    "eegnet": Entry("eegnet:EEGNet", "Compact depthwise convolutions over EEG", 3),
    "deepconvnet": Entry("deepconvnet:DeepConvNet", "Four convolutional blocks over EEG", 10),
    "conformer": Entry("conformer:Conformer", "A convolution and a transformer over EEG", 20),
    "hscnn": Entry("hscnn:HsCnn", "Kernels of three lengths in three bands of EEG", 20),
    "cram": Entry("cram:Cram", "A convolution, then LSTMs and attention over slices of EEG", 10),
    "gcram": Entry("gcram:Gcram", "CRAM behind a graph of the electrodes' distances", 20),
    "jeon": Entry("jeon:Jeon", "EEGNet, its features split by mutual information", 10),
    "min2net": Entry("min2net:Min2Net", "An autoencoder of EEG with a triplet loss", 20),
}


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(WaveformTraining):
    backbone: str = "eegnet"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backbone not in BACKBONES:
            raise ValueError(f"`backbone` must be one of {', '.join(BACKBONES)}")

    @property
    def definition(self) -> str:
        """The class that is loaded by name. Its code joins the keys of the results."""
        return f"{__name__}.{BACKBONES[self.backbone].network}"


def over(backbone: str, method: Method) -> Method:
    """A method that is written for any backbone, with this one as its default."""
    entry = BACKBONES[backbone]
    return replace(
        method,
        summary=method.summary or entry.summary,
        fit=replace(method.fit, seconds=method.fit.seconds * entry.seconds),
        defaults={"backbone": backbone},
        search={"learning_rate": (3e-4, 1e-3, 3e-3, 1e-2), "batch": (32, 128)},
        extra="eeg",
    )


PLAIN = Method(
    summary="",
    fixed=("backbone",),
    fit=Stage(f"{__name__}.train:fit", NetworkSettings, trains=True, seconds=1),
    adapt={"zero-shot": OnNewDay.KEEP, "oracle": OnNewDay.REFIT},
    classifier=f"{__name__}.model:EegModel",
)
EEGNET, DEEPCONVNET, CONFORMER, CRAM, GCRAM, JEON, MIN2NET = (
    over(name, PLAIN)
    for name in ("eegnet", "deepconvnet", "conformer", "cram", "gcram", "jeon", "min2net")
)
HSCNN = replace(over("hscnn", PLAIN), from_description=True)
