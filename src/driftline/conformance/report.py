"""`driftline check` and `driftline.check_method`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from driftline.config.load import parse_study
from driftline.config.own_class import locate
from driftline.config.runs import Run, resolve_runs
from driftline.conformance.checks import CHECKS, NotApplicableError
from driftline.conformance.problem import SHOTS, Trained
from driftline.errors import DeclinedError, InputError
from driftline.store.code import own_modules


class Finding(NamedTuple):
    check: str
    fault: str  # empty if it passed

    def __str__(self) -> str:
        return f"FAILED  {self.check}: {self.fault}" if self.fault else f"ok      {self.check}"


def run_of(entry: Mapping[str, Any]) -> Run:
    """Of one entry in a study's `methods`."""
    data = {"files": "none", "rest": "none", "targets": {"position": "none"}}
    study = {"name": "check", "data": data, "protocol": {"shots": SHOTS}, "methods": [entry]}
    return resolve_runs(parse_study(study))[0]


def findings(location: str, settings: Mapping[str, Any]) -> Iterator[Finding]:
    """An exception in the class itself is left to show its traceback."""
    run = run_of({"yours": {**settings, "class": location}})
    try:
        trained = Trained(run)
    except DeclinedError as reason:
        raise InputError(f"it declined the simulated problem: {reason}.") from reason
    for check in CHECKS:
        name = check.__name__.replace("_", " ")
        try:
            check(trained)
        except NotApplicableError:
            continue
        except InputError as error:  # Every later check would say the same.
            yield Finding("decodes", str(error))
            return
        except AssertionError as error:
            yield Finding(name, str(error) or "an assertion of its own failed")
        else:
            yield Finding(name, "")


def check_method(method: type | str, /, **settings: Any) -> None:
    if isinstance(method, type):
        found = [*findings(f"{method.__module__}:{method.__qualname__}", settings)]
    elif isinstance(method, str):
        with _read_again(method):
            found = [*findings(method, settings)]
    else:
        raise InputError("give the class and its settings, as in check_method(Ridge, alpha=3).")
    if faults := [str(each) for each in found if each.fault]:
        raise AssertionError("\n".join(faults))


@contextmanager
def _read_again(location: str) -> Iterator[None]:
    """In a notebook, the files may have been edited since they were imported."""
    definition, root, _ = locate(location, Path.cwd())
    names = sys.modules.keys() & own_modules(definition, root)
    imported = {name: sys.modules.pop(name) for name in names}
    try:
        yield
    finally:
        sys.modules.update(imported)
