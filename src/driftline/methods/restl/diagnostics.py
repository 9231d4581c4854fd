"""What the report shows of the first seed's source model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from driftline.bundle import Bundle
from driftline.methods.backbones.model import in_chunks
from driftline.methods.interface import Context, Part
from driftline.methods.restl import Calibration
from driftline.methods.restl.adapt import synthesised
from driftline.methods.restl.model import RestlModel
from driftline.preprocessing.waveforms import unit_rms

TRIALS_OF_EACH = 90


def features_and_signals(
    model: RestlModel, people: Sequence[Part], settings: Calibration, context: Context
) -> Bundle:
    """Both features of some trials of each person, and signals made from the last one's rest."""
    network: Any = model.network(context)[0]
    trials = [model.epocher.trials(replace(p, windows=p.windows[:TRIALS_OF_EACH])) for p in people]
    signal = torch.tensor(unit_rms(np.concatenate(trials)), device=context.device)
    rest = model.rests(people[-1].rest, context.device)[:1]
    arrays = {
        "task": in_chunks(lambda some: network.outputs(some).task, signal).numpy(),
        "subject": in_chunks(lambda some: network.outputs(some).subject, signal).numpy(),
        "days": np.repeat(range(len(people)), [len(each) for each in trials]),
        "trials": np.concatenate([np.arange(len(each)) for each in trials]),
        "rest": rest[0].numpy(),
        "made": synthesised(network, context.seeds[0], rest, settings).signal.numpy(),
    }
    return Bundle(arrays, {"channels": [*model.epocher.channels], "rate_hz": model.epocher.rate_hz})
