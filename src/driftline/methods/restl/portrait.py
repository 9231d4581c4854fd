"""What the report shows of the first seed's source model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftline.bundle import Bundle
from driftline.methods.restl import Calibration
from driftline.methods.restl.calibration import synthesised
from driftline.methods.restl.network import members_of, rest_pieces
from driftline.part import Part
from driftline.training import waveforms
from driftline.training.context import Context
from driftline.training.learners import in_chunks

TRIALS_OF_EACH = 90


def portrait(
    model: Bundle, people: Sequence[Part], settings: Calibration, context: Context
) -> Bundle:
    """Both features of some trials of each person, and signals made from the last one's rest."""
    members = members_of(model, replace(context, seeds=context.seeds[:1]))
    (network,), shown = members.each, [each.windows[:TRIALS_OF_EACH] for each in people]
    trials = [
        waveforms.trials(model, replace(a, windows=b)) for a, b in zip(people, shown, strict=True)
    ]
    signal = members.tensor(waveforms.standardised(np.concatenate(trials)))
    rest = members.tensor(rest_pieces(model, waveforms.rest_of(people[-1]))[:1])
    arrays = {
        "task": in_chunks(lambda some: network.outputs(some).task, signal).numpy(),
        "subject": in_chunks(lambda some: network.outputs(some).subject, signal).numpy(),
        "days": np.repeat(range(len(people)), [len(each) for each in shown]),
        "trials": np.concatenate([np.arange(len(each)) for each in shown]),
        "rest": rest[0].numpy(),
        "made": synthesised(network, context.seeds[0], rest, settings).signal.numpy(),
    }
    info = {key: model.info[key] for key in ("channels", "rate_hz")}
    return Bundle(arrays, info | {"classes": model.info["classes"][""]})
