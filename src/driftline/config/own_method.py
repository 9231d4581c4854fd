"""The user's class becomes a `Method`: its arguments are settings, and its attributes the rest."""

import inspect
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, make_dataclass
from math import isfinite
from pathlib import Path
from types import NoneType
from typing import Annotated, Any

from pydantic import BeforeValidator

from driftline.config.own_class import locate
from driftline.config.schema import Family, RunOptions
from driftline.config.validation import keys_of
from driftline.errors import InputError, choices
from driftline.methods.interface import RESCALED_KEPT_OR_REFITTED, Method, OnNewDay, Stage
from driftline.methods.own import objects
from driftline.protocols.access import ACCESS
from driftline.settings import Settings
from driftline.settings.preprocessing import Filtered, Lagged

CLASS, ESTIMATOR = "driftline.methods.own.user_class", "driftline.methods.own.estimator"
TAKEN = {"class", "definition", "device", *keys_of(RunOptions), *keys_of(Family)}
WORDS = {"true": True, "false": False, "null": None, "~": None}
SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


@dataclass(frozen=True, kw_only=True)
class UserMethod(Method):
    definition: str  # module:name
    root: str  # the folder that it may be imported from
    folder: str  # and the one that it runs in
    takes_device: bool

    @property
    def streams(self) -> bool:
        return False

    def settings_for(self, stage: Stage) -> type:
        """A job could not import their class, which is made from the user's arguments."""
        return dict


def own_method(entry: Mapping[str, Any], folder: Path) -> UserMethod:
    definition, root, found = locate(entry["class"], folder)
    name, kind = definition.partition(":")[2], found if inspect.isclass(found) else type(found)
    is_estimator = _is_estimator(name, found, kind)
    arguments = objects.parameters(found)
    _check_names(name, arguments, entry)

    def stage(function: str, settings: type[Settings] = Settings) -> Stage:
        return Stage(function, settings, trains=True, seconds=float(getattr(found, "seconds", 10)))

    if is_estimator:
        classifies, model = _is_classifier(found), f"{ESTIMATOR}:EstimatorModel"
        predicts = not classifies
        fit = f"{ESTIMATOR}:fit_{'classifier' if classifies else 'regressor'}"
        base, adapt = Settings if classifies else Lagged, RESCALED_KEPT_OR_REFITTED
    else:
        predicts, classifies = hasattr(found, "predict"), hasattr(found, "classify")
        model, fit = f"{CLASS}:UserModel", f"{CLASS}:fit"
        base = Filtered if hasattr(found, "band_hz") else Settings
        adapt = _by_access(name, found, stage(f"{CLASS}:adapt"))
    of_filter = keys_of(base) if base is Filtered else set()
    return UserMethod(
        summary=(kind.__doc__ or name).strip().splitlines()[0].rstrip("."),
        fit=stage(fit, _settings(definition, arguments, base)),
        adapt=adapt,
        regressor=model if predicts else None,
        classifier=model if classifies else None,
        causal=bool(getattr(found, "causal", True)),
        defaults={key: getattr(found, key) for key in of_filter if hasattr(found, key)},
        fixed=("definition",),
        definition=definition,
        takes_device="device" in arguments,
        root=root,
        folder=str(folder.absolute()),
    )


def _check_names(name: str, arguments: Collection[str], entry: Collection[str]) -> None:
    keys = [each.lower() for each in arguments]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"two arguments of {name} are '{key}' in lower case. Rename one.")
        if key in entry and (objects.is_seed(key) or key == "device"):
            raise InputError(f"the study's `seeds` and `device` set {name}'s `{key}`. Remove it.")
        if key in entry and key in TAKEN:
            raise InputError(f"`{key}` is a key of every entry. Rename that argument of {name}.")


def _is_estimator(name: str, found: Any, kind: type) -> bool:
    """Its `fit` takes X and y, and not days."""
    decodes = hasattr(kind, "predict") or hasattr(kind, "classify")
    is_usable = found is kind or hasattr(kind, "get_params")
    if not (hasattr(kind, "fit") and decodes and is_usable):
        raise InputError(f"{name} is no class with `fit` and `predict`. See docs/own-method.md.")
    taken = inspect.signature(kind.fit).parameters
    required = [p for p in taken.values() if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    return "y" in taken or len(required) > 2


def _is_classifier(found: Any) -> bool:
    from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier  # Slow to import

    if inspect.isclass(found):
        return issubclass(found, ClassifierMixin)
    return isinstance(found, BaseEstimator) and is_classifier(found)


def _by_access(name: str, found: type, adapt: Stage) -> dict[str, Stage | OnNewDay]:
    ways: dict[str, Stage | OnNewDay] = {"zero-shot": OnNewDay.KEEP}
    ways |= {"few-shot": OnNewDay.REFIT, "oracle": OnNewDay.REFIT}
    wanted = str(getattr(found, "access", "unlabelled" if hasattr(found, "adapt") else "zero-shot"))
    if wanted not in ACCESS:
        raise InputError(f"{name}.access: '{wanted}' is unknown. {choices(wanted, ACCESS)}")
    if wanted == "rest" and not hasattr(found, "band_hz"):
        raise InputError(f"{name}.access is 'rest', which is for waveforms. Give it a `band_hz`.")
    if hasattr(found, "adapt") and wanted != "zero-shot":
        ways[wanted] = adapt
    if wanted not in ways:
        raise InputError(f"{name}.access is '{wanted}', which needs an `adapt`. Add one.")
    return {wanted: ways[wanted]} | ways


def _settings(definition: str, arguments: dict[str, Any], base: type[Settings]) -> type[Settings]:
    fields: list[tuple[str, Any, Any]] = [("definition", str, field(default=definition))]
    for name, default in arguments.items():
        key = name.lower()
        if key in TAKEN | keys_of(base) or objects.is_seed(name) or not key.isidentifier():
            continue
        # Such as "1", which would come back as a number.
        is_text = isinstance(default, str) and _typed(default) is not default
        kind: Any = str if is_text else Annotated[Any, BeforeValidator(_typed)]
        if not isinstance(default, str):  # There, "no" may be one of the choices.
            kind = Annotated[kind, BeforeValidator(_as_switch)]
        given = default if _is_plain(default) else objects.UNSET
        fields.append((key, kind, field() if default is inspect.Parameter.empty else given))
    return make_dataclass("OwnSettings", fields, bases=(base,), frozen=True, kw_only=True)


def _is_plain(value: Any) -> bool:
    return type(value) in (str, bool, int, NoneType) or (type(value) is float and isfinite(value))


def _as_switch(value: Any) -> Any:
    return SWITCHES.get(value.lower(), value) if isinstance(value, str) else value


def _typed(value: Any) -> Any:
    """A study file is read as text. These are typed as Python or YAML would type them."""
    if isinstance(value, list):
        return [*map(_typed, value)]
    if isinstance(value, dict):
        return {key: _typed(each) for key, each in value.items()}
    if not isinstance(value, str) or (value.isdigit() and value[0] == "0" and value != "0"):
        return value  # A name such as 0821 keeps its zero.
    for number in int, float:
        with suppress(ValueError):
            if isfinite(found := number(value)):
                return found
    return None if value == "None" else WORDS.get(value.lower(), value)
