"""Training on random crops, each from a zero state."""

from collections.abc import Sequence

from driftline.methods.interface import Context, Part
from driftline.methods.rnn import RnnSettings
from driftline.methods.rnn.model import RnnModel
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.training import Adam, resumable, warm_up_cosine
from driftline.training.crops import labelled_crops
from driftline.training.losses import weighted_error


def fit(source: Sequence[Part], settings: RnnSettings, context: Context) -> RnnModel:
    model = RnnModel(
        inputs=Preprocessor().fit(source), labels=LabelScaler.fit(source), settings=settings
    )
    length = bins_in(settings.crop_ms, source[0].bin_s)
    signals = [[model.inputs(day)] for day in source]
    crops = labelled_crops(source, signals, model.labels, length, context.device)
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.peak_rate, settings.decay, decoupled=True)
    for _ in resumable(settings.steps, context, network, optimiser, rng, schedule=warm_up_cosine):
        x, y, weights = crops.draw(rng, settings.crops)
        optimiser.minimise(weighted_error(network(x)[0], y, weights))
    return model.with_weights(network)
