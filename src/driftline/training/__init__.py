"""Gradient descent on networks with a seed axis: the loop, the optimiser, batches and losses."""

from driftline.training.crops import Crops
from driftline.training.loop import resumable, warm_up_cosine
from driftline.training.optimiser import Adam
from driftline.training.stack import Case, Stack, Stackable
from driftline.training.trials import PaddedTrials
