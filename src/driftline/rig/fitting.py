"""Calling a method's stages as a study would, but in memory and on whole recordings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftline.bundle import Bundle
from driftline.config.runs import Run
from driftline.config.schema import Study
from driftline.config.validation import parse, plain
from driftline.context import Context
from driftline.dead_channels import find_dead
from driftline.errors import DeclinedError
from driftline.methods.interface import Stage
from driftline.methods.registry import load_method
from driftline.models.in_memory import Stages
from driftline.part import Part
from driftline.protocols.access import ACCESS
from driftline.protocols.settings import Target
from driftline.recordings.settings import Reading
from driftline.rig import checks, health
from driftline.rig.days import Day, read_day, subject_of
from driftline.rig.file import DecoderFile
from driftline.rig.migration import named_as
from driftline.rig.watchdog import ranges_of


def read_for_fit(study: Study, run: Run, files_by_day: Sequence[Sequence[Path]]) -> list[Day]:
    days = [read_day(paths, _reading(study), _targets(study)) for paths in files_by_day]
    checks.check_for_fit(days, run.adaptation)
    return days


def fitted(
    study: Study, run: Run, days: Sequence[Day], paths: Sequence[Path], seed: int
) -> DecoderFile:
    """Ready for its last day."""
    method, targets, reading = run.method, _targets(study), _reading(study)
    stage, last = run.adaptation, days[-1]
    behaviour = np.hstack([each.known_labels for each in last.part.targets.values()])
    # Later files are read alike, even if they hold other series or finer bins.
    signal, bin_ms = last.overview.info["signal_name"], round(1000 * last.part.bin_s, 6)
    file = DecoderFile(
        method=run.name,
        access=run.access,
        settings=run.stage_settings,
        seed=seed,
        subject="" if study.data.mixed_subjects else next(filter(None, map(subject_of, paths)), ""),
        reading=plain(replace(reading, signal=signal, bin_ms=bin_ms)),
        targets=[last.targets[n] | {"name": n, "from": plain(t)} for n, t in targets.items()],
        multi_task=run.multi_task,
        signal=last.signal,
        fitted_on=[path.name for path in paths],
        adapted_to=[],
        fitted=Bundle(),
        today=Bundle(),
        at_fit=health.measured(last, health.tuning(last.part, behaviour)),
        source=_packed(days) if isinstance(stage, Stage) and stage.needs_source else Bundle(),
    )
    models = Bundle()
    for key, source in _by_model(file, [day.part for day in days]).items():
        models |= _finite(_stages(file).fit(source, Context(seeds=(seed,)))).under(key)
    file = replace(file, fitted=models)
    return adapted(file, last) if method.adapts_to_every_day else _for_day(file, last, models)


def adapted(file: DecoderFile, day: Day) -> DecoderFile:
    """From the model as it was fitted, so that one bad day does not carry over."""
    stages, context = _stages(file), Context(seeds=(file.seed,))
    granted = _by_model(file, [day.part]) if ACCESS[file.access].labels else {}
    source, models = _unpacked(file.source), Bundle()
    for key, own_source in _by_model(file, source).items():
        (part,) = granted.get(key, [replace(day.part, targets={})])
        models |= stages.adapt(file.fitted.inner(key), part, own_source, context).under(key)
    return _for_day(file, day, _finite(models))


def read_for(file: DecoderFile, paths: Sequence[Path], signal: str, to_adapt: bool) -> Day:
    """With behaviour only if the method adapts by labels."""
    has_labels = to_adapt and ACCESS[file.access].labels
    wanted = {each["name"]: each for each in file.targets if has_labels}
    reading = parse(Reading, file.reading | ({"signal": signal} if signal else {}))
    day = read_day(paths, reading, {n: parse(Target, each["from"]) for n, each in wanted.items()})
    overview = named_as(file.at_fit.info["channels"], day.overview)
    day = replace(day, overview=overview, part=_renamed(day.part, overview.info["channels"]))
    checks.check_suits(file, day, paths)
    if to_adapt:
        checks.check_for_adapt(file, day, load_method(file.method).adapt[file.access])
    return day


def _reading(study: Study) -> Reading:
    return Reading(signal=study.data.signal, match=study.data.match, bin_ms=study.protocol.bin_ms)


def _targets(study: Study) -> dict[str, Target]:
    return {name: entry.resolved for name, entry in study.data.targets.items()}


def _renamed(part: Part, channels: Sequence[str]) -> Part:
    tasks = {name: _renamed(each, channels) for name, each in part.targets.items()}
    return replace(part, channels=tuple(channels), targets=tasks)


def _stages(file: DecoderFile) -> Stages:
    return Stages(load_method(file.method), file.access, file.settings)


def _finite(model: Bundle) -> Bundle:
    if not all(np.isfinite(each).all() for each in model.arrays.values() if each.dtype == "f4"):
        raise DeclinedError("its training diverged")
    return model


def _by_model(file: DecoderFile, days: Sequence[Part]) -> dict[str, list[Part]]:
    """The days with the labels of each model, by its key in the file."""
    if file.multi_task:
        return {"all": [*days]}
    return {str(i): [day.targets[name] for day in days] for i, name in enumerate(file.target_names)}


def _for_day(file: DecoderFile, day: Day, models: Bundle) -> DecoderFile:
    part, signal = day.part, day.signal
    samples = part.signal[part.valid][:, [part.channels.index(n) for n in signal["channels"]]]
    usual = {"means": samples.mean(axis=0, dtype=np.float64), "ranges": ranges_of(samples)}
    reading = file.reading | {"signal": day.overview.info["signal_name"]}
    dead = find_dead(part).to_bundle() if ACCESS[file.access].signal else Bundle()
    today = models | Bundle(usual) | dead.under("dead")
    return replace(file, reading=reading, signal=signal, today=today)


def _packed(days: Sequence[Day]) -> Bundle:
    packed = Bundle(info={"days": len(days)})
    for index, part in enumerate(day.part for day in days):
        labels = {f"labels/{name}": each.known_labels for name, each in part.targets.items()}
        stored = part.to_bundle() | Bundle(labels, {"targets": [*part.targets]})
        packed |= stored.under(str(index))
    return packed


def _unpacked(packed: Bundle) -> list[Part]:
    days = []
    for day in (packed.inner(str(index)) for index in range(packed.info.get("days", 0))):
        part = Part.from_bundle(day)
        tasks = {n: replace(part, labels=day.arrays[f"labels/{n}"]) for n in day.info["targets"]}
        days.append(replace(part, targets=tasks))
    return days
