"""Whether recordings can make a decoder, and whether a later one suits it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from driftline.errors import InputError, about
from driftline.methods.interface import OnNewDay, Stage
from driftline.names import folded
from driftline.recordings import agreement
from driftline.recordings.channels import why_unmatched
from driftline.recordings.losses import losses
from driftline.recordings.outliers import OUTLYING
from driftline.rig.days import Day, subject_of
from driftline.rig.file import DecoderFile
from driftline.scoring.decodability import undecodable

FEWEST_TO_FIT_S, FEWEST_TO_ADAPT_S = 30, 5


def check_for_fit(days: Sequence[Day], adaptation: Stage | OnNewDay) -> None:
    agreement.check_together({day.name: day.overview for day in days})
    first = days[0]
    for day in days:
        for target, found in day.targets.items():
            agreement.check_labels(target, (first.name, first.targets[target]), (day.name, found))
        with about(day.name):
            if day.overview.info["match"] == "none" and not _takes_any_channels(adaptation):
                raise InputError(
                    "nothing says which of its channels is which on another day, so `adapt` could "
                    "never match them. Set data.match to electrode, to pool each electrode's "
                    "units, or to position."
                )
            if not _takes_any_channels(adaptation):
                _check_shared(days[-1].part.channels, day, days[-1].name)
            if day.labelled_s < FEWEST_TO_FIT_S:
                raise InputError(
                    f"it has {day.labelled_s:.3g} s with labels, and fitting takes at least "
                    f"{FEWEST_TO_FIT_S} s of each day. Record several minutes."
                )
            _check_decodable(day)


def check_for_adapt(file: DecoderFile, day: Day, adaptation: Stage | OnNewDay) -> None:
    with about(day.name):
        if not _takes_any_channels(adaptation):
            _check_shared(file.at_fit.info["channels"], day, "the decoder")
        if (seconds := day.part.valid.sum() * day.part.bin_s) < FEWEST_TO_ADAPT_S:
            raise InputError(
                f"it has {seconds:.3g} s of signal, and adapting takes at least "
                f"{FEWEST_TO_ADAPT_S} s. Record three minutes or more."
            )
        if not day.overview.arrays["alive"].any():
            raise InputError("every channel is flat or silent. Check the array, and record again.")
        if why := agreement.mixed_units(day.overview.info):
            raise InputError(f"{why}. Save it in one.")
        if day.labelled_s >= FEWEST_TO_FIT_S:
            _check_decodable(day)


def check_suits(file: DecoderFile, day: Day, paths: Sequence[Path]) -> None:
    for path in paths:
        subject = subject_of(path)
        if subject and file.subject and folded(subject) != folded(file.subject):
            raise InputError(
                f"{path} is of subject {subject}, but the decoder of {file.subject}. Fit one for "
                f"{subject} or, if they are the same, correct the file's subject_id."
            )
    agreement.check_signals(("the decoder", file.signal), (day.name, day.signal))
    agreement.check_magnitudes(("the decoder's data", file.signal), (day.name, day.signal))
    agreement.check_not_renumbered(("the decoder", file.at_fit), (day.name, day.overview))
    wanted = {each["name"]: each for each in file.targets}
    for target, found in day.targets.items():
        agreement.check_labels(target, ("the decoder", wanted[target]), (day.name, found))


def warnings(day: Day) -> Iterator[str]:
    """The rig has no report, so it also tells of small losses of labels."""
    info = day.overview.info
    found = [f"{n:,} {what} were ignored" for what, n in info["faults"].items() if OUTLYING in what]
    found += losses(info)
    if day.labelled_s >= FEWEST_TO_FIT_S:
        found += filter(None, (undecodable(*each) for each in day.held_out_r2.items()))
    return (f"Warning: {day.name}: {each}." for each in found)


def _takes_any_channels(adaptation: Stage | OnNewDay) -> bool:
    return (
        adaptation.any_channels if isinstance(adaptation, Stage) else adaptation is OnNewDay.REFIT
    )


def _check_shared(channels: Sequence[str], day: Day, whose: str) -> None:
    if why := why_unmatched(channels, day.part.channels):
        raise InputError(
            f"it shares no channel with {whose}, as {why}. Name them alike, or set data.match."
        )


def _check_decodable(day: Day) -> None:
    scores = np.nan_to_num([*day.held_out_r2.values()])  # A flat target has none.
    if why := undecodable([*day.held_out_r2][scores.argmax()], scores.max()):
        raise InputError(f"{why}.")
