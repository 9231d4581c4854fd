"""`fit`, `adapt` and `decode`. Each returns the lines to print."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from driftline.errors import DeclinedError, InputError
from driftline.recordings.channels import shown
from driftline.rig import checks, fitting, health, outputs
from driftline.rig.days import Day, check_files
from driftline.rig.decoder import Decoder
from driftline.rig.file import DecoderFile, check_output, is_adapted, is_decoder
from driftline.rig.plans import Plan, paths_of
from driftline.sources.local import header_of

LONGEST_DAY_S = 16 * 3600
MOST_OUT_OF_RANGE = 0.25  # of a file's bins
# The readers name a study's keys as remedies.
AS_OPTIONS = {
    r"data\.signal": "--signal",
    r"data\.match": "`fit --match`",
    r"data\.targets": "--target",
    r"protocol\.bin_ms": "`fit --bin-ms`",
    r"Set its date in data\.dates": "Correct its session_start_time",
    r"Keep to one, name the other in .*": "Keep to one.",
    r" (Or: )?Set data\.group to file, or add one to data\.exclude\.": " Or leave one out.",
    r"add (it|one|the file) to data\.exclude": r"leave \1 out",
    r"Add (it|one|the file) to data\.exclude": r"Leave \1 out",
    r"data\.files: | or, if each day has a folder, set data\.group to folder": "",
    r"methods\.[\w-]+\.": "--set ",
}


@contextmanager
def in_rig_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for pattern, replacement in AS_OPTIONS.items():
            message = re.sub(pattern, replacement, message)
        raise InputError(message) from error
    except DeclinedError as reason:
        remedy = str(reason).replace("data.match", "`fit --match`")
        raise InputError(f"the method cannot do this: {remedy}.") from reason
    except (MemoryError, RuntimeError) as error:  # Torch raises the second.
        if not isinstance(error, MemoryError) and "allocate memory" not in str(error):
            raise
        raise InputError(
            "there is too little memory for this. Lower the sizes in --set."
        ) from error


def fit(plan: Plan, out: Path, seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        days = plan.days[-(plan.run.training_days or len(plan.days)) :]
        files = [paths_of(day, Path(scratch)) for day in days]
        check_output(out, paths := [path for day in files for path in day], is_decoder)
        read = fitting.read_for_fit(plan.study, plan.run, files)
        file = fitting.fitted(plan.study, plan.run, read, paths, seed)
    return [
        *_saved(file, out, f"{plan.run.label}{plan.why}, fitted on {', '.join(file.fitted_on)}"),
        *_evidence(read),
        _without_signal(file),
        *(line for day in read for line in checks.warnings(day)),
    ]


def adapt(decoder: Path, paths: Sequence[Path], out: Path, signal: str) -> list[str]:
    check_output(out, [decoder, *paths], is_adapted)
    file = DecoderFile.load(decoder)
    _check_one_day(paths := [*dict.fromkeys(paths)])
    day = fitting.read_for(file, paths, signal, to_adapt=True)
    file = replace(fitting.adapted(file, day), adapted_to=[path.name for path in paths])
    today = health.measured(day, health.decoded_tuning(day.part, Decoder(file).unwatched))
    seconds = day.part.valid.sum() * day.part.bin_s
    done = "unchanged, as it is zero-shot, for" if file.access == "zero-shot" else "adapted to"
    return [
        *_saved(file, out, f"{file.method}, {done} {', '.join(file.adapted_to)}"),
        *health.report(health.compared(file.at_fit, today), seconds),
        *checks.warnings(day),
    ]


def decode(decoder: Path, path: Path, out: Path, signal: str) -> list[str]:
    outputs.check_suffix(out)
    check_output(out, [decoder, path], outputs.is_decoded)
    file = DecoderFile.load(decoder)
    day = fitting.read_for(file, [path], signal, to_adapt=False)
    if lacking := [name for name in file.signal["channels"] if name not in day.part.channels]:
        raise InputError(
            f"{path} lacks {len(lacking)} of the decoder's channels, such as {shown(lacking)[0]}. "
            "Adapt the decoder to it first."
        )
    values, statuses = Decoder(file).decoded(day.part)
    if (share := np.mean(statuses[day.part.valid] == "out of range")) > MOST_OUT_OF_RANGE:
        raise InputError(
            f"{path}: {share:.0%} of its bins are out of the decoder's range. Save it in the same "
            "units or, if it is, adapt the decoder to it first."
        )
    outputs.write_decoded(out, file, values, day, header_of(path).start)
    lines = [f"Wrote {out}: {', '.join(file.target_names)} in {len(values):,} bins."]
    if (seconds := np.sum(statuses == "") * day.part.bin_s) >= 1:
        lines.append(f"Warning: for {seconds:,.1f} s nothing was recorded, and the values are NaN.")
    if seconds := np.sum(day.part.valid & (statuses != "ok")) * day.part.bin_s:
        lines.append(f"Warning: for {seconds:,.1f} s the signal was absent or out of range.")
        lines.append(_without_signal(file))
    return [*lines, *checks.warnings(day)]


def _evidence(days: Sequence[Day]) -> list[str]:
    scores = {name: np.mean([day.held_out_r2[name] for day in days]) for name in days[0].targets}
    listed = ", ".join(f"{name} {score:.2f}" for name, score in scores.items())
    return [
        f"It used {sum(day.labelled_s for day in days):,.0f} s with labels.",
        f"Held-out R² of a quick linear model, within each day: {listed}.",
    ]


def _without_signal(file: DecoderFile) -> str:
    is_rate = dict(zip(file.output_names, file.is_rate, strict=True))
    what = [f"{n} {'is zero' if is_rate[f'{n}_0'] else 'holds'}" for n in file.target_names]
    return f"Without a signal, {' and '.join(what)}."


def _check_one_day(paths: Sequence[Path]) -> None:
    """By hours and not by dates, as a recording may run past midnight."""
    check_files(paths)
    starts = sorted((header_of(path).start.timestamp(), path) for path in paths)
    if starts[-1][0] - starts[0][0] > LONGEST_DAY_S:
        raise InputError(
            f"{starts[0][1]} and {starts[-1][1]} are of different days. Adapt to one day's files."
        )


def _saved(file: DecoderFile, out: Path, what: str) -> list[str]:
    file.save(out)
    channels, bin_ms = len(file.signal["channels"]), 1000 * file.signal["bin_s"]
    lines = [f"Wrote {out}: {what}. It takes {channels} channels in {bin_ms:g} ms bins."]
    if file.source.arrays:
        lines.append(
            f"It holds the source recordings' signal and behaviour, as {file.method} needs them to "
            "adapt. Share it only as you would share those."
        )
    return lines
