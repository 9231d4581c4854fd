"""The multi-task network with each population's units, applied to a part's trials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Context, Part
from driftline.methods.multitask import NetworkSettings
from driftline.methods.multitask.network import MultiTask
from driftline.nn import Generators, NetworkModel
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.preprocessing.channels import UNMATCHED
from driftline.training import PaddedTrials
from driftline.training.trials import time_mean

Head = Callable[[MultiTask, Tensor, Tensor], Tensor]  # of the features and the mask


@dataclass(frozen=True, kw_only=True)
class MultiTaskModel(NetworkModel[MultiTask]):
    populations: tuple[Preprocessor, ...]  # one for each group of days that share their channels
    labels: LabelScaler
    settings: NetworkSettings
    source_days: int
    longest: int  # bins that are read at once

    @property
    def units(self) -> int:
        return max(each.width for each in self.populations)

    def build(self, rng: Generators) -> MultiTask:
        filters = 1 if self.settings.shared_filter else len(self.populations)
        return MultiTask(
            filters, self.units, self.labels.widths, self.source_days, self.settings, rng
        )

    def population_of(self, part: Part) -> tuple[Preprocessor, int]:
        """The one that shares most channels with it, and the index of its spatial filter."""
        shared = [len({*part.channels} & {*each.channels}) for each in self.populations]
        if not any(shared):
            raise DeclinedError(UNMATCHED)
        index = int(np.argmax(shared))
        return self.populations[index], 0 if self.settings.shared_filter else index

    def predict(self, part: Part, context: Context) -> Array:
        task = self.labels.names.index(context.target)
        trials, outputs = self.read(part, context, lambda network, x, _: network.heads[task](x))
        return self.labels.scalers[task].inverse_transform(trials.in_time(outputs))

    def classify(self, part: Part, context: Context) -> Array:
        def probabilities(network: MultiTask, features: Tensor, mask: Tensor) -> Tensor:
            head = network.heads[self.labels.names.index(context.target)]
            return head(time_mean(features, mask)).softmax(dim=2)

        trials, outputs = self.read(part, context, probabilities)
        return trials.by_window(outputs)

    def read(self, part: Part, context: Context, head: Head) -> tuple[PaddedTrials, Array]:
        """The part's trials, and what `head` makes of their features."""
        network, trials = self.network(context), PaddedTrials.of(part, self.longest)
        (inputs, index), outputs = self.population_of(part), []
        for x, mask in trials.batches(inputs(part), context, width=self.units):
            features = network(x, mask, torch.full(x.shape[:2], index, device=context.device))
            outputs.append(head(network, features, mask).cpu().numpy())
        return trials, np.concatenate(outputs, axis=1)
