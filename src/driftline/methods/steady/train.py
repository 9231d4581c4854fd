"""Training on the source days, against channels that mix and drop out."""

from collections.abc import Sequence
from dataclasses import replace

from driftline.methods.interface import Context, Part
from driftline.methods.steady import SteadySettings
from driftline.methods.steady.adapt import record_source_statistics
from driftline.methods.steady.crops import mean_error, own_inputs, unlabelled_crops
from driftline.methods.steady.model import SteadyModel
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor, Scaler, active_channels
from driftline.training import Adam, resumable, warm_up_cosine
from driftline.training.crops import labelled_crops

SCALER = Scaler(floor=1.0, unit_variance=True)  # The high floor keeps quiet channels quiet.
INPUTS = Preprocessor(square_root=True, scaler=SCALER, between_trials=True)


def fit(source: Sequence[Part], settings: SteadySettings, context: Context) -> SteadyModel:
    """The model keeps the last day's scaling."""
    bin_s = source[0].bin_s
    model = SteadyModel(
        inputs=replace(INPUTS, channels=active_channels(source)),
        labels=LabelScaler.fit(source),
        settings=settings,
        crop=bins_in(settings.crop_ms, bin_s),
    )
    inputs = [own_inputs(model, day) for day in source]
    crops = labelled_crops(source, [[x] for x in inputs], model.labels, model.crop, context.device)
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.peak_rate, settings.shrinking, decoupled=True)
    for _ in resumable(settings.steps, context, network, optimiser, rng, schedule=warm_up_cosine):
        x, *labels = crops.draw(rng, settings.crops)
        optimiser.minimise(mean_error(network(x), labels))
    crops = unlabelled_crops(model, source, inputs, context.device)
    record_source_statistics(model, network.eval(), crops, bin_s, context)
    return model.with_weights(network).rescaled(source[-1])
