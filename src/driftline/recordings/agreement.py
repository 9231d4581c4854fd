"""Whether two recordings can be decoded alike. Each is given by its attributes."""

import math
from collections.abc import Mapping
from typing import Any

from driftline.errors import InputError

Described = tuple[str, Mapping[str, Any]]  # a name, and the attributes
REMEDY = "Save them alike, or add the file to data.exclude."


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
    if why := disagreement(one, other):
        raise InputError(f"{first_name} and {name}: {why}")


def check_labels(target: str, first: Described, later: Described) -> None:
    expected, found = (f"{of['outputs']} columns in '{of['unit']}'" for _, of in (first, later))
    if expected.lower() != found.lower():
        raise InputError(
            f"{later[0]}: target '{target}' has {found}, but in {first[0]} it has "
            f"{expected}. {REMEDY}"
        )


def disagreement(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """What stands in the way and its remedy, or nothing."""
    rows = one["numbered_rows"], other["numbered_rows"]
    if one["match"] == "electrode" and all(rows) and rows[0] != rows[1]:
        return (
            f"their electrodes are known only by row number, and there are {rows[0]} and "
            f"{rows[1]}, so which are missing is unknown. Save them with their own ids or a "
            "`label` column or, if the last are missing, set data.match to position."
        )
    for series, names in one["column_names"].items():
        if names != (others := other["column_names"].get(series, names)):
            return (
                f"'{series}' has the columns {', '.join(names)} in one, but {', '.join(others)} in "
                "the other. Add one to data.exclude."
            )
    return ""
