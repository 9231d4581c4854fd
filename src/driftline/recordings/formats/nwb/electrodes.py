"""Each electrode is its array and its name or id. Other arrays in the table play no part."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import h5py

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.channels import on_array
from driftline.recordings.formats.nwb.tables import columns_of

TABLE = "general/extracellular_ephys/electrodes"
NAME_COLUMNS = ("label", "channel_name", "electrode_name", "channel_id", "electrode_id", "channel")


class Electrodes(NamedTuple):
    names: list[str]  # of each row
    numbering: dict[str, dict[str, Any]]  # as in `Contents`

    def at(self, rows: Iterable[int]) -> list[str]:
        if not all(0 <= row < len(self.names) for row in rows):
            raise InputError("it refers to electrodes that its table lacks. Save it again.")
        return [self.names[row] for row in rows]


def read_electrodes(file: h5py.File) -> Electrodes:
    if TABLE not in file:
        return Electrodes([], {})
    columns, ids = columns_of(file, file[TABLE]), file[TABLE]["id"][()]
    rows_by_array = defaultdict(list)
    for row, array in enumerate(_arrays(file, columns)):
        rows_by_array[array.strip()].append(row)
    found = Electrodes([""] * len(ids), {})
    for array, rows in rows_by_array.items():
        # Ids are often just the row numbers, so a column that tells most rows apart comes first.
        candidates = (_as_names(columns[name][rows]) for name in NAME_COLUMNS if name in columns)
        named = next((each for each in candidates if 2 * len({*each} - {""}) > len(rows)), None)
        names, seen = named or _as_names(ids[rows]), Counter[str]()
        for row, name in zip(rows, names, strict=True):
            found.names[row] = on_array(array, f"{name} ({seen[name]})" if seen[name] else name)
            seen[name] += 1
        counts_rows = names in (_as_names(rows), _as_names(range(len(rows))))
        found.numbering[array] = {
            "named": bool(named),
            "rows": [int(names[0]), len(rows)] if counts_rows else None,
        }
    return found


def _arrays(file: h5py.File, columns: dict[str, Array]) -> Iterable[str]:
    if any(map(str.strip, map(str, columns.get("group_name", ())))) or "group" not in file[TABLE]:
        return map(str, columns["group_name"])
    return (file[group].name.rpartition("/")[2] for group in file[TABLE]["group"][()])


def _as_names(values: Iterable[Any]) -> list[str]:
    """MATLAB saves whole numbers as floats."""
    return [str(value).strip().removesuffix(".0") for value in values]
