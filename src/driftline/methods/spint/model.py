"""Eq. 1 to 3: units are told apart by their identities, and pooled by cross-attention."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.spint import SpintSettings
from driftline.nn import Dropout, Generators, LayerNorm, Linear, NetworkModel, feed_forward
from driftline.nn.inference import SlidingWindow
from driftline.preprocessing import LabelScaler

SPREAD = 2.0  # of standardised identities, against inputs of SD 1


class Spint(nn.Module):
    def __init__(self, window: int, outputs: int, settings: SpintSettings, rng: Generators) -> None:
        super().__init__()
        self.settings, self.window, self.rng, width = settings, window, rng, settings.width
        self.queries = nn.Parameter(rng.normal(outputs, window))
        if settings.identity == "context":
            self.phi = feed_forward(settings.trial_points, width, width, width, rng=rng)
            self.psi = feed_forward(width, width, width, window, rng=rng)
        self.read_in = feed_forward(window, width, width, rng=rng)
        self.query = Linear(width, width, rng)
        self.key = Linear(width, width, rng).weight  # A bias would add the same to every score.
        self.value, self.mix = Linear(width, width, rng), Linear(width, width, rng)
        self.widen = Linear(width, settings.feed_forward, rng)
        self.narrow = Linear(settings.feed_forward, width, rng)
        self.head, self.dropout = Linear(width, 1, rng), Dropout(settings.dropout, rng)
        self.first_norm, self.second_norm = LayerNorm(width, rng), LayerNorm(width, rng)

    def identities(self, trials: Tensor, columns: Tensor) -> Tensor:
        """Eq. 1: from calibration trials (seed, trial, unit, point) to E (seed, unit, bin).

        The ablations use a sinusoid of each unit's column in the file, or nothing.
        """
        if (kind := self.settings.identity) == "context":
            pooled = self.phi(trials).mean(dim=1)
            if not self.settings.standardise:
                return self.psi(pooled)
            # Fresh weights give all units nearly one identity, and short training never parts them.
            return SPREAD * _over_units(self.psi(_over_units(pooled)))
        bins = torch.arange(self.window, device=trials.device)
        angles = columns[:, None] / 10_000 ** (bins // 2 * 2 / len(bins))
        code = torch.where(bins % 2 == 0, angles.sin(), angles.cos()) * (kind == "absolute")
        return code.expand(len(trials), -1, -1)

    def forward(self, x: Tensor, identities: Tensor) -> Tensor:
        """From windows (seed, sample, bin, unit) to their last bins' (seed, sample, output)."""
        z = x.mT + identities[:, None]  # Eq. 2
        z = drop_units(z, self.settings.most_dropped, self.rng) if self.training else z
        units, queries = self.first_norm(self.read_in(z)), self.read_in(self.queries)
        u = queries[:, None] + self.dropout(self.attend(self.first_norm(queries), units))
        v = u + self.dropout(self.narrow(self.dropout(self.widen(self.second_norm(u)).relu())))
        return self.head(v)[..., 0]

    def attend(self, queries: Tensor, units: Tensor) -> Tensor:
        """Eq. 3: from units (seed, sample, unit, width) to (seed, sample, output, width).

        The queries are few and the same for every sample. So the key matrix is folded into them,
        and the value matrix is applied after pooling: neither touches the units.
        """
        heads = self.settings.heads, -1
        query, key, value = (
            each.unflatten(2, heads) for each in (self.query(queries), self.key, self.value.weight)
        )
        folded = torch.einsum("mohd,mihd->mioh", query, key).flatten(2) / query.shape[3] ** 0.5
        scores = (units.flatten(1, 2) @ folded).unflatten(1, units.shape[1:3]).mT
        pooled = (self.dropout(scores.softmax(dim=3)) @ units).unflatten(2, heads[::-1])
        values = torch.einsum("msohi,mihd->msohd", pooled, value).flatten(3)
        return self.mix(values + self.value.bias[:, None])


def drop_units(z: Tensor, most: float, rng: Generators) -> Tensor:
    """Dynamic channel dropout: one rate for each batch. Zeroed units stay, as keys."""
    rate = most * rng.uniform(1, 1, 1)
    return z * ((rng.uniform(*z.shape[1:3], 1) >= rate) / (1 - rate))


def _over_units(values: Tensor) -> Tensor:
    variance, mean = torch.var_mean(values, dim=1, correction=0, keepdim=True)
    return (values - mean) * (variance + 1e-8).rsqrt()


@dataclass(frozen=True, kw_only=True)
class SourceModel(NetworkModel[Spint]):
    """As fitted, it belongs to no set of units."""

    labels: LabelScaler
    settings: SpintSettings
    window: int  # bins

    def build(self, rng: Generators) -> Spint:
        return Spint(self.window, self.labels.width, self.settings, rng)


@dataclass(frozen=True, kw_only=True)
class SpintModel(SourceModel, Regressor):
    """With one day's units."""

    identities: Array

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self._sliding(context).decode(x, part)

    def decode_stream(self, context: Context) -> Step:
        return self._sliding(context).stream()

    def _sliding(self, context: Context) -> SlidingWindow:
        network, codes = self.network(context), torch.tensor(self.identities, device=context.device)
        return SlidingWindow(lambda x: network(x, codes)[:, :, None], self.window, context)
