"""Reduced-rank regression of all targets at once.

The source days give the directions among the outputs that activity predicts best. A new day's
labelled trials give the weights onto those directions, and how many of them to keep.
"""

from driftline.methods.interface import Method, Stage
from driftline.methods.scratch import ShotFilter

ADAPT = Stage(f"{__name__}.model:adapt", ShotFilter, any_channels=True)

METHOD = Method(
    summary="Ridge regression onto the few mixtures of all targets that the source predicted best",
    fit=Stage(f"{__name__}.model:fit", ShotFilter, returns=f"{__name__}.model:Subspace"),
    adapt={"few-shot": ADAPT, "oracle": ADAPT},
    regressor=f"{__name__}.model:RrrModel",
    adapts_to_every_day=True,
    multi_task=True,
    search={"taps": (1, 2, 3, 4, 6, 8, 12, 16)},
    from_description=True,
)
