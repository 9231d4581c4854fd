"""The continuous thought machine's loop over ticks. Tensors start with (seed, trial).

Only what feeds back is inside the loop. Keys and values come before it, and the output
synchronisation of all ticks after it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.ctm import CtmSettings
from driftline.nn import Dropout, Generators, LayerNorm, Linear

HEADS = 4
NEURON_WIDTH = 4  # of each neuron's own hidden layer
FASTEST_DECAY = 15


class Thoughts(NamedTuple):
    """Each is (seed, trial, tick, width)."""

    logits: Tensor
    attended: Tensor  # o
    states: Tensor  # z
    synchrony: Tensor  # S, for the output


class NeuronLayer(nn.Module):
    """A layer of every neuron's own model, with a gated linear unit."""

    def __init__(self, neurons: int, inputs: int, outputs: int, rng: Generators) -> None:
        super().__init__()
        self.weight = rng.parameter(neurons, 2 * outputs, inputs, fan_in=inputs + 2 * outputs)
        self.bias = nn.Parameter(rng.zeros(neurons, 2 * outputs, 1))
        self.temperature = nn.Parameter(rng.zeros(1, 1, 1) + 1)

    def tempered(self) -> Callable[[Tensor], Tensor]:
        """The layer for all ticks of one pass, over (seed × neuron, width, trial)."""
        bias, weight = ((a / self.temperature).flatten(0, 1) for a in (self.bias, self.weight))
        return lambda x: functional.glu(torch.baddbmm(bias, weight, x), dim=1)


class Synchronisation(nn.Module):
    """For random pairs of neurons, the sum of their past products, each with a learnt decay."""

    pairs: Tensor

    def __init__(self, neurons: int, pairs: int, rng: Generators) -> None:
        super().__init__()
        # Columns of 0 or 1, as the gradient of an indexed read is not repeatable on a GPU.
        rows = torch.arange(neurons, device=rng.device)[:, None]
        self.register_buffer("pairs", (rng.integers(neurons, 1, 2 * pairs) == rows).float())
        self.decay = nn.Parameter(rng.zeros(1, pairs))

    def forward(self, states: Tensor) -> Tensor:
        """From (seed, trial, tick, neuron) to (seed, trial, tick, pair), less the first tick."""
        weights = decay_weights(self.retention(), states.shape[2])[:, :, 1:]
        weights = weights * weights.sum(dim=3, keepdim=True).rsqrt()
        return torch.einsum("mpts,mbsp->mbtp", weights, self.products(states))

    def products(self, states: Tensor) -> Tensor:
        left, right = (states.flatten(1, -2) @ self.pairs).chunk(2, dim=2)
        return (left * right).unflatten(1, states.shape[1:-1])

    def retention(self) -> Tensor:
        """exp(−r). The stored r is clamped, as a clamp in the graph would stop its gradient."""
        self.decay.detach().clamp_(0, FASTEST_DECAY)
        return (-self.decay).exp()


class ThoughtMachine(nn.Module):
    """At each tick, the neurons' synchronisation queries the tokens, which drive the neurons."""

    def __init__(self, settings: CtmSettings, classes: int, rng: Generators) -> None:
        super().__init__()
        neurons, width, memory = settings.neurons, settings.width, settings.memory
        self.ticks, self.dropout = settings.ticks, Dropout(settings.dropout, rng)
        self.embed = nn.Sequential(Linear(width, width, rng), LayerNorm(width, rng))
        self.keys_values: nn.Module = Linear(width, 2 * width, rng)
        self.query: nn.Module = Linear(settings.pairs, width, rng)
        self.synapse = nn.Sequential(
            Linear(width + neurons, 2 * neurons, rng), nn.GLU(), LayerNorm(neurons, rng)
        )
        self.out: nn.Module = Linear(settings.pairs, classes, rng)
        self.first_state = rng.parameter(1, neurons, fan_in=neurons)
        self.first_history = rng.parameter(neurons, memory, 1, fan_in=neurons + memory)
        self.neuron_hidden = NeuronLayer(neurons, memory, NEURON_WIDTH, rng)
        self.neuron_out = NeuronLayer(neurons, NEURON_WIDTH, 1, rng)
        self.action = Synchronisation(neurons, settings.pairs, rng)
        self.output = Synchronisation(neurons, settings.pairs, rng)

    def forward(self, tokens: Tensor, mask: Tensor, context: Sequence[Tensor] = ()) -> Thoughts:
        """Thinks about (seed, trial, token, width). Any `context` (…, width) joins each query."""
        trials, attend = mask.shape[1], attention(self.keys_values(self.embed(tokens)), mask)
        hidden, out = self.neuron_hidden.tempered(), self.neuron_out.tempered()
        states, attended = [self.first_state.expand(-1, trials, -1)], []
        history = self.first_history.expand(-1, -1, -1, trials)  # (seed, neuron, memory, trial)
        retention, action = self.action.retention(), self.action.products(states[0])
        for gain in decay_weights(retention, self.ticks).sum(dim=3).rsqrt().unbind(dim=2):
            attended.append(attend(self.query(torch.cat([action * gain[:, None], *context], 2))))
            drive = self.synapse(self.dropout(torch.cat([attended[-1], states[-1]], dim=2)))
            history = torch.cat([history[:, :, 1:], drive.mT[:, :, None]], dim=2)
            states.append(out(hidden(history.flatten(0, 1))).view(*history.shape[:2], -1).mT)
            action = torch.addcmul(self.action.products(states[-1]), retention, action)
        synchrony = self.output(all_states := torch.stack(states, dim=2))
        by_tick = torch.stack(attended, dim=2), all_states[:, :, 1:], synchrony
        return Thoughts(self.out(synchrony), *by_tick)  # DACTM Eq. 14


def attention(keys_values: Tensor, mask: Tensor) -> Callable[[Tensor], Tensor]:
    """DACTM Eq. 13 for one query. The synapse is linear in its result, so no projection follows."""
    by_head = keys_values.unflatten(3, (2, HEADS, -1)).permute(3, 0, 1, 4, 2, 5).flatten(1, 3)
    keys, values = (by_head[0].mT * by_head.shape[3] ** -0.5).contiguous(), by_head[1].contiguous()
    bias = mask.mT.log()[:, :, None].expand(-1, -1, HEADS, -1, -1).flatten(0, 2)

    def attend(query: Tensor) -> Tensor:
        shares = torch.baddbmm(bias, query.reshape(len(keys), 1, -1), keys).softmax(dim=2)
        return (shares @ values).view_as(query)

    return attend


def decay_weights(retention: Tensor, count: int) -> Tensor:
    """(seed, pair, now, then): how much of an earlier product is left."""
    steps = torch.arange(count, device=retention.device)
    return (retention.mT[..., None] ** (steps[:, None] - steps).clamp_min(0)).tril()
