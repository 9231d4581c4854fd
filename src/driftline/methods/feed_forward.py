"""The base of the models whose network reads one bin at a time."""

from dataclasses import dataclass

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.nn.inference import bin_by_bin
from driftline.nn.weights import Network, NetworkModel


@dataclass(frozen=True, kw_only=True)
class FeedForwardModel(Regressor, NetworkModel[Network]):
    """Its network takes (seed, sample, channel) to (seed, sample, output)."""

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return bin_by_bin(self.network(context), x, context)

    def decode_stream(self, context: Context) -> Step:
        network = self.network(context)
        return lambda x: bin_by_bin(network, x[None], context)[:, 0]
