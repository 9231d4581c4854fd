"""Source-day pre-training: Eq. 1 to 7. Tensors have the shape (seed, sample, width)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.rpd import RpdSettings
from driftline.methods.static.model import MlpModel
from driftline.nn import Generators, take
from driftline.training import Adam, Case, Stack, Stackable, resumable
from driftline.training.losses import feature_label_consistency, mean_squared_error
from driftline.training.mean_teacher import MeanTeacher

MASKS_DRAWN = 2048


class ChannelMask:
    """Zeroes a fixed number of random channels in each sample.

    Choosing the channels costs more than a layer of the network, so masks are drawn once and
    each sample picks one of them.
    """

    def __init__(self, channels: int, share: float, rng: Generators) -> None:
        self._rng, seeds = rng, len(rng.seeds)
        order = rng.uniform(MASKS_DRAWN, channels)[:seeds].argsort(dim=2, stable=True)
        self._masks = (order >= round(share * channels)).float().flatten(0, 1)
        first_rows = MASKS_DRAWN * torch.arange(seeds, device=rng.device)
        self._first_rows = rng.for_members(first_rows[:, None])

    def __call__(self, x: Tensor) -> Tensor:
        picks = self._rng.integers(MASKS_DRAWN, x.shape[1])
        return take(self._masks, picks + self._first_rows).mul_(x)


def _prepare(
    source: Sequence[Part], settings: RpdSettings, context: Context
) -> Case[MlpModel, RpdSettings]:
    model = MlpModel.untrained(source, settings)
    x, y = model.samples(source)
    return Case(model, settings, {"x": x, "y": y}, min(settings.batch, len(x)), len(x))


def _train(stack: Stack[MlpModel, RpdSettings]) -> list[MlpModel]:
    settings, rng, (x, y) = stack.settings, stack.rng, stack.samples.values()
    pair = MeanTeacher(stack.model.build(rng), settings.warm_up, stack.epoch)
    optimiser = Adam(
        pair.student.parameters(), settings.learning_rate, settings.weight_decay, epoch=stack.epoch
    )
    mask = ChannelMask(x.width, settings.masked_share, rng)
    for _ in resumable(settings.epochs, stack.context, pair, optimiser, rng):
        rows = rng.batches(x.lengths, stack.batch)
        for step in stack.epoch:
            clean, labels = x[rows[step]], y[rows[step]]
            optimiser.minimise(pretraining_loss(pair, clean, mask(clean), labels, settings.alpha))
            pair.update()
    return stack.unstack(pair.teacher)


fit = Stackable(_prepare, _train, "fit")


def pretraining_loss(
    pair: MeanTeacher, clean: Tensor, masked: Tensor, labels: Tensor, alpha: float
) -> Tensor:
    """Eq. 7."""
    features = pair.student.features(torch.cat([clean, masked], dim=1))
    from_clean, from_masked = pair.student.head(features).chunk(2, dim=1)
    return (
        alpha * source_loss(features[:, : clean.shape[1]], from_clean, labels)
        + mean_squared_error(from_masked, labels)  # Eq. 3
        + mean_squared_error(from_masked, pair.teacher(clean))  # Eq. 6
    )


def source_loss(features: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
    """Eq. 2 plus Eq. 4, on clean source samples."""
    return mean_squared_error(outputs, labels) + feature_label_consistency(features, labels)
