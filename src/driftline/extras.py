"""Optional libraries."""

import importlib
import os
import subprocess
from importlib.util import find_spec

from driftline.errors import InputError

LIBRARIES = {"eeg": ("edfio", "mne", "moabb", "pyriemann"), "falcon": ("falcon_challenge",)}


def require_extra(extra: str) -> None:
    if all(map(find_spec, LIBRARIES[extra])):
        return
    if setup := os.environ.get("DRIFTLINE_SETUP"):  # set by scripts/reproduce, which owns .venv
        subprocess.run([setup, extra], check=False)
        importlib.invalidate_caches()
    if not all(map(find_spec, LIBRARIES[extra])):
        raise InputError(
            f"this needs Driftline's `{extra}` extra. In a checkout, run `scripts/setup {extra}` "
            f"or `pip install '.[{extra}]'`."
        )
