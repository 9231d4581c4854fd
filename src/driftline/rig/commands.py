"""`fit`, `adapt` and `decode`. Each returns the lines to print."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from driftline.errors import DeclinedError, InputError
from driftline.rig import fitting, health, outputs
from driftline.rig.decoder import Decoder
from driftline.rig.file import DecoderFile, check_output, is_adapted, is_decoder
from driftline.rig.plans import Plan, paths_of
from driftline.sources.local import header_of

LONGEST_DAY_S = 16 * 3600
# The readers name a study's keys as remedies.
AS_OPTIONS = {
    r"data\.signal": "--signal",
    r"data\.match": "`fit --match`",
    r"data\.targets": "--target",
    r"protocol\.bin_ms": "`fit --bin-ms`",
    r"[Aa]dd (it|one|the file|the copy) to data\.exclude": r"leave \1 out",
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


def fit(plan: Plan, out: Path, seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        files = [paths_of(day, Path(scratch)) for day in plan.days]
        check_output(out, [path for day in files for path in day], is_decoder)
        file = fitting.fitted(plan.study, plan.run, files, seed)
    return _saved(file, out, f"{plan.run.label}{plan.why}, fitted on {', '.join(file.fitted_on)}")


def adapt(decoder: Path, paths: Sequence[Path], out: Path, signal: str) -> list[str]:
    check_output(out, [decoder, *paths], is_adapted)
    file = DecoderFile.load(decoder)
    day = fitting.read_for(file, paths, signal, to_adapt=True)
    _check_one_day(paths)
    file = replace(fitting.adapted(file, day), adapted_to=[path.name for path in paths])
    today = health.measured(day, health.decoded_tuning(day.part, Decoder(file).decoded))
    seconds = day.part.valid.sum() * day.part.bin_s
    done = "unchanged, as it is zero-shot, for" if file.access == "zero-shot" else "adapted to"
    return [
        *_saved(file, out, f"{file.method}, {done} {', '.join(file.adapted_to)}"),
        *health.report(health.compared(file.at_fit, today), seconds),
    ]


def decode(decoder: Path, path: Path, out: Path, signal: str) -> list[str]:
    outputs.check_suffix(out)
    check_output(out, [decoder, path], outputs.is_decoded)
    file = DecoderFile.load(decoder)
    day = fitting.read_for(file, [path], signal, to_adapt=False)
    if lacking := [name for name in file.signal["channels"] if name not in day.part.channels]:
        raise InputError(
            f"{path} lacks {len(lacking)} of the decoder's channels, such as {lacking[0]}. Adapt "
            "the decoder to it first."
        )
    values = Decoder(file).decoded(day.part)
    outputs.write_decoded(out, file, values, day, header_of(path).start)
    return [f"Wrote {out}: {', '.join(file.target_names)} in {len(values):,} bins."]


def _check_one_day(paths: Sequence[Path]) -> None:
    """By hours and not by dates, as a recording may run past midnight."""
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
