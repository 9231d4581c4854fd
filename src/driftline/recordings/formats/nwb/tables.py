"""Text and tables as NWB keeps them in HDF5."""

from typing import Any

import h5py
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError

WIDEST_COLUMN = 8


def text_at(file: h5py.File, path: str) -> str:
    return as_text(np.ravel(file[path][()])[0]) if path in file else ""


def as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def stored_here(file: h5py.File, group: h5py.Group) -> h5py.Group:
    """The group, unless its data lies in another file, where a change would go unnoticed."""
    for node in (group, *group.values()):
        if not node or node.file != file or getattr(node, "is_virtual", False):
            raise InputError(
                f"{group.name} keeps data in another file. Save it as one file, with pynwb's "
                "`export` and link_data=False."
            )
    return group


def rows_of(table: h5py.Group, column: str) -> list[slice]:
    """Where each row's values are in a column, whether or not it is indexed."""
    if f"{column}_index" not in table:
        return [slice(row, row + 1) for row in range(len(table.get(column, ())))]
    stops = table[f"{column}_index"][()].tolist()
    return [slice(start, stop) for start, stop in zip([0, *stops], stops, strict=False)]


def columns_of(file: h5py.File, table: h5py.Group) -> dict[str, Array]:
    """Those of numbers or text. One with a few values a row becomes name_1, name_2…"""
    columns = {}
    for name in map(as_text, stored_here(file, table).attrs["colnames"]):
        column = table[name]
        if f"{name}_index" in table or not isinstance(column, h5py.Dataset):
            continue
        if column.ndim == 1 and h5py.check_string_dtype(column.dtype):
            columns[name] = column.asstr("utf-8", "replace")[()]
        elif column.ndim == 1 and column.dtype.kind in "biuf":
            columns[name] = column[()]
        elif column.ndim == 2 and column.dtype.kind in "biuf":
            for index in range(column.shape[1] * (column.shape[1] <= WIDEST_COLUMN)):
                columns[f"{name}_{index + 1}"] = column[:, index]
    return columns
