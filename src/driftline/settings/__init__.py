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
DROPOUT = {"ge": 0, "le": 0.99}


@dataclass(frozen=True, kw_only=True)
class Settings:
    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
        "validate_default": True,
    }
