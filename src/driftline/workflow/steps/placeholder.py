"""What stands in for a result whose job failed, so that the report can be made without it."""

from pathlib import Path

from driftline.bundle import Bundle


def placeholder(out: Path, *, cause: str) -> None:
    Bundle(info={"declined": f"its job failed ({cause})", "job_failed": True}).save(out)
