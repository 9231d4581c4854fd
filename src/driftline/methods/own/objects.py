"""Making, seeding and keeping the user's objects.

They are the only models that are pickled, and only the jobs of their own study open them.
"""

import copy
import importlib
import inspect
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from driftline.errors import InputError
from driftline.methods.interface import Array, Context

UNSET = "(its default)"  # in place of one that JSON cannot hold
SEEDS = ("seed", "random_state")
INFINITIES = ("inf", "-inf", ".inf", "-.inf")
PROBED_ROWS = 400


def find(definition: str) -> Any:
    """Not by `pkgutil.resolve_name`, which refuses a file named as in my-method.py."""
    module, _, name = definition.partition(":")
    return getattr(importlib.import_module(module), name)


def parameters(found: Any) -> dict[str, Any]:
    """With their defaults. An estimator object has those of its steps too, as in `pca__tol`."""
    if not inspect.isclass(found):
        return found.get_params()
    named = inspect.signature(found).parameters.values()
    own = {p.name: p.default for p in named if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    passes_on = any(each.kind == each.VAR_KEYWORD for each in named)
    blank: Any = found() if passes_on and hasattr(found, "get_params") else None
    return own if blank is None else blank.get_params()


def is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] in SEEDS


def made(settings: Mapping[str, Any], seed: int, device: str, ours: Iterable[str] = ()) -> Any:
    """A study's keys are in lower case. Those in `ours` are not the class's."""
    found, given = find(settings["definition"]), dict[str, Any]()
    for name, default in parameters(found).items():
        if is_seed(name):
            given[name] = seed
        elif name == "device":
            given[name] = device
        elif name not in ours and (value := settings.get(name.lower(), UNSET)) != UNSET:
            given[name] = _like(default, value)
    seed_globals(seed)
    return found(**given) if inspect.isclass(found) else copy.deepcopy(found).set_params(**given)


def _like(default: Any, value: Any) -> Any:
    """JSON holds no tuple and no infinity."""
    if isinstance(default, tuple) and isinstance(value, list):
        return tuple(value)
    if isinstance(value, str) and not isinstance(default, str) and value.lower() in INFINITIES:
        return float(value.replace(".", ""))
    return copy.deepcopy(value)


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def described(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The `name` and `causal` of a `Pickled`."""
    definition = settings["definition"]
    causal = bool(getattr(find(definition), "causal", True))
    return {"name": definition.partition(":")[2], "causal": causal}


def pickled(objects: Iterable[Any]) -> tuple[Array, ...]:
    arrays = []
    for each in objects:
        try:
            arrays.append(np.frombuffer(pickle.dumps(each), np.uint8))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"{type(each).__name__} cannot be stored ({error}). Keep no lambda, local class "
                "or open file in it."
            ) from error
    return tuple(arrays)


def shaped(values: Any, shape: tuple[int, ...], call: str) -> Array:
    """A single output may lack its axis."""
    array = np.asarray(values, np.float32)
    if array.shape != shape and (*array.shape, 1) != shape:
        raise InputError(f"{call} gave an array of shape {array.shape}. Return one of {shape}.")
    return array.reshape(shape)


@dataclass(frozen=True, kw_only=True)
class Pickled:
    """The user's object for each seed."""

    name: str
    causal: bool
    pickles: tuple[Array, ...] = ()

    def restored(self, place: int, context: Context) -> Any:
        """A fresh copy, so that nothing carries over from one call to the next."""
        found = pickle.loads(self.pickles[place].data)
        seed_globals(context.seeds[place])
        return found

    def check_causal(self, predict: Callable[[Array], Array], rows: Array) -> None:
        """Otherwise a centred filter, or statistics of the test part, would pass as causal."""
        if not self.causal:
            return
        rows = rows[:PROBED_ROWS]
        before, middle = predict(rows.copy()), (len(rows) + 1) // 2
        tolerance = 1e-4 * np.abs(before[np.isfinite(before)]).max(initial=0)
        for cut in middle, middle + 1:  # No block of bins ends at both.
            changed = np.concatenate([rows[:cut], 2 * rows[cut:][::-1] + rows.std()])
            if not np.allclose(predict(changed)[:cut], before[:cut], 0, tolerance, equal_nan=True):
                raise InputError(
                    f"{self.name}'s output changes with later inputs. If that is meant, give "
                    "the class `causal = False`, which marks its scores as offline. If it is "
                    "random, take a `seed`."
                )
