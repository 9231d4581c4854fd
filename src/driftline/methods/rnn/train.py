"""An LSTM on scaled bins, trained on random crops."""

from collections.abc import Sequence

from driftline.bundle import Array, Bundle
from driftline.methods.rnn import RnnSettings
from driftline.part import Part
from driftline.training import frontend, lstm, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.frontend import Step
from driftline.training.layers import Layers, dropped
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.settings import Unsmoothed
from driftline.training.streams import Streams


@flushed_denormals()
def fit(source: Sequence[Part], settings: RnnSettings, context: Context) -> Bundle:
    model = frontend.fit_frontend(source, Unsmoothed())
    length = windows.bins_in(settings.crop_ms, source[0].bin_s)
    crops = windows.labelled_crops(model, source, length, context.device)
    streams = Streams(context.seeds, context.device, "fit")
    sizes = len(model.info["channels"]), len(model.arrays["label_centre"])
    layers = lstm.initial(*sizes, settings.width, streams)
    optimiser = Adam(layers.starting(), settings.peak_rate, settings.decay, decoupled=True)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        x, y, weights = crops.draw(streams, settings.crops)
        outputs, _ = lstm.run(layers, dropped(x, settings.input_dropout, streams))
        optimiser.step(windows.weighted_error(outputs, y, weights))
    return model | layers.to_bundle()


def predict(model: Bundle, part: Part, context: Context) -> Array:
    layers = Layers.from_bundle(model, context.device)
    outputs = lstm.over_segments(layers, frontend.inputs(model, part), part, context)
    return frontend.in_target_unit(model, outputs)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    scaled = frontend.input_stream(model, channels, bin_s)
    advance = lstm.carrying_state(Layers.from_bundle(model, context.device), context.device)
    return lambda counts: frontend.in_target_unit(model, advance(scaled(counts)[None])[:, 0])
