"""A model's dataclass to and from a `Bundle`. An array is named by its path of fields."""

import pkgutil
from collections.abc import Callable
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

    def without_array(value: Any, path: str) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        arrays[path] = value
        return None

    return Bundle(arrays, _mapped(model, without_array) | FORMAT)


def from_bundle(model_class: str, bundle: Bundle) -> Any:
    """The caller names the class, as `module:Name`. A file never does."""
    fields = _mapped(bundle.info, lambda value, path: bundle.arrays.get(path, value))
    return _adapter(model_class).validate_python([fields])[0]


def _mapped(value: Any, leaf: Callable[[Any, str], Any], path: str = "") -> Any:
    """Nested lists and dicts, with `leaf` applied to each value and its path."""
    if isinstance(value, list | tuple):
        return [_mapped(each, leaf, f"{path}/{index}") for index, each in enumerate(value)]
    if isinstance(value := vars(value) if is_dataclass(value) else value, dict):
        return {key: _mapped(each, leaf, f"{path}/{key}") for key, each in value.items()}
    return leaf(value, path.removeprefix("/"))


@cache
def _adapter(model_class: str) -> TypeAdapter[Any]:
    """For a list of them, since pydantic takes no config for a bare dataclass."""
    kind = pkgutil.resolve_name(model_class)
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
