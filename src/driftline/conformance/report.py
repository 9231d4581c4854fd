"""`driftline check` and `driftline.check_method`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from driftline.conformance.checks import CHECKS, NotApplicableError
from driftline.conformance.problem import SHOTS, Trained
from driftline.errors import DeclinedError, InputError
from driftline.study.load import parse_study
from driftline.study.runs import Run, resolve_runs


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
        except AssertionError as error:
            yield Finding(name, str(error) or "an assertion of its own failed")
        else:
            yield Finding(name, "")


def check_method(method: type | str, /, **settings: Any) -> None:
    location = method if isinstance(method, str) else f"{method.__module__}:{method.__qualname__}"
    if faults := [str(each) for each in findings(location, settings) if each.fault]:
        raise AssertionError("\n".join(faults))
