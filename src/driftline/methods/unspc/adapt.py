"""UnSPC on its paper's network, whose samples are single bins."""

from collections.abc import Iterator

from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.rpd.train import ChannelMask
from driftline.methods.static.finetuning import both_days
from driftline.methods.static.model import MlpModel
from driftline.methods.unspc import RefineSettings
from driftline.methods.unspc.cycling import Batch, Domains, refine
from driftline.methods.unspc.selection import Reliable, reliable_count
from driftline.nn import take
from driftline.training import Case, Stack, Stackable

# A processor is fastest with every pass in its cache, and a GPU with few kernels.
SAMPLES_AT_ONCE, SAMPLES_AT_ONCE_ON_A_GPU = 512, 4096


class BinDomains(Domains):
    def __init__(self, stack: Stack[MlpModel, RefineSettings]) -> None:
        self._source, self._labels, self._target = stack.samples.values()
        self.rng, self.epoch, self.lengths = stack.rng, stack.epoch, self._target.lengths
        self._batch = stack.batch
        self._mask = ChannelMask(self._target.width, stack.settings.masked_share, stack.rng)
        self.counts = [
            stack.lengths(
                [reliable_count(case.count, cycle, case.settings) for case in stack.cases]
            )
            for cycle in range(stack.settings.cycles)
        ]

    def to_label(self) -> Iterator[Tensor]:
        on_cpu = self.rng.device == "cpu"
        return self._target.chunks(SAMPLES_AT_ONCE if on_cpu else SAMPLES_AT_ONCE_ON_A_GPU)

    def batches(self, labels: Tensor, reliable: Reliable) -> Iterator[Batch]:
        for _ in self.epoch:
            lengths = self._source.lengths, reliable.length, self.lengths
            s, r, t = (self.rng.integers(each, self._batch) for each in lengths)
            yield Batch(
                self._source[s],
                [self._labels[s]],
                [self._target[reliable.indices.gather(1, r)], self._target[t]],
                take(reliable.labels, r),
                reliable.weights.gather(1, r),
            )

    def mask(self, x: Tensor) -> Tensor:
        return self._mask(x)


def _prepare(
    model: MlpModel, day: Part, settings: RefineSettings, context: Context
) -> Case[MlpModel, RefineSettings]:
    rescaled, samples = both_days(model, day, context)
    return Case(rescaled, settings, samples, settings.batch, len(samples["target"]))


def _train(stack: Stack[MlpModel, RefineSettings]) -> list[MlpModel]:
    student = stack.model.load(stack.rng).train()
    return stack.unstack(refine(student, BinDomains(stack), stack.settings, stack.context))


adapt = Stackable(_prepare, _train, "adapt")
