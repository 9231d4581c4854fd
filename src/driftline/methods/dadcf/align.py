"""Source error, plus the discrepancy between the two days' features."""

from driftline.bundle import Bundle
from driftline.methods.dadcf import DadcfSettings
from driftline.training.finetuning import FineTuner, prepare
from driftline.training.losses import mean_squared_error, mmd
from driftline.training.stack import Stack, Stackable


def _train(stack: Stack[DadcfSettings]) -> list[Bundle]:
    tuner = FineTuner(stack)
    for batch in tuner.batches():
        source, target = tuner.features(batch.source, batch.target)
        error = mean_squared_error(tuner.network.head(source), batch.labels)
        tuner.optimiser.step(error + stack.settings.mmd_weight * mmd(source, target))
    return stack.models(tuner.network)


adapt = Stackable(prepare, _train, "adapt")
