"""One struct of a MATLAB file, read alike from version 7.3 (HDF5) and from earlier versions."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from driftline.bundle import Array
from driftline.recordings.formats.unreadable import read_as, unsupported


class Struct:
    """Arrays have MATLAB's own shapes. From version 7.3, only what is asked for is read."""

    def __init__(self, fields: Any) -> None:
        self._fields = fields  # an HDF5 group, or a dict

    def __contains__(self, name: str) -> bool:
        field = self._fields.get(name)
        return field is not None and bool(field.size) and not _is_empty(field)

    def array(self, name: str) -> Array:
        return _array(self._fields[name])

    def text(self, name: str) -> str:
        return _text(self.array(name))

    def cell(self, name: str, index: int) -> Array:
        item = self.array(name).ravel()[index]
        return _array(self._fields.file[item] if isinstance(item, h5py.Reference) else item)

    def texts(self, name: str) -> list[str]:
        return [_text(self.cell(name, index)) for index in range(self.array(name).size)]


@contextmanager
def open_struct(path: Path, name: str) -> Iterator[Struct]:
    from scipy.io.matlab import MatReadError, loadmat  # Planning does without scipy.

    what = f"a MATLAB file with a whole `{name}` struct"
    with read_as(what, KeyError, ValueError, MatReadError, zlib.error):
        if h5py.is_hdf5(path):
            with h5py.File(path, locking=False) as file:
                yield Struct(_variable(file, name))
        else:
            struct = _variable(loadmat(path, variable_names=[name], appendmat=False), name)[0, 0]
            yield Struct({field: struct[field] for field in struct.dtype.names})


def _variable(file: Any, name: str) -> Any:
    if name not in file:
        raise unsupported(f"a MATLAB file with no `{name}` struct")
    return file[name]


def _is_empty(field: Any) -> bool:
    """Version 7.3 stores an empty array's shape in place of its values."""
    return isinstance(field, h5py.Dataset) and "MATLAB_empty" in field.attrs


def _array(field: Any) -> Array:
    if _is_empty(field):
        return np.zeros((0, 0))
    return field[()].T if isinstance(field, h5py.Dataset) else field


def _text(array: Array) -> str:
    return "".join(each if isinstance(each, str) else chr(int(each)) for each in array.ravel())
