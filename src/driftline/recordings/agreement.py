"""Whether recordings can be decoded alike. Each is given by its overview, or by that's `info`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.recordings.fingerprints import copies
from driftline.recordings.magnitude import OTHER_UNITS, OTHER_UNITS_IN_EEG, in_other_units

Described = tuple[str, Mapping[str, Any]]  # a name, and an overview's `info`
LAYOUT = "bin_s", "unit", "match", "numbering", "column_names"  # what `check_signals` reads
REMEDY = "Save them alike, or add the file to data.exclude."


def check_together(overviews: Mapping[str, Bundle], resampled: bool = False) -> None:
    """The days of a study or a decoder, or the files of a day, by name and earliest first."""
    layouts: dict[str, Described] = {}
    for name, each in overviews.items():
        layouts.setdefault(str([each.info[key] for key in LAYOUT]), (name, each.info))
    for one, other in combinations(layouts.values(), 2):
        check_signals(one, other, resampled)
    for name, why in misfits(overviews).items():
        raise InputError(f"{name}: {why}. Add the file to data.exclude, or save it again.")


def misfits(overviews: Mapping[str, Bundle]) -> dict[str, str]:
    """Those in other units than the rest, and those that repeat an earlier one, with the reason."""
    found = dict(_in_other_units([(name, each.info) for name, each in overviews.items()]))
    names = [name for name in overviews if name not in found]
    for copy, earlier in copies([overviews[n].arrays["fingerprints"] for n in names]).items():
        found[names[copy]] = f"it holds the same signal as {names[earlier]}, in whole or in part"
    return found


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
    for what, by_name in sizes.items():
        known = {name: math.log(size) for name, size in by_name.items() if size}
        ranked = sorted(known.values())
        middle = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
        usual = next((name for name in known if known[name] in middle), "")
        for name in known:
            if how := in_other_units(by_name[name], by_name[usual], limits.get(what, OTHER_UNITS)):
                yield name, f"{what} is {how} than in {usual}, so one of them is in other units"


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
