"""Named arrays with a JSON description, in one safetensors file. Nothing is pickled."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save

Array = NDArray[Any]


@dataclass(frozen=True)
class Bundle:
    """The stored form of parts, labels, models and predictions."""

    arrays: dict[str, Array] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)

    def __or__(self, other: "Bundle") -> "Bundle":
        return Bundle(self.arrays | other.arrays, self.info | other.info)

    def under(self, name: str) -> "Bundle":
        """As one of several in a model. `inner` gets it back."""
        arrays = {f"{name}/{key}": array for key, array in self.arrays.items()}
        return Bundle(arrays, {name: self.info})

    def inner(self, name: str) -> "Bundle":
        keys = [key for key in self.arrays if key.startswith(f"{name}/")]
        return Bundle({key[len(name) + 1 :]: self.arrays[key] for key in keys}, self.info[name])

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        # One metadata entry only: safetensors writes several in a random order.
        # And Python writes the file, so that a full disk is an OSError.
        path.write_bytes(save(arrays, metadata={"info": json.dumps(self.info, sort_keys=True)}))

    @classmethod
    def load(cls, path: Path) -> "Bundle":
        return cls(load_file(path), load_info(path))


def load_info(path: Path) -> dict[str, Any]:
    """A bundle's description, without reading its arrays."""
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["info"])
