"""What a method declares. Its functions are named by import string, so this needs no torch.

    fit(source: Sequence[Part], settings, context) -> Bundle
    fit(model: Bundle, source, settings, context) -> Bundle    if it starts from another's
    adapt(model: Bundle, day: Part, settings, context) -> Bundle
    adapt(day: Part, settings, context) -> Bundle           if it serves all targets
    predict(model: Bundle, part: Part, context) -> array (seed, time, output)
    classify(model: Bundle, part: Part, context) -> array (seed, trial, class)
    probe(model: Bundle, part: Part, context) -> {name: array (seed,)}, for the report
    features(model: Bundle, part: Part, context) -> array (seed, time, feature)
    stream(model: Bundle, channels, bin_s, context) -> step
    step(one bin: array (channel,)) -> array (seed, output), equal to `predict` on one segment

A method that can adapt to `rest` is given that as its day, and each source's as `Part.rest`.
Without `classify`, a class is decoded as `predict`'s largest mean output over the trial.
Any of them may raise `DeclinedError`. Methods that name the same stage with equal settings share
its result.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any

from driftline.settings import Settings

# For estimates of training time. These settings multiply the number of steps.
LENGTHS = (
    *("steps", "adapt_steps", "shot_steps", "spiking_steps", "synthesis_steps"),
    *("epochs", "adapt_epochs", "passes", "cycles"),
)
# A step's cost grows with these powers of them. Wide layers use the processor better, so it does
# not grow with the square of a width.
STEP_COST = {"width": 1.3, "neurons": 1.3, "window_ms": 0.5, "crop_ms": 1.0}
STEP_COST |= dict.fromkeys(("depth", "encoder_layers", "networks", "ticks"), 1.0)
STEP_COST |= dict.fromkeys(("crops", "trials", "adapt_crops", "adapt_trials"), 1.0)
STEP_COST |= {"windows": 0.5}  # SPINT's identities cost the same for any batch.
USUAL_BINS = 12_000  # in ten minutes
GPU_SPEED_UP, GPU_FLOOR = 25, 0.2  # Unmeasured. A small step costs its kernel launches.


@dataclass(frozen=True)
class Stage:
    """A `fit` or an `adapt`."""

    function: str
    settings: type[Settings] = Settings
    trains: bool = False  # by seeded gradient descent: it may use a GPU, and gets its own job
    # If it trains: rough CPU seconds a seed, for ten minutes of 96 channels. It sizes the jobs.
    seconds: float = 10.0
    on_gpu: bool = True  # if it trains, and there is one
    plain: bool = False  # It gets its settings as a dict, since their class cannot be imported.
    # If the function is a `Stackable`: the settings in which stacked variants may differ.
    stacks: tuple[str, ...] | None = None
    needs_source: bool = False
    any_channels: bool = False  # It adapts to a day that shares no channel with the source.
    # It sees neither the model nor any label, so it runs once. Its result is added to each model.
    serves_all_targets: bool = False
    read_out: str | None = None  # an `adapt` with no settings, which then gets each target's labels

    def seconds_with(self, settings: Mapping[str, Any], model: float, on_gpu: bool) -> float:
        """Its steps times the cost of each. `model` is the `step_cost` of one that it adapts."""
        ratios, cost = self._ratios(settings), model * self.step_cost(settings)
        if epochs := settings.get("whole_epochs"):
            ratios["steps"] *= epochs * USUAL_BINS / settings["windows"] / settings["steps"]
        steps = math.prod(ratios.get(name, 1) for name in LENGTHS)
        return self.seconds * steps * (max(cost / GPU_SPEED_UP, GPU_FLOOR) if on_gpu else cost)

    def step_cost(self, settings: Mapping[str, Any]) -> float:
        """Relative to the defaults'."""
        ratios = self._ratios(settings)
        return math.prod(ratios.get(name, 1) ** power for name, power in STEP_COST.items())

    def _ratios(self, settings: Mapping[str, Any]) -> dict[str, float]:
        known = (f for f in fields(self.settings) if f.name in (*LENGTHS, *STEP_COST))
        return {f.name: settings[f.name] / f.default for f in known if f.default}

    def grows_with_data(self, settings: Mapping[str, Any]) -> bool:
        """Unless it takes a set number of steps."""
        return bool(settings.get("whole_epochs")) or not any(n.endswith("steps") for n in settings)


class OnNewDay(Enum):
    """The two answers to a new day that need no code."""

    KEEP = "keep the source model"
    REFIT = "fit afresh on the labels that are handed over"


RESCALE = Stage("driftline.training.frontend:rescale")
RESCALED_KEPT_OR_REFITTED: Mapping[str, Stage | OnNewDay] = {
    "unlabelled": RESCALE,
    "zero-shot": OnNewDay.KEEP,
    "few-shot": OnNewDay.REFIT,
    "oracle": OnNewDay.REFIT,
}


@dataclass(frozen=True, kw_only=True)
class Method:
    summary: str
    fit: Stage
    starts_from: Stage | None = None  # another method's fit, whose stored model `fit` is given
    adapt: Mapping[str, Stage | OnNewDay]  # by access class; the first is the default
    predict: str | None  # none if it only classifies
    classify: str | None = None
    probe: str | None = None
    features: str | None = None
    # portrait(source model, source days' test parts, the adapt settings, context) -> Bundle
    # With `rest` access, the new person's test part comes last, with their rest.
    portrait: str | None = None
    stream: str | None = None
    # Where predicting can be slow: rough CPU seconds as in `Stage`, from the fit's settings.
    predict_seconds: Callable[[Any], float] = lambda settings: 0
    adapts_to_every_day: bool = False  # Its model decodes no day, not even a source, until adapted.
    multi_task: bool = False  # One model gets every target's labels, in `Part.tasks`.
    causal: bool = True  # given a causal filter, a prediction depends on no later bin
    search: Mapping[str, Sequence[float]] = field(default_factory=dict)  # what `tune` may try
    from_description: bool = False  # No full account could be read, so this is only in its style.
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where not its settings' own
    fixed: tuple[str, ...] = ()  # settings that a study cannot change
    # What its functions load by import string, given the fit's settings. It joins their keys.
    loads: Callable[[Any], Sequence[str]] = lambda settings: ()
    root: str = ""  # for a user's class, the folder that it may be imported from
    folder: str = ""  # and the one that it runs in
    extra: str = ""  # of Driftline's, if it needs one

    @property
    def stages(self) -> list[Stage]:
        found = self.starts_from, self.fit, *self.adapt.values()
        return [each for each in found if isinstance(each, Stage)]

    @property
    def trains(self) -> bool:
        return any(stage.trains for stage in self.stages)


def trial_classifier(summary: str, fit: Stage, classify: str) -> Method:
    """One that gives a trial's class from its whole window, and reads no bin after that."""
    return Method(
        summary=summary,
        fit=fit,
        adapt={"zero-shot": OnNewDay.KEEP, "oracle": OnNewDay.REFIT},
        predict=None,
        classify=classify,
        search={"offset_sd": (0.3, 1), "noise_sd": (0.2, 1), "peak_rate": (1e-3, 5e-3)},
    )
