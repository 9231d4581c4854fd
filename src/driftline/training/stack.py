"""Days and variants trained as one stacked model.

A case is one day under one variant. It has a member for each seed, and a stack's members are in
the order of its cases. Small networks leave a GPU waiting for its next kernel, so a step for many
members takes little longer than a step for one.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from driftline.bundle import Array, Bundle
from driftline.settings import Settings
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.mlp import Mlp
from driftline.training.sizes import Pace, Sizes
from driftline.training.streams import Streams, take

S = TypeVar("S", bound=Settings, covariant=True)
T = TypeVar("T", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class Case(Generic[S]):
    model: Bundle  # all but the weights to be trained, or with those that they start from
    settings: S
    samples: dict[str, Array]  # each (sample, width)
    batch: int
    steps: int  # in an epoch

    @classmethod
    def passing_over(
        cls, count: int, batch: int, model: Bundle, settings: T, samples: dict[str, Array]
    ) -> "Case[T]":
        """With an epoch of whole batches from `count` samples, as `Streams.batches` deals them."""
        batch = min(batch, count)
        return Case(
            model=model, settings=settings, samples=samples, batch=batch, steps=count // batch
        )

    @property
    def shape(self) -> str:
        """Equal for cases that can share a stack."""
        widths = [each.shape[1] for each in self.samples.values()]
        arrays = {name: each.shape for name, each in self.model.arrays.items()}
        return json.dumps([self.batch, widths, arrays, self.model.info], sort_keys=True)


class Samples:
    """Each case's samples on the device, padded with zeros to the longest."""

    def __init__(self, by_case: Sequence[Array], context: Context) -> None:
        self._seeds = len(context.seeds)
        self.sizes = Sizes([len(each) for each in by_case for _ in context.seeds], context.device)
        tensors = [torch.tensor(each, device=context.device) for each in by_case]
        self._values = pad_sequence(tensors, batch_first=True) if by_case[1:] else tensors[0][None]
        self.width = self._values.shape[2]
        members = torch.arange(len(by_case) * self._seeds, device=context.device)
        self._first_rows = members // self._seeds * self.sizes.most

    def __getitem__(self, rows: Tensor) -> Tensor:
        """Rows `rows[m]` of each member m's own samples."""
        first = self._first_rows.view(-1, *[1] * (rows.dim() - 1))
        return take(self._values.flatten(0, 1), rows + first)

    def chunks(self, size: int) -> Iterator[Tensor]:
        """All of them in turn, as (member, sample, width)."""
        for chunk in self._values.split(size, dim=1):
            yield chunk[:, None].expand(-1, self._seeds, -1, -1).flatten(0, 1)


class Stack(Generic[S]):
    def __init__(self, cases: Sequence[Case[S]], context: Context, purpose: str) -> None:
        self.cases, self.context, self.batch = cases, context, cases[0].batch
        self.streams = Streams(context.seeds, context.device, purpose, cases=len(cases))
        self.pace = Pace(self.sizes([case.steps for case in cases]))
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

    def sizes(self, by_case: Sequence[int]) -> Sizes:
        return Sizes([size for size in by_case for _ in self.context.seeds], self.context.device)

    def network(self, prefix: str = "") -> Mlp:
        """The one that is in the cases' models."""
        models = [case.model for case in self.cases]
        arrays = {
            name: np.concatenate([model.arrays[name] for model in models])
            for name in models[0].arrays
            if name.startswith((f"{prefix}weight_", f"{prefix}bias_"))
        }
        return Mlp.from_bundle(Bundle(arrays, models[0].info), self.context.device, prefix)

    def models(self, network: Mlp, prefix: str = "") -> list[Bundle]:
        """Each case's model, with its members of this network."""
        whole = network.to_bundle(prefix)
        pieces = {name: np.split(array, len(self.cases)) for name, array in whole.arrays.items()}
        return [
            case.model | Bundle({name: each[index] for name, each in pieces.items()}, whole.info)
            for index, case in enumerate(self.cases)
        ]


@dataclass(frozen=True)
class Stackable(Generic[S]):
    """A `fit` or an `adapt` in two halves: `prepare` takes its arguments, and `train` a stack."""

    prepare: Callable[..., Case[S]]
    train: Callable[[Stack[S]], list[Bundle]]
    purpose: str  # names the random streams

    def __call__(self, *arguments: Any) -> Bundle:
        return self.together([self.prepare(*arguments)], arguments[-1])[0]

    @flushed_denormals()
    def together(self, cases: Sequence[Case[S]], context: Context) -> list[Bundle]:
        """Cases of another shape, such as from a source with a silent channel, train apart."""
        alike, models = defaultdict(list), dict[int, Bundle]()
        for index, case in sorted(enumerate(cases), key=lambda pair: pair[1].steps):
            alike[case.shape].append(index)
        for indices in alike.values():
            stack = Stack([cases[index] for index in indices], context, self.purpose)
            models |= zip(indices, self.train(stack), strict=True)
        return [models[index] for index in range(len(cases))]
