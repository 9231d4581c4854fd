"""The filter on the scaled channels themselves."""

from collections.abc import Sequence

from driftline.bundle import Array, Bundle
from driftline.methods.wiener import WienerSettings
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.ridge import apply_filter, filter_stream, fit_filter


def fit(source: Sequence[Part], settings: WienerSettings, context: Context) -> Bundle:
    source = frontend.populations(source)[-1]
    model = frontend.fit_frontend(source, settings.smoothing, settings.robust)
    inputs = [frontend.inputs(model, day) for day in source]
    coefficients, penalty = fit_filter(model, source, inputs, settings)
    return model | Bundle({"filter": coefficients}, {"penalty": penalty})


def predict(model: Bundle, part: Part, context: Context) -> Array:
    outputs = apply_filter(model, model.arrays["filter"], frontend.inputs(model, part), part)
    return frontend.for_each_seed(outputs, context)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    scaled, filtered = frontend.input_stream(model, channels, bin_s), filter_stream(model)
    return lambda counts: frontend.for_each_seed(filtered(scaled(counts)), context)
