"""Whether recordings can be decoded alike. Each is given by its overview, or by that's `info`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.recordings.fingerprints import copies, share_their_noise
from driftline.recordings.magnitude import (
    OTHER_UNITS,
    OTHER_UNITS_IN_EEG,
    OTHER_UNITS_IN_MOVEMENT,
    in_other_units,
)

Described = tuple[str, Mapping[str, Any]]  # a name, and an overview's `info`
LAYOUT = "bin_s", "unit", "match", "numbering", "column_names"  # what `check_signals` reads
REMEDY = "Save them alike, or add the file to data.exclude."
MOST_IN_OTHER_UNITS = 0.1  # of the bins; artefacts take a few hundredths
BETTER_SHIFTED = 0.2  # in the correlation between two days' levels


def check_together(overviews: Mapping[str, Bundle], resampled: bool = False) -> None:
    """The days of a study or a decoder, or the files of a day, by name and earliest first."""
    layouts: dict[str, Described] = {}
    for name, each in overviews.items():
        layouts.setdefault(str([each.info[key] for key in LAYOUT]), (name, each.info))
    for one, other in combinations(layouts.values(), 2):
        check_signals(one, other, resampled)
    first, *others = overviews
    for name in others:
        check_not_renumbered((first, overviews[first]), (name, overviews[name]))
    for name, why in misfits(overviews).items():
        raise InputError(f"{name}: {why}. Add the file to data.exclude, or save it again.")


def misfits(overviews: Mapping[str, Bundle]) -> dict[str, str]:
    """Those in other units than the rest, and those that repeat an earlier one, with the reason."""
    described = [(name, each.info) for name, each in overviews.items()]
    found = dict(reversed([*_in_other_units(described)]))  # with the first reason of each
    found |= {name: why for name, each in overviews.items() if (why := mixed_units(each.info))}
    names = [name for name in overviews if name not in found]
    repeats = copies([overviews[name].arrays["fingerprints"] for name in names])
    sketches = [overviews[name].arrays["sketch"] for name in names]
    for earlier, later in combinations(range(len(names)), 2):
        if later not in repeats and share_their_noise(sketches[earlier], sketches[later]):
            repeats[later] = earlier
    for copy, earlier in repeats.items():
        found[names[copy]] = f"it holds the same signal as {names[earlier]}, in whole or in part"
    return found


def mixed_units(info: Mapping[str, Any]) -> str:
    if (share := info["bins_in_other_units"] / max(info["observed_bins"], 1)) < MOST_IN_OTHER_UNITS:
        return ""
    return f"{share:.0%} of its bins are far larger or smaller than the rest, as in other units"


def check_not_renumbered(first: tuple[str, Bundle], later: tuple[str, Bundle]) -> None:
    """Ids from 1 to 95 may lack the 96th electrode, or be the row numbers of any 95.

    The channels' levels show which: they agree far better once the missing ids are put in place.
    """
    few, many = sorted((first[1], later[1]), key=lambda each: len(each.info["channels"]))
    count, lacking = len(few.info["channels"]), len(many.info["channels"])
    if count == lacking or count < 16 or few.info["channels"] != many.info["channels"][:count]:
        return
    short, long = (np.sqrt(each.arrays["level"]) for each in (few, many))
    shifted = [np.r_[long[:cut], long[cut + lacking - count :]] for cut in range(count + 1)]
    with np.errstate(all="ignore"):  # Flat levels show nothing.
        agreement = np.corrcoef(short, shifted)[0, 1:]
    if agreement.max() > max(agreement[-1] + BETTER_SHIFTED, 0.6):
        raise InputError(
            f"{first[0]} and {later[0]}: one has {count} channels and the other {lacking}, and "
            f"their levels show that those after the first {agreement.argmax()} were renumbered. "
            "Save them with their own ids or a `label` column."
        )


def check_signals(first: Described, later: Described, resampled: bool = False) -> None:
    (first_name, one), (name, other) = first, later
    if not resampled and not math.isclose(one["bin_s"], other["bin_s"], rel_tol=0.01):
        raise InputError(
            f"{name} has {1000 * other['bin_s']:.4g} ms bins, but {first_name} has "
            f"{1000 * one['bin_s']:.4g} ms. Set protocol.bin_ms to a multiple of both."
        )
    if one["unit"].lower() != other["unit"].lower():
        raise InputError(
            f"{name} has its signal in '{other['unit']}', but {first_name} in "
            f"'{one['unit']}'. {REMEDY}"
        )
    if why := _other_numbering(one, other) or _other_columns(one, other):
        raise InputError(f"{first_name} and {name}: {why}")


def check_magnitudes(usual: Described, later: Described) -> None:
    for name, why in _in_other_units([usual, later]):
        raise InputError(f"{name}: {why}. Save it in the same units.")


def check_labels(target: str, first: Described, later: Described) -> None:
    expected, found = (f"{of['outputs']} columns in '{of['unit']}'" for _, of in (first, later))
    if expected.lower() != found.lower():
        raise InputError(
            f"{later[0]}: target '{target}' has {found}, but in {first[0]} it has "
            f"{expected}. {REMEDY}"
        )


def _in_other_units(described: Sequence[Described]) -> Iterator[tuple[str, str]]:
    """Each is held against the median or, of two, against the first."""
    is_eeg = any(info["is_waveform"] for _, info in described)
    limits = {"its signal": OTHER_UNITS_IN_EEG if is_eeg else OTHER_UNITS}
    sizes = {"its signal": {name: info["magnitude"] for name, info in described}}
    for name, info in described:
        for series, found in info["behaviour"].items():
            sizes.setdefault(f"'{series}'", {})[name] = found["magnitude"]
            limits[f"'{series}'"] = OTHER_UNITS_IN_MOVEMENT if found["is_movement"] else OTHER_UNITS
    for what, by_name in sizes.items():
        known = {name: math.log(size) for name, size in by_name.items() if size}
        ranked = sorted(known.values())
        middle = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
        usual = next((name for name in known if known[name] in middle), "")
        for name in known:
            if how := in_other_units(by_name[name], by_name[usual], limits[what]):
                yield name, f"{what} is {how} than in {usual}, so one of them is in other units"
    # In bins of 200 ms, rates are only five times the counts.
    in_counts = next((name for name, info in described if not info["is_hertz"]), "")
    for name, info in described if in_counts else ():
        if info["is_hertz"]:
            yield name, f"its signal is in Hz, but in counts in {in_counts}"


def _other_numbering(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    if one["match"] != "electrode" or other["match"] != "electrode":
        return ""
    remedy = "Save them with their own ids or a `label` column"
    for array in sorted(one["numbering"].keys() & other["numbering"].keys()):
        both = one["numbering"][array], other["numbering"][array]
        which = f"the electrodes of '{array}'" if array else "their electrodes"
        rows = [each["rows"] for each in both]
        if all(rows) and rows[0] != rows[1]:
            found = " and ".join(f"{count} from {first}" for first, count in rows)
            return (
                f"{which} are known only by row number, and there are {found}, so which is which "
                f"is unknown. {remedy} or, if the last are missing, set data.match to position."
            )
        if any(
            a["rows"] and not a["named"] and b["named"] and not b["rows"]
            for a, b in (both, both[::-1])
        ):
            return f"{which} have names in one, but only row numbers in the other. {remedy}."
    return ""


def _other_columns(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    for series, names in one["column_names"].items():
        if names != (others := other["column_names"].get(series, names)):
            return (
                f"'{series}' has the columns {', '.join(names)} in one, but {', '.join(others)} in "
                "the other. Add one to data.exclude."
            )
    return ""
