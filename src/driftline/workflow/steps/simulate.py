"""A simulated file is written."""

import pkgutil
from pathlib import Path
from typing import Any

from pydantic import validate_call


def simulate(out: Path, *, writer: str, settings: dict[str, Any]) -> None:
    validate_call(pkgutil.resolve_name(writer))(out, **settings)
