"""The base of all settings. Planning reads them, so none imports torch or SciPy.

Settings are standard dataclasses, so that methods run where pydantic is not installed. Pydantic
reads the bounds in a field's metadata when a study is loaded. A budget also has `rehearsal` there:
the tiny value that `--rehearse` gives it.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

POSITIVE = {"gt": 0}
NOT_NEGATIVE = {"ge": 0}
SHARE = {"ge": 0, "lt": 1}
# Far above any paper's sizes. More is a slip of the keyboard, which would exhaust memory or time.
WIDTH = {"ge": 1, "le": 4096}
DEPTH = {"ge": 1, "le": 32}
BATCH = {"ge": 1, "le": 65_536}  # bins
SEQUENCES = {"ge": 1, "le": 4096}  # crops or trials in a batch
STEPS = {"ge": 1, "le": 10_000_000}
EPOCHS = {"ge": 1, "le": 100_000}
DURATION = {"gt": 0, "le": 1_000_000}  # seconds


@dataclass(frozen=True, kw_only=True)
class Settings:
    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
        "validate_default": True,
    }
