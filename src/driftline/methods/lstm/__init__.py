"""The DACTM paper's recurrent baseline. It gives no details, so this is `rnn`'s network."""

from driftline.methods.interface import Stage, trial_classifier
from driftline.settings.training import TrialNetwork

METHOD = trial_classifier(
    "An LSTM over a trial's bins, whose outputs are averaged",
    Stage("driftline.methods.lstm.model:LstmModel.fit", TrialNetwork, trains=True, seconds=4),
    "driftline.methods.lstm.model:LstmModel",
)
