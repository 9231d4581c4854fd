"""Calls a method on stored parts, and times it."""

import pkgutil
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter

from driftline.bundle import Bundle, load_info
from driftline.context import Context
from driftline.errors import DeclinedError, InputError
from driftline.models.storage import from_bundle, to_bundle
from driftline.part import Part
from driftline.workflow.steps.checkpoints import resume
from driftline.workflow.steps.granted import ClassNames, Granted, class_names

Timing = dict[str, Any]

FEATURE_SAMPLES = 800
CLASS_NAMES = "class names"  # beside a model's fields, none of which can have this name


class Inputs(BaseModel, extra="forbid"):
    """The inputs of a `fit` or, with a `day`, an `adapt`. One for all targets gets no model."""

    source: list[Granted]
    model: list[Path] = []
    day: Granted | None = None
    choice: Path | None = None


def train(
    out: Path, *, call: dict[str, Any], checkpoint: Path | None = None, **inputs: Any
) -> Timing:
    """Calls a method's `fit` or `adapt`, and stores the model."""
    with _method(out, call, checkpoint) as (function, timing):
        arguments, classes = _arguments(call, Inputs(**inputs))
        (to_bundle(function(*arguments)) | classes).save(out)
    return timing


def stack(
    out: Path, *, calls: list[dict[str, Any]], cases: list[Inputs], checkpoint: Path | None = None
) -> Timing:
    """Several calls of a `Stackable` at once. The result is a folder with a model for each."""
    function, context = pkgutil.resolve_name(calls[0]["function"]), _context(calls[0])
    checkpoints, stopwatch = resume(checkpoint)
    out.mkdir()
    prepared, classes = {}, {}
    for index, (call, inputs) in enumerate(zip(calls, cases, strict=True)):
        with _declining(out / str(index)):
            arguments, classes[index] = _arguments(call, inputs)
            prepared[index] = function.prepare(*arguments)
    models = function.together(list(prepared.values()), replace(context, checkpoints=checkpoints))
    timing = stopwatch.read() | {"device": context.device}
    for index, model in zip(prepared, models, strict=True):
        (to_bundle(model) | classes[index]).save(out / str(index))
    return timing


def unstack(out: Path, *, stack: Path, index: int) -> None:
    shutil.copyfile(stack / str(index), out)


def predict(out: Path, *, call: dict[str, Any], model: list[Path], day: Granted) -> Timing:
    """Stores predictions for each bin or, of a class target, a score for each trial and class."""
    with _method(out, call) as (function, timing):
        (whole, classes), part, context = _model(call, model), day.part({}), _context(call)
        predictions, info = function(whole, part, context), {}
        if names := classes.get(context.target):
            predictions = predictions if call.get("by_trial") else part.window_means(predictions)
            info = {"classes": names}
        Bundle({"predictions": predictions.astype(np.float32)}, info).save(out)
    return timing


def probe(out: Path, *, call: dict[str, Any], model: list[Path], day: Granted) -> None:
    with _method(out, call) as (function, _):
        Bundle(function(_model(call, model)[0], day.part({}), _context(call))).save(out)


def diagnostics(out: Path, *, call: dict[str, Any], model: list[Path], days: list[Granted]) -> None:
    """Stores what `Diagnostics.figures` shows of a source model, for the report's figures."""
    with _method(out, call) as (function, _):
        (whole, classes), parts = _model(call, model), [day.part({}) for day in days]
        drawn = function(whole, parts, _settings(call, None), _context(call))
        (drawn | Bundle(info={"classes": classes[""]} if "" in classes else {})).save(out)


def features(out: Path, *, call: dict[str, Any], model: list[Path], day: Granted) -> None:
    """The first seed's features, in evenly spaced bins of the windows."""
    with _method(out, call) as (function, _):
        part = day.part({})
        bins = np.flatnonzero(part.in_window)
        bins = bins[np.linspace(0, len(bins) - 1, min(len(bins), FEATURE_SAMPLES)).astype(int)]
        values = function(_model(call, model)[0], part, _context(call))
        Bundle({"features": values[0, bins], "bins": bins}).save(out)


@contextmanager
def _method(
    out: Path, call: dict[str, Any], checkpoint: Path | None = None
) -> Iterator[tuple[Callable[..., Any], Timing]]:
    """The method's function under a stopwatch. Its last argument is the context."""
    function, timing = pkgutil.resolve_name(call["function"]), Timing()

    def timed(*arguments: Any) -> Any:
        checkpoints, stopwatch = resume(checkpoint)
        result = function(*arguments[:-1], replace(arguments[-1], checkpoints=checkpoints))
        timing.update(stopwatch.read(), device=call["device"])
        return result

    with _declining(out):
        yield timed, timing


@contextmanager
def _declining(out: Path) -> Iterator[None]:
    """If a method declines, its reason becomes the result."""
    try:
        yield
    except DeclinedError as reason:
        Bundle(info={"declined": str(reason)}).save(out)


def _arguments(call: dict[str, Any], inputs: Inputs) -> tuple[list[Any], Bundle]:
    """And the names of the model's classes, which it keeps for good."""
    *model, names = _model(call, inputs.model) if inputs.model else [class_names(inputs.source)]
    settings = _settings(call, inputs.choice)
    source = tuple(day.part(names) for day in inputs.source)
    classes = Bundle(info={CLASS_NAMES: names} if names else {})
    if inputs.day is None:
        return [*model, source, settings, _context(call)], classes
    return [*model, inputs.day.part(names), settings, _context(call, source)], classes


def _model(call: dict[str, Any], model_files: list[Path]) -> tuple[Any, ClassNames]:
    """The model that these files make up, and the names of its classes."""
    model = reduce(or_, map(Bundle.load, model_files))
    if "declined" in model.info:
        raise DeclinedError(model.info["declined"])
    return from_bundle(call["model"], model), model.info.get(CLASS_NAMES, {})


def _settings(call: dict[str, Any], choice: Path | None) -> Any:
    """With a `choice`, the call lists the settings of every candidate."""
    values = call["settings"][load_info(choice)["chosen"]] if choice else call["settings"]
    settings_class = pkgutil.resolve_name(call["settings_class"])
    return TypeAdapter(settings_class).validate_python(values)


def _context(call: dict[str, Any], source: tuple[Part, ...] = ()) -> Context:
    if (device := call["device"]) != "cpu":
        import torch  # Linear methods do without it.

        if not torch.cuda.is_available():
            raise InputError(
                f"torch {torch.__version__} finds no CUDA GPU here. Use `device: cpu`."
            )
    seeds, target = tuple(range(call["seeds"])), call.get("target", "")
    return Context(seeds=seeds, device=device, source=source, target=target)
