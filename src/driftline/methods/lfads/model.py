"""A sequential variational autoencoder of the counts. Tensors are (seed, window, bin, width)."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.lfads import LfadsSettings
from driftline.methods.regressor import Regressor
from driftline.nn import Dropout, Generators, GRUCell, Linear, NetworkModel, feed_forward
from driftline.nn.inference import SlidingWindow

PRIOR_VARIANCE = 0.1


class Inferred(NamedTuple):
    states: Tensor  # the generator's
    factors: Tensor
    # Means and log variances: of the initial state, which has no bin axis, and of each bin's input.
    posteriors: tuple[Tensor, Tensor]

    def kl_from_prior(self) -> Tensor:
        """(seed,): summed within a window."""
        terms = []
        for mean, log_variance in (each.chunk(2, dim=-1) for each in self.posteriors):
            posterior = Normal(mean, (log_variance / 2).exp(), validate_args=False)
            sd = mean.new_full((), PRIOR_VARIANCE**0.5)
            terms.append(kl_divergence(posterior, Normal(0 * sd, sd, validate_args=False)))
        return torch.cat([each.flatten(2) for each in terms], dim=2).sum(dim=2).mean(dim=1)


class Lfads(nn.Module):
    def __init__(self, channels: int, outputs: int, settings: LfadsSettings, rng: Generators):
        super().__init__()
        width, factors, inputs = settings.width, settings.latent_factors, settings.inferred_inputs
        self.width, self.rng, self.dropout = width, rng, Dropout(settings.dropout, rng)
        self.forward_encoder = GRUCell(settings.read_in, width, rng)
        self.backward_encoder = GRUCell(settings.read_in, width, rng)
        self.controller = GRUCell(2 * width + factors, width, rng)
        self.generator = GRUCell(inputs, width, rng)
        self.aligner: nn.Module = nn.Identity()  # NoMAD puts its alignment network here.
        self.read_in = Linear(channels, settings.read_in, rng)
        self.initial_state = Linear(2 * width, 2 * width, rng)
        self.inferred_input = Linear(width, 2 * inputs, rng)
        self.factors = Linear(width, factors, rng)
        self.log_rates = Linear(factors, channels, rng)
        self.behaviour = Linear(factors, outputs, rng)

    def forward(self, x: Tensor) -> Inferred:
        """Samples the posteriors in training mode, and otherwise takes their means."""
        bins = self.dropout(self.read_in(self.aligner(x))).unbind(dim=2)
        zeros = x.new_zeros(*x.shape[:2], self.width)
        forward, backward = [zeros], [zeros]
        for early, late in zip(bins, reversed(bins), strict=True):
            forward.append(self.forward_encoder(early, forward[-1]))
            backward.append(self.backward_encoder(late, backward[-1]))

        initial = self.initial_state(torch.cat([forward[-1], backward[-1]], dim=2))
        state, control, inputs, states = self._sample(initial), zeros, [], []
        factors = [self.factors(state)]
        for past, future in zip(forward[1:], backward[:0:-1], strict=True):
            control = self.controller(torch.cat([past, future, factors[-1]], dim=2), control)
            inputs.append(self.inferred_input(control))
            states.append(state := self.generator(self._sample(inputs[-1]), state))
            factors.append(self.factors(state))
        posteriors = initial, torch.stack(inputs, dim=2)
        return Inferred(torch.stack(states, dim=2), torch.stack(factors[1:], dim=2), posteriors)

    def _sample(self, posterior: Tensor) -> Tensor:
        mean, log_variance = posterior.chunk(2, dim=-1)
        if not self.training:
            return mean
        return mean + (log_variance / 2).exp() * self.rng.normal(*mean.shape[1:])


def identity_aligner(channels: int, rng: Generators) -> nn.Module:
    """Two layers that start by changing nothing, as relu(x) − relu(−x) is x."""
    with rng.paused():
        aligner = feed_forward(channels, 2 * channels, channels, rng=rng)
    eye, state = torch.eye(channels, device=rng.device), aligner.state_dict()
    both_signs = torch.cat([eye, -eye], dim=1)
    for layer, weight in ("0", both_signs), ("2", both_signs.T):
        state[f"{layer}.weight"].copy_(weight)
        state[f"{layer}.bias"].zero_()
    return aligner


@dataclass(frozen=True, kw_only=True)
class LfadsModel(Regressor, NetworkModel[Lfads]):
    settings: LfadsSettings
    window: int  # bins
    filter: WienerFilter = field(default_factory=WienerFilter)  # on the generator's states
    is_aligned: bool = False  # by NoMAD

    def build(self, rng: Generators) -> Lfads:
        network = Lfads(self.inputs.width, self.labels.width, self.settings, rng)
        if self.is_aligned:
            network.aligner = identity_aligner(self.inputs.width, rng)
        return network

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self.filter(self.states(context).decode(x, part), part)

    def decode_stream(self, context: Context) -> Step:
        states, filtered = self.states(context).stream(), self.filter.stream()
        return lambda x: filtered(states(x))

    def states(self, context: Context) -> SlidingWindow:
        """The encoder reads both ways, so only the last state of each window is causal."""
        network = self.network(context)
        return SlidingWindow(lambda x: network(x).states[:, :, -1:], self.window, context)
