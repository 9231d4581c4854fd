"""The base of the models whose network reads a whole trial, and gives its class.

Each trial is read alone, so its result does not depend on the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.interface import Array, Context, Part
from driftline.nn import Generators
from driftline.nn.weights import Network, NetworkModel
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor, Scaler, require_classes
from driftline.settings.training import TrialNetwork
from driftline.training import Adam, PaddedTrials, resumable, warm_up_cosine
from driftline.training.augmentation import augmented
from driftline.training.losses import cross_entropy


@dataclass(frozen=True, kw_only=True)
class TrialClassifier(NetworkModel[Network]):
    """Its network takes (seed, trial, bin, channel) and a mask (…, 1) to (seed, trial, class)."""

    inputs: Preprocessor
    classes: int
    longest: int  # bins that are read at once
    settings: TrialNetwork

    @classmethod
    def fit(cls, source: Sequence[Part], settings: TrialNetwork, context: Context) -> Self:
        """Inputs are scaled but not centred, so that `across_channels` undoes a change of gain."""
        require_classes(source)
        scaler = Scaler(centred=False, per_channel=settings.steadied)
        model = cls(
            inputs=Preprocessor(square_root=settings.steadied, scaler=scaler).fit(source),
            classes=LabelScaler.fit(source).width,
            longest=bins_in(settings.longest_ms, source[0].bin_s),
            settings=settings,
        )
        rng = model.generators(context, "fit")
        return model.train(model.build(rng), source, context, rng)

    def train(
        self, network: nn.Module, source: Sequence[Part], context: Context, rng: Generators
    ) -> Self:
        settings = self.settings
        trials = [torch.tensor(each, device=context.device) for each in self._labelled(source)]
        optimiser = Adam(network.parameters(), settings.peak_rate, settings.decay, decoupled=True)
        state = network.train(), optimiser, rng
        for _ in resumable(settings.steps, context, *state, schedule=warm_up_cosine):
            x, mask, one_hot = rng.sample(trials, settings.trials)
            outputs = network(augmented(x, settings, rng), mask)
            optimiser.minimise(self.loss(outputs, one_hot).mean(dim=1))
        return self.with_weights(network)

    @staticmethod
    def loss(outputs: Tensor, one_hot: Tensor) -> Tensor:
        """(seed, trial)."""
        return cross_entropy(outputs, one_hot)

    @staticmethod
    def logits(outputs: Tensor) -> Tensor:
        """For a network that gives several answers to a trial, the one that counts."""
        return outputs

    def classify(self, part: Part, context: Context) -> Array:
        network, trials = self.network(context), PaddedTrials.of(part, self.longest)
        batches = trials.batches(self.inputs(part), context)
        found = [self.logits(network(*each)).softmax(dim=2) for each in batches]
        return trials.by_window(torch.cat(found, dim=1).cpu().numpy())

    def _labelled(self, source: Sequence[Part]) -> list[Array]:
        by_day, arrays = [PaddedTrials.of(day, self.longest) for day in source], []
        length = max(each.bins.shape[1] for each in by_day)
        for trials, day, classes in zip(by_day, source, require_classes(source), strict=True):
            known = trials[classes[trials.windows] >= 0]
            x, mask = (known.rows(each, length) for each in (self.inputs(day), day.valid[:, None]))
            arrays.append([x, mask, np.eye(self.classes, dtype="f4")[classes[known.windows]]])
        return [np.concatenate(each) for each in zip(*arrays, strict=True)]


def across_channels(x: Tensor, mask: Tensor) -> Tensor:
    """Each bin's z-scores over its channels, which take out what the whole array shares."""
    return functional.layer_norm(x, x.shape[3:]) * mask
