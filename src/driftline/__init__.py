"""Driftline compares neural decoders across days of drifting recordings."""

import pkgutil
from pathlib import Path
from typing import Any


def load(path: Path | str) -> Any:
    """A `Decoder`, from a file that `driftline fit` or `adapt` wrote. See docs/rig.md."""
    # By name: every stored result is keyed on what this module imports.
    return pkgutil.resolve_name("driftline.rig.decoder:load")(path)
