"""A Cycle-GAN maps the new day's square roots onto those of the last source day."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.methods.cyclegan.aligner import align, aligned_signal
from driftline.methods.steady import decode, inputs
from driftline.methods.steady.rivals import Aligning
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context


def adapt(model: Bundle, day: Part, settings: Aligning, context: Context) -> Bundle:
    source = frontend.rooted(context.source[-1])
    aligner = align(frontend.rooted(day), settings, replace(context, source=(source,)))
    return model | aligner.under("aligner")


def predict(model: Bundle, part: Part, context: Context) -> Array:
    if "aligner" not in model.info:  # A source day is not aligned.
        return decode.predict(model, part, context)
    roots = frontend.smoothed(model.inner("aligner"), frontend.rooted(part))
    return decode.from_inputs(model, _inputs(model, context)(roots), part, context)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    if "aligner" not in model.info:
        return decode.stream(model, channels, bin_s, context)
    ordered = frontend.smoothed_stream(model.inner("aligner"), channels, bin_s)
    scaled, advance = _inputs(model, context), decode.stepper(model, context)
    return lambda counts: advance(scaled(ordered(frontend.root(np.asarray(counts)))[None]))


def _inputs(model: Bundle, context: Context) -> frontend.Step:
    """From the aligner's channels (time, channel) to the network's (member, time, channel)."""
    aligner = model.inner("aligner")
    aligned = aligned_signal(aligner, context)
    columns = frontend.columns_of(model, aligner.info["channels"])

    def scaled(roots: Array) -> Array:
        values = frontend.scaled(model, frontend.in_models_order(aligned(roots), columns))
        return np.tile(inputs.without_bursts(values), (model.info["networks"], 1, 1))

    return scaled
