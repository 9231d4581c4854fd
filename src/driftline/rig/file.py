"""The decoder file: arrays and JSON in safetensors. It names its method, and holds no code."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from driftline.bundle import Bundle, load_info
from driftline.errors import InputError
from driftline.methods.registry import REGISTRY
from driftline.rig.migration import from_format_1, with_upgraded_models
from driftline.scoring.metrics import is_velocity
from driftline.store.files import written_whole

KIND, FORMAT = "Driftline decoder", 3
BUNDLES = ("fitted", "today", "at_fit", "source")


@dataclass(frozen=True, kw_only=True)
class DecoderFile:
    method: str
    access: str
    settings: dict[str, Any]  # under `fit`, `adapt` and, if it starts from another's fit, `start`
    seed: int
    subject: str  # if its files name one
    reading: dict[str, Any]  # how a file becomes bins
    targets: list[dict[str, Any]]  # each one's name, series, unit and number of outputs
    multi_task: bool
    signal: dict[str, Any]  # of the last file that it met: channels in order, unit, magnitude…
    fitted_on: list[str]  # files' names
    adapted_to: list[str]
    fitted: Bundle  # a model under each target's place, or one under `all`
    today: Bundle  # the same after adaptation, with the day's `means`, `ranges` and `dead`
    at_fit: Bundle  # what `adapt` compares a day with
    source: Bundle  # the source's bins and labels, if adapting needs them

    @property
    def target_names(self) -> list[str]:
        return [each["name"] for each in self.targets]

    @property
    def output_names(self) -> list[str]:
        return [f"{each['name']}_{i}" for each in self.targets for i in range(each["outputs"])]

    @property
    def is_rate(self) -> list[bool]:
        """For each output, whether it is a velocity or acceleration: those are not safe to hold."""
        return [_is_rate(each) for each in self.targets for _ in range(each["outputs"])]

    def save(self, path: Path) -> None:
        plain = {name: value for name, value in vars(self).items() if name not in BUNDLES}
        whole = Bundle(info=plain | {"kind": KIND, "format": FORMAT})
        for name in BUNDLES:
            whole |= getattr(self, name).under(name)
        with written_whole(path) as draft:
            (whole | Bundle(info={"digest": _digest(whole)})).save(draft)

    @classmethod
    def load(cls, path: Path) -> "DecoderFile":
        if not path.is_file():
            raise InputError(f"{path} is no file. Give one that `driftline fit` wrote.")
        if not is_decoder(path):
            raise InputError(f"{path} is no decoder, or is damaged. Give one from `driftline fit`.")
        whole = Bundle.load(path)
        version = whole.info.get("format")
        newer = f"{path} was written by a newer Driftline. Upgrade."
        if isinstance(version, int) and version > FORMAT:
            raise InputError(newer)
        if version == 1 and "digest" not in whole.info:
            whole = from_format_1(whole)
        elif whole.info.get("digest") != _digest(whole):
            raise InputError(f"{path} is damaged: it does not match its digest. Use another copy.")
        if whole.info["method"] not in REGISTRY:
            raise InputError(newer)
        values = {name: whole.info[name] for name in cls.__annotations__}
        values.update({name: whole.inner(name) for name in BUNDLES})
        for name in "fitted", "today":
            values[name] = with_upgraded_models(values["method"], values[name])
        return cls(**values)


def _is_rate(target: dict[str, Any]) -> bool:
    names = target["name"], target["from"]["series"]
    return any(is_velocity(name, target["unit"]) or re.search("(?i)acc", name) for name in names)


def _digest(whole: Bundle) -> str:
    """Of the description and every array, as they are once saved and loaded."""
    info = json.loads(json.dumps({k: v for k, v in whole.info.items() if k != "digest"}))
    digest = hashlib.sha256(json.dumps(info, sort_keys=True).encode())
    for name in sorted(whole.arrays):
        array = np.ascontiguousarray(whole.arrays[name])
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def is_decoder(path: Path) -> bool:
    try:
        return bool(load_info(path).get("kind") == KIND)
    except (SafetensorError, KeyError, TypeError, ValueError):
        return False


def is_adapted(path: Path) -> bool:
    """One that `fit` wrote may have taken long, and its recordings may be gone."""
    return is_decoder(path) and bool(load_info(path)["adapted_to"])


def check_output(path: Path, inputs: list[Path], is_ours: Callable[[Path], bool]) -> None:
    """An earlier output of the same kind may be replaced, and nothing else."""
    if not path.exists():
        return
    if any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input, which is never overwritten. Name another with -o.")
    if not path.is_file() or not is_ours(path):
        raise InputError(f"{path} exists, and is no such output. Name another with -o.")
