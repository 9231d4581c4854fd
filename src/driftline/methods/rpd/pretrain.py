"""Source-day pre-training. Tensors have the shape (member, sample, width)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.rpd import RpdSettings
from driftline.part import Part
from driftline.training import frontend, resuming
from driftline.training.context import Context
from driftline.training.losses import feature_label_consistency, mean_squared_error
from driftline.training.mlp import Mlp
from driftline.training.optimiser import TeacherStudent
from driftline.training.stack import Case, Stack, Stackable
from driftline.training.streams import ChannelMasks, Streams


def _prepare(source: Sequence[Part], settings: RpdSettings, context: Context) -> Case[RpdSettings]:
    model = frontend.fit_frontend(source, settings.smoothing)
    x, y = frontend.samples(model, source)
    return Case.passing_over(len(x), settings.batch, model, settings, {"x": x, "y": y})


def _train(stack: Stack[RpdSettings]) -> list[Bundle]:
    settings, streams, (x, y) = stack.settings, stack.streams, stack.samples.values()
    network = Mlp.initial([x.width, *settings.hidden, y.width], settings.dropout, streams)
    pair = TeacherStudent(network, settings, settings.warm_up, stack.pace)
    mask = ChannelMasks(streams, x.width, settings.masked_share)
    for _ in resuming.epochs(settings.epochs, stack.context, streams, pair.state):
        rows = streams.batches(x.sizes, stack.batch)
        for step in stack.pace.epoch():
            clean, labels = x[rows[step]], y[rows[step]]
            pair.step(pretraining_loss(pair, clean, mask(clean), labels, settings.alpha, streams))
    return stack.models(pair.teacher)


fit = Stackable(_prepare, _train, "fit")


def pretraining_loss(
    pair: TeacherStudent,
    clean: Tensor,
    masked: Tensor,
    labels: Tensor,
    alpha: float,
    noise: Streams | None,
) -> Tensor:
    """Eq. 7."""
    features = pair.student.features(torch.cat([clean, masked], dim=1), noise)
    from_clean, from_masked = pair.student.head(features).chunk(2, dim=1)
    return (
        alpha * source_loss(features[:, : clean.shape[1]], from_clean, labels)
        + mean_squared_error(from_masked, labels)  # Eq. 3
        + mean_squared_error(from_masked, pair.teacher(clean))  # Eq. 6
    )


def source_loss(features: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
    """Eq. 2 plus Eq. 4, on clean source samples."""
    return mean_squared_error(outputs, labels) + feature_label_consistency(features, labels)
