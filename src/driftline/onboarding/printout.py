"""An inspection as lines of text."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.onboarding.inspection import Inspection, Target

MOST_VALUES = 8


def printout(found: Inspection) -> Iterator[str]:
    start, subject = found.header
    yield str(found.path)
    yield f"  {subject or 'No subject named'}, {start:%Y-%m-%d %H:%M}"
    if found.description:
        yield f"  {' '.join(found.description.split())}"
    yield from _section("Signals", [(name, _signal(each)) for name, each in found.signals.items()])
    if found.unread:
        yield f"  Not read, as raw voltage or too large: {', '.join(found.unread)}"
    yield from _section("Targets", [(name, _target(each)) for name, each in found.targets.items()])
    columns = [(name, _column(each)) for name, each in found.trials.items() if found.trial_count]
    yield from _section(f"Trials: {found.trial_count}", columns)
    yield "\nProblems"
    yield from (f"  {problem}" for problem in found.problems or ["none"])


def _section(title: str, rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    rows = list(rows) or [("none", "")]
    width = max(len(name) for name, _ in rows)
    yield f"\n{title}"
    yield from (f"  {name:{width}}  {text}".rstrip() for name, text in rows)


def _signal(overview: Bundle) -> str:
    info, alive = overview.info, overview.arrays["alive"]
    level = np.median(overview.arrays["level"][alive]) if alive.any() else 0
    unit = "Hz" if info["unit"] == "spikes" else f"{info['unit']} RMS"
    return (
        f"{len(alive)} channels ({alive.sum()} alive), median {level:.3g} {unit}; "
        f"{info['minutes']:.1f} min observed, in {1000 * info['bin_s']:.4g} ms bins; "
        f"data.match: {info['match']}"
    )


def _target(target: Target) -> str:
    unit = f" in {target.unit}" if target.unit else ""
    jumps = "; it jumps between trials (data.joined_trials)" * target.jumps_between_trials
    return (
        f"{target.columns} column{'s' * (target.columns > 1)}{unit}, {target.rate:.4g} Hz, "
        f"{target.seconds[0]:.1f} to {target.seconds[1]:.1f} s{jumps}"
    )


def _column(column: Array) -> str:
    is_number = column.dtype.kind in "iuf"
    known = column[np.isfinite(column)] if is_number else column
    counts = Counter(f"{value:.4g}" if is_number else str(value) for value in known)
    if len(counts) <= MOST_VALUES:
        return ", ".join(f"{value} ({count})" for value, count in sorted(counts.items())) or "NaN"
    return f"{known.min():.6g} to {known.max():.6g}" if is_number else f"{len(counts)} values"
