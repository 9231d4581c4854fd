"""Torch's layers with a leading seed axis, so that one pass trains a network for every seed.

Parameters and activations have that axis first. Seeds share no weight and no statistic, so the
gradient of their summed losses trains each as if it were alone. In a stack of days or variants,
the axis runs over those too, and each place on it is a member.
"""

from driftline.nn.generators import Generators, take
from driftline.nn.layers import Conv1d, Dropout, LayerNorm, Linear, TanhGate, feed_forward
from driftline.nn.mlp import MLP
from driftline.nn.recurrent import LSTM, GRUCell
from driftline.nn.weights import NetworkModel
