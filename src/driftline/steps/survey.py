"""Checks that a study's recordings fit together, and describes them. Training waits for this."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from driftline.bundle import Bundle, load_info
from driftline.errors import InputError
from driftline.recordings.agreement import Described, check_labels, check_signals


def survey(
    out: Path,
    *,
    rows: list[dict[str, Any]],
    days: list[dict[str, Any]],
    listed: dict[str, list[str]],
    shots: int | None,
    resampled: bool,
) -> None:
    for row, day in zip(rows[1:], days[1:], strict=True):
        _check_alike(rows[0]["recording"], days[0], row["recording"], day, resampled)
    if resampled:
        _check_waveforms(rows, days)
    for place, target in enumerate(days[0]["classes"]):
        by_day = [{c for p in d["classes"][target] for c in load_info(p)["classes"]} for d in days]
        _check_classes(target, rows, by_day, listed[target], None if place else shots)
    described = [_described(row, day) for row, day in zip(rows, days, strict=True)]
    _note_copies(described, days)
    out.write_text(json.dumps(described), encoding="utf-8")


def _check_alike(
    first_name: str, first: dict[str, Any], name: str, day: dict[str, Any], resampled: bool
) -> None:
    def both(one: Path, other: Path) -> tuple[Described, Described]:
        return (first_name, load_info(one)), (name, load_info(other))

    check_signals(*both(first["description"], day["description"]), resampled)
    for target, path in day["labels"].items():
        check_labels(target, *both(first["labels"][target], path))


def _check_waveforms(rows: list[dict[str, Any]], days: list[dict[str, Any]]) -> None:
    alive = [{*_described(row, day)["levels"]} for row, day in zip(rows, days, strict=True)]
    counts = Counter(channel for own in alive for channel in own)
    for row, own in zip(rows, alive, strict=True):
        if not own:
            raise InputError(f"{row['recording']}: every channel is flat. Add it to data.exclude.")
    for row, own in zip(rows, alive, strict=True):
        if all(counts[channel] == 1 for channel in own):
            raise InputError(
                f"{row['recording']}: no other recording has any of its channels, such as "
                f"'{min(own)}'. Name them alike, or add it to data.exclude."
            )


def _check_classes(
    target: str,
    rows: list[dict[str, Any]],
    by_day: list[set[str]],
    listed: list[str],
    shots: int | None,
) -> None:
    """A class under another name, such as a direction in degrees, would count as always missed."""
    sources = (own for row, own in zip(rows, by_day, strict=True) if "source" in row["role"])
    known = set(filter(None, set().union(*sources)))
    if absent := set(listed) - known:
        raise InputError(
            f"data.targets.{target}.classes: no source day has a trial of class '{min(absent)}'. "
            "Remove it, or write it as the files do."
        )
    remedy = "or list only the others in the target's `classes`."
    for row, own in zip(rows, by_day, strict=True):
        if unknown := set(filter(None, own)) - known:
            raise InputError(
                f"{row['recording']}: target '{target}' has the class '{min(unknown)}', but the "
                f"source days have only {', '.join(sorted(known))}. Name them alike, {remedy}"
            )
        if shots and row["role"] != "source" and (lacking := known - own):
            raise InputError(
                f"{row['recording']}: target '{target}' has no trial of class '{min(lacking)}', "
                f"too few for {shots} shots. Add the file to data.exclude, {remedy}"
            )


def _note_copies(rows: list[dict[str, Any]], days: list[dict[str, Any]]) -> None:
    """A day that repeats another is no test of drift, but may be meant as a control."""
    first_seen: dict[int, str] = {}
    for row, day in zip(rows, days, strict=True):
        marks = Bundle.load(day["description"]).arrays["fingerprints"].tolist()
        earlier = Counter(first_seen.setdefault(mark, row["recording"]) for mark in marks)
        for name in earlier.keys() - {row["recording"]}:
            row["faults"][f"% of the signal is a copy of {name}"] = -(
                -100 * earlier[name] // len(marks)
            )


def _described(row: dict[str, Any], day: dict[str, Any]) -> dict[str, Any]:
    description = Bundle.load(day["description"])
    info, level, alive = description.info, description.arrays["level"], description.arrays["alive"]
    return row | {
        **{
            key: info[key]
            for key in ("minutes", "trials", "faults", "unit", "signal_name", "match")
        },
        **{
            f"{part}_trials": info["kept_trials"][part] if part in day else 0
            for part in ("calibration", "test")
        },
        "scored_seconds": min(load_info(path)["seconds"] for path in day["labels"].values())
        * ("test" in day),
        "files": len(info["files"]),
        "channels": len(level),
        "levels": {
            name: float(f"{level[i]:.5g}") for i, name in enumerate(info["channels"]) if alive[i]
        },
        "simulated": row["simulated"] or info["simulated"],
    }
