"""What a method declares. Its code is named by import string, so planning needs no torch.

A model is a frozen dataclass of arrays, plain values and other such dataclasses. Stages make them:

    fit(source: Sequence[Part], settings, context) -> model
    fit(model, source, settings, context) -> model          if it starts from another's
    adapt(model, day: Part, settings, context) -> model
    adapt(day: Part, settings, context) -> fields to add    if it serves all targets

and they decode:

    regressor.predict(part, context) -> array (seed, time, output)
    regressor.stream(channels, bin_s, context) -> step      if it is causal
    step(one bin: array (channel,)) -> array (seed, output), equal to `predict` on one segment
    classifier.classify(part, context) -> array (seed, trial, class)

A method that can adapt to `rest` is given that as its day, and each source day's as `Part.rest`.
Without a classifier, a class is decoded as `predict`'s largest mean output over the trial.
Any of them may raise `DeclinedError`. Methods that name the same stage with equal settings share
its result. Methods import the types in these signatures from here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from driftline.bundle import Array
from driftline.context import Context
from driftline.part import Part, Step
from driftline.settings import Settings


@dataclass(frozen=True)
class Stage:
    """A `fit` or an `adapt`."""

    function: str
    settings: type[Settings] = Settings
    trains: bool = False  # by seeded gradient descent: it may use a GPU, and gets its own job
    seconds: float = 10.0  # If it trains: rough CPU time a seed, for ten minutes of 96 channels.
    # If the function is a `Stackable`: the settings in which stacked variants may differ.
    stacks: tuple[str, ...] | None = None

    # Of a fit:
    returns: str | None = None  # the class of its model, if that is not the method's
    starts_from: "Stage | None" = None  # another method's fit, whose stored model it is given

    # Of an adapt:
    needs_source: bool = False
    any_channels: bool = False  # It adapts to a day that shares no channel with the source.
    # It sees neither the model nor any label, so it runs once. Its result is added to each model.
    serves_all_targets: bool = False
    read_out: "Stage | None" = None  # follows that, with each target's model and labels


class OnNewDay(Enum):
    """The two answers to a new day that need no code."""

    KEEP = "keep the source model"
    REFIT = "fit afresh on the labels that the access class grants"


RESCALE = Stage("driftline.methods.regressor:rescale")
RESCALED_KEPT_OR_REFITTED: Mapping[str, Stage | OnNewDay] = {
    "unlabelled": RESCALE,
    "zero-shot": OnNewDay.KEEP,
    "few-shot": OnNewDay.REFIT,
    "oracle": OnNewDay.REFIT,
}


@dataclass(frozen=True, kw_only=True)
class Method:
    """A way to fit a decoder, and to adapt it to a new day under each access class."""

    summary: str
    fit: Stage
    adapt: Mapping[str, Stage | OnNewDay]  # by access class; the first is the default
    regressor: str | None = None  # the class of its model, if that decodes each bin
    classifier: str | None = None  # and if it classifies each trial
    causal: bool = True  # given a causal filter, a prediction depends on no later bin
    multi_task: bool = False  # One model gets every target's labels, in `Part.tasks`.
    adapts_to_every_day: bool = False  # Its model decodes no day, not even a source, until adapted.
    search: Mapping[str, Sequence[float]] = field(default_factory=dict)  # what `tune` may try
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where not its settings' own
    fixed: tuple[str, ...] = ()  # settings that a study cannot change
    from_description: bool = False  # No full account could be read, so this is only in its style.
    extra: str = ""  # of Driftline's, if it needs one

    @property
    def stages(self) -> list[Stage]:
        found = self.fit.starts_from, self.fit, *self.adapt.values()
        return [each for each in found if isinstance(each, Stage)]

    @property
    def trains(self) -> bool:
        return any(stage.trains for stage in self.stages)

    @property
    def streams(self) -> bool:
        return bool(self.regressor) and self.causal

    @property
    def model(self) -> str:
        """The class of its adapted model; its regressor's, if it has two."""
        return str(self.regressor or self.classifier)

    def model_for(self, stage: Stage) -> str:
        """The class of the model that this stage of its is given."""
        return (stage.starts_from or self.fit).returns or self.model

    def settings_for(self, stage: Stage) -> type:
        """The class of the settings that it is given."""
        return stage.settings


def trial_classifier(summary: str, model: str, settings: type[Settings], seconds: float) -> Method:
    """The method of a `TrialClassifier`, which reads no bin after a trial's window."""
    return Method(
        summary=summary,
        fit=Stage(f"{model}.fit", settings, trains=True, seconds=seconds, returns=model),
        adapt={"zero-shot": OnNewDay.KEEP, "oracle": OnNewDay.REFIT},
        classifier=model,
        search={"offset_sd": (0.3, 1), "noise_sd": (0.2, 1), "peak_rate": (1e-3, 5e-3)},
    )
