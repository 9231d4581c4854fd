"""Days and variants trained as one stacked network.

A case is one day under one variant. It has a member for each seed, and a stack's members are in
the order of its cases. Small networks leave a GPU waiting for its next kernel, so a step for many
members takes little longer than a step for one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from driftline.bundle import Array
from driftline.context import Context
from driftline.nn import Generators, NetworkModel, take
from driftline.nn.lengths import Lengths, RaggedEpoch
from driftline.settings import Settings

S = TypeVar("S", bound=Settings, covariant=True)
M = TypeVar("M", bound=NetworkModel[nn.Module], covariant=True)


@dataclass(frozen=True)
class Case(Generic[M, S]):
    model: M  # without weights, or with those that training starts from
    settings: S
    samples: dict[str, Array]  # each (sample, width)
    batch: int
    count: int  # of the samples that an epoch passes over, in whole batches

    @property
    def steps(self) -> int:
        return max(self.count // self.batch, 1)

    @property
    def shape(self) -> str:
        """Equal for cases that can share a stack."""
        with (rng := Generators([0], "cpu", "")).paused():
            network = self.model.build(rng)
        tensors = [*network.state_dict().values()]
        widths = [each.shape[1:] for each in (*self.samples.values(), *tensors)]
        # A member that sits out a step still runs forward, which may update a buffer.
        return repr([self.batch, widths, network, self.steps if [*network.buffers()] else None])


class Samples:
    """Each case's samples on the device, padded with zeros to the longest."""

    def __init__(self, by_case: Sequence[Array], context: Context) -> None:
        self._seeds = len(context.seeds)
        self.lengths = Lengths([len(a) for a in by_case for _ in context.seeds], context.device)
        tensors = [torch.tensor(each, device=context.device) for each in by_case]
        self._values = pad_sequence(tensors, batch_first=True) if by_case[1:] else tensors[0][None]
        self.width = self._values.shape[2]
        members = torch.arange(len(by_case) * self._seeds, device=context.device)
        self._first_rows = members // self._seeds * self.lengths.most

    def __getitem__(self, rows: Tensor) -> Tensor:
        """Rows `rows[m]` of each member m's own samples."""
        first = self._first_rows.view(-1, *[1] * (rows.dim() - 1))
        return take(self._values.flatten(0, 1), rows + first)

    def chunks(self, size: int) -> Iterator[Tensor]:
        """All of them in turn, as (member, sample, width)."""
        for chunk in self._values.split(size, dim=1):
            yield chunk[:, None].expand(-1, self._seeds, -1, -1).flatten(0, 1)


class Stack(Generic[M, S]):
    """Cases of one shape, with their samples, settings and weights joined along the seed axis."""

    def __init__(self, cases: Sequence[Case[M, S]], context: Context, purpose: str) -> None:
        self.cases, self.context, self.batch = cases, context, cases[0].batch
        self.rng = Generators(context.seeds, context.device, purpose, cases=len(cases))
        self.epoch = RaggedEpoch(self.lengths([case.steps for case in cases]))
        self.samples = {
            name: Samples([case.samples[name] for case in cases], context)
            for name in cases[0].samples
        }
        differing: dict[str, Any] = {}
        for name in (field.name for field in fields(cases[0].settings)):
            values = [getattr(case.settings, name) for case in cases for _ in context.seeds]
            if len(set(values)) > 1:
                differing[name] = torch.tensor(values, device=context.device)
        # Where the cases differ, a setting is a tensor with a value for each member.
        self.settings = replace(cases[0].settings, **differing)
        models = [case.model for case in cases]
        weights = {k: np.concatenate([m.weights[k] for m in models]) for k in models[0].weights}
        self.model = replace(models[0], weights=weights)  # to build or load the stacked network

    def lengths(self, by_case: Sequence[int]) -> Lengths:
        return Lengths([each for each in by_case for _ in self.context.seeds], self.context.device)

    def unstack(self, network: nn.Module) -> list[M]:
        """Each case's model, with its members of this network."""
        weights = self.model.with_weights(network).weights
        shares = {name: np.split(array, len(self.cases)) for name, array in weights.items()}
        return [
            replace(case.model, weights={name: each[index] for name, each in shares.items()})
            for index, case in enumerate(self.cases)
        ]


@dataclass(frozen=True)
class Stackable(Generic[M, S]):
    """A `fit` or an `adapt` in two halves: `prepare` takes its arguments, and `train` a stack."""

    prepare: Callable[..., Case[M, S]]
    train: Callable[[Stack[M, S]], Sequence[Any]]
    purpose: str  # of its random generators

    def __call__(self, *arguments: Any) -> Any:
        return self.train(Stack([self.prepare(*arguments)], arguments[-1], self.purpose))[0]

    def together(self, cases: Sequence[Case[M, S]], context: Context) -> list[Any]:
        """Cases of another shape, such as from a source with a silent channel, train apart."""
        alike, models = defaultdict(list), dict[int, Any]()
        for index, case in sorted(enumerate(cases), key=lambda pair: pair[1].steps):
            alike[case.shape].append(index)
        for indices in alike.values():
            stack = Stack([cases[index] for index in indices], context, self.purpose)
            models |= zip(indices, self.train(stack), strict=True)
        return [models[index] for index in range(len(cases))]
