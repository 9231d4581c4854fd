"""The files of a folder that can share a study, by the checks that the study would make."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.names import folded, named, naturally
from driftline.onboarding import proposal
from driftline.onboarding.inspection import Inspection
from driftline.recordings.agreement import Described, check_signals, misfits
from driftline.scoring.decodability import undecodable
from driftline.sources.dates import placeholders

FEWEST_TRIALS = 5


def choose_files(files: Sequence[Inspection]) -> tuple[list[Inspection], dict[Path, str]]:
    """The files that can share a study, and for each other, why not."""
    left_out = {f.path: "it has no readable signal" for f in files if not f.signals}
    too_short = [file.path for file in files if 0 < file.trial_count < FEWEST_TRIALS]
    left_out |= dict.fromkeys(too_short, "it has too few trials")
    kept = [file for file in files if file.path not in left_out]
    needs: list[tuple[str, Callable[[Inspection], Collection[str]]]] = [
        ("subject", lambda file: [""] if file.is_eeg else [file.header.subject]),
        ("behaviour", lambda file: [""] if file.is_eeg else proposal.with_units(file)),
    ]
    if any(len(file.signals) > 1 for file in kept):
        needs.append(("signal", lambda file: file.signals))
    for what, names_in in needs:
        names = [name for file in kept for name in names_in(file)]
        if not names:
            raise InputError(f"no usable file has a {what}. Try `driftline inspect` on one.")
        counts = Counter(map(folded, names))
        usual = max(names, key=lambda name: counts[folded(name)])
        unfit = [file.path for file in kept if not named(usual, names_in(file))]
        left_out |= dict.fromkeys(unfit, f"its {what} is not {usual or 'unnamed'}")
        kept = [file for file in kept if file.path not in left_out]
    for check in _undated, _unlike, _misfitting, _undecodable:
        left_out |= check(kept)
        kept = [file for file in kept if file.path not in left_out]
    return kept, left_out


def _undated(files: Sequence[Inspection]) -> dict[Path, str]:
    """Different people may have been recorded decades apart."""
    dates: dict[str, dict[Path, date]] = defaultdict(dict)
    for file in files:
        dates[folded(file.header.subject)][file.path] = file.header.start.date()
    found = {path: why for own in dates.values() for path, why in placeholders(own).items()}
    return {path: f"{why}; or set it in data.dates" for path, why in found.items()}


def _unlike(files: Sequence[Inspection]) -> dict[Path, str]:
    """Those whose signal does not go with that of the file that most agree with."""
    match = {"match": proposal.matching(files)}
    pairs = zip(files, proposal.overviews_of(files), strict=True)
    described = [(file.path.name, overview.info | match) for file, overview in pairs]

    def against(usual: Described) -> dict[Path, str]:
        found = {}
        for file, other in zip(files, described, strict=True):
            try:
                check_signals(usual, other, resampled=True)
            except InputError as error:
                found[file.path] = str(error).partition(". ")[0]
        return found

    return min(map(against, described), key=len)


def _misfitting(files: Sequence[Inspection]) -> dict[Path, str]:
    files = sorted(files, key=lambda file: (file.header.start, naturally(str(file.path))))
    targets = proposal.proposed_targets(files)
    top, overviews = os.path.commonpath([file.path.parent for file in files]), {}
    for file, each in zip(files, proposal.overviews_of(files), strict=True):
        known = each.info["behaviour"]
        behaviour = {folded(name): known[name] for name in _chosen(file, targets) if name in known}
        overviews[str(file.path.relative_to(top))] = each | Bundle(info={"behaviour": behaviour})
    return {Path(top, name): why for name, why in misfits(overviews).items()}


def _undecodable(files: Sequence[Inspection]) -> dict[Path, str]:
    """If every file is so, that is for the study to show."""
    found, signal, targets = {}, proposal.shared_signal(files)[0], proposal.proposed_targets(files)
    for file in files:
        scores = file.held_out_r2[proposal.signal_in(file, signal)]
        reasons = [undecodable(name, scores.get(name, np.nan)) for name in _chosen(file, targets)]
        if reasons and all(reasons):
            found[file.path] = reasons[0].partition(". ")[0]
    return found if len(files) - len(found) > 1 else {}


def _chosen(file: Inspection, targets: dict[str, Any]) -> list[str]:
    """Its series behind the targets, each of which names a series or its container."""
    names = [each for each in targets.values() if isinstance(each, str)]
    return [
        name
        for name, each in file.targets.items()
        if any(named(word, names) for word in (name, each.path.split("/")[-2:][0]))
    ]
