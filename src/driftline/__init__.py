"""Driftline compares neural decoders across days of drifting recordings."""

import pkgutil
from pathlib import Path
from typing import Any

# Each is imported by name, since every stored result is keyed on what this module imports.


def load(path: Path | str) -> Any:
    """A `Decoder`, from a file that `driftline fit` or `adapt` wrote. See docs/rig.md."""
    return pkgutil.resolve_name("driftline.rig.decoder:load")(path)


def open_results(folder: Path | str) -> Any:
    """A study's `Results`: scores as tables, and predictions as arrays. See docs/commands.md."""
    return pkgutil.resolve_name("driftline.results.reader:Results")(folder)


def snakefile() -> str:
    """The workflow, for a Snakemake `module`. See docs/workflow.md."""
    return str(pkgutil.resolve_name("driftline.config.locate:WORKFLOW") / "Snakefile")


def check_method(method: type | str, /, **settings: Any) -> None:
    """Raises `AssertionError` unless the class passes `driftline check`. See docs/own-method.md."""
    pkgutil.resolve_name("driftline.conformance.report:check_method")(method, **settings)
