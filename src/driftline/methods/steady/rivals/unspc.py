"""UnSPC on `steady`'s network: a crop's bins are the samples, and the LSTM's state their features.

The network has no dropout layer, so the drift that it was trained with is Eq. 9's noise.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.steady import crops
from driftline.methods.steady.model import SteadyModel
from driftline.methods.steady.rivals import Refining
from driftline.methods.unspc.cycling import Batch, Domains, refine
from driftline.methods.unspc.selection import Reliable, reliable_count
from driftline.nn.lengths import Lengths, RaggedEpoch
from driftline.training.crops import labelled_crops
from driftline.training.losses import feature_label_consistency


class CropDomains(Domains):
    """Each cycle draws an epoch of crops. A bin outside R has no weight."""

    def __init__(self, model: SteadyModel, day: Part, settings: Refining, context: Context) -> None:
        *old, new = ([crops.own_inputs(model, each)] for each in (*context.source, day))
        self._source = labelled_crops(context.source, old, model.labels, model.crop, context.device)
        self._target = crops.unlabelled_crops(model, [day], new, context.device)
        self._steps = max(self._target.count // (settings.batch * model.crop), 1)
        self._settings, bins = settings, self._steps * settings.batch * model.crop
        self.rng, self.epoch = model.generators(context, "adapt"), RaggedEpoch()
        counts = [bins, *(reliable_count(bins, t, settings) for t in range(settings.cycles))]
        self.lengths, *self.counts = (
            Lengths([n] * self.rng.members, context.device) for n in counts
        )

    def to_label(self) -> list[Tensor]:
        self._x, _ = self._target.draw(self.rng, self._steps * self._settings.batch)
        return [self._x]

    def batches(self, labels: Tensor, reliable: Reliable) -> Iterator[Batch]:
        weights = torch.zeros_like(labels[..., 0]).scatter(1, reliable.indices, reliable.weights)
        by_crop = self._x, *(each.unflatten(1, self._x.shape[1:3]) for each in (labels, weights))
        for x, y, w in zip(*(each.chunk(self._steps, dim=1) for each in by_crop), strict=True):
            source, *known = self._source.draw(self.rng, self._settings.batch)
            in_all = w.sum(dim=(1, 2), keepdim=True).clamp_min(1)
            yield Batch(source, known, [x], y, w * (w[0].numel() / in_all))

    def mask(self, x: Tensor) -> Tensor:
        return x * (self.rng.uniform(x.shape[1], 1, x.shape[3]) >= self._settings.masked_share)

    def source_loss(self, features: Tensor, outputs: Tensor, labels: Sequence[Tensor]) -> Tensor:
        error = outputs.shape[3] * crops.mean_error(outputs, labels)  # UnSPC sums over outputs.
        if not (weight := self._settings.consistency):
            return error
        truth = self.compared(torch.cat([*labels[::2]], dim=3))
        return error + weight * feature_label_consistency(self.compared(features), truth)

    def compared(self, features: Tensor) -> Tensor:
        return crops.after_warm_up(features)[:, :, :: max(features.shape[2] // 8, 1)].flatten(1, 2)


def adapt(model: SteadyModel, day: Part, settings: Refining, context: Context) -> SteadyModel:
    domains = CropDomains(model, day, settings, context)
    teacher = refine(model.load(domains.rng), domains, settings, context)
    return model.rescaled(day).with_weights(teacher)
