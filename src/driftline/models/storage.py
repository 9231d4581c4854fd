"""A model's dataclass to and from a `Bundle`. An array is named by its path of fields."""

import pkgutil
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from driftline.bundle import Array, Bundle

FORMAT = {"model format": 2}  # No field can have this name. `migration.py` reads format 1.


def to_bundle(model: Any) -> Bundle:
    """Takes a dataclass, or a dict of its fields."""
    arrays: dict[str, Array] = {}

    def plain(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return None
        if isinstance(value, list | tuple):
            return [plain(each, f"{path}/{index}") for index, each in enumerate(value)]
        if isinstance(value := vars(value) if is_dataclass(value) else value, dict):
            return {key: plain(each, f"{path}/{key}".lstrip("/")) for key, each in value.items()}
        return value

    return Bundle(arrays, plain(model, "") | FORMAT)


def from_bundle(model_class: str, bundle: Bundle) -> Any:
    """The caller names the class, as `module:Name`. A file never does."""

    def filled(value: Any, path: str) -> Any:
        if isinstance(value, list):
            return [filled(each, f"{path}/{index}") for index, each in enumerate(value)]
        if isinstance(value, dict):
            return {key: filled(each, f"{path}/{key}".lstrip("/")) for key, each in value.items()}
        return bundle.arrays.get(path, value)

    return _adapter(model_class).validate_python([filled(bundle.info, "")])[0]


@cache
def _adapter(model_class: str) -> TypeAdapter[Any]:
    """For a list of them, since pydantic takes no config for a bare dataclass."""
    kind = pkgutil.resolve_name(model_class)
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
