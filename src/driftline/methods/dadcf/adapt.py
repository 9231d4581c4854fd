"""Source error, plus the discrepancy between the two days' features (UnSPC Eq. 15)."""

from driftline.methods.dadcf import DadcfSettings
from driftline.methods.static.finetuning import batches, features_of, prepare, set_up
from driftline.methods.static.model import MlpModel
from driftline.training import Stack, Stackable, resumable
from driftline.training.losses import mean_squared_error, mmd


def _train(stack: Stack[MlpModel, DadcfSettings]) -> list[MlpModel]:
    network, optimiser = set_up(stack)
    for _ in resumable(stack.settings.adapt_epochs, stack.context, network, optimiser, stack.rng):
        for batch in batches(stack):
            source, target = features_of(network, batch.source, batch.target)
            error = mean_squared_error(network.head(source), batch.labels)
            optimiser.minimise(error + stack.settings.mmd_weight * mmd(source, target))
    return stack.unstack(network)


adapt = Stackable(prepare, _train, "adapt")
