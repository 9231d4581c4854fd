"""The DACTM paper's recurrent baseline. It gives no details, so this is `rnn`'s network."""

from driftline.methods.interface import trial_classifier
from driftline.settings.training import TrialNetwork

SUMMARY = "An LSTM over a trial's bins, whose outputs are averaged"
METHOD = trial_classifier(SUMMARY, f"{__name__}.model:LstmModel", TrialNetwork, seconds=4)
