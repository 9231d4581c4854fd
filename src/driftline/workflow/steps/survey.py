"""Checks that a study's recordings fit together, and describes them. Training waits for this."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftline.bundle import Bundle, load_info
from driftline.errors import InputError
from driftline.recordings.agreement import check_labels, check_together
from driftline.recordings.channels import why_unmatched
from driftline.recordings.losses import MUCH, losses
from driftline.scoring.decodability import undecodable

LITTLE_S, FEW_TRIALS = 20, 10  # to score


def validate(
    out: Path,
    *,
    rows: list[dict[str, Any]],
    days: list[dict[str, Any]],
    listed: dict[str, list[str]],
    shots: int | None,
    resampled: bool,
) -> None:
    names = [row["recording"] for row in rows]
    overviews = [Bundle.load(day["description"]) for day in days]
    check_together(dict(zip(names, overviews, strict=True)), resampled)
    for name, day in zip(names[1:], days[1:], strict=True):
        for target, path in day["labels"].items():
            first = names[0], load_info(days[0]["labels"][target])
            check_labels(target, first, (name, load_info(path)))
    described = [_described(*each) for each in zip(rows, days, overviews, strict=True)]
    if resampled:
        _check_waveforms(described)
    for place, target in enumerate(days[0]["classes"]):
        by_day = [{c for p in d["classes"][target] for c in load_info(p)["classes"]} for d in days]
        _check_classes(target, rows, by_day, listed[target], None if place else shots)
    for row, each in zip(described, overviews, strict=True):
        row["warnings"] = [*_warnings(row, each.info, names[0], overviews[0].info)]
    out.write_text(json.dumps(described), encoding="utf-8")


def _warnings(
    row: dict[str, Any], info: dict[str, Any], first_name: str, first: dict[str, Any]
) -> Iterator[str]:
    """What makes a score mean less than it seems to. The console prints these."""
    yield from losses(info)
    if (dropped := sum(info["dropped_trials"].values())) > MUCH * (total := info["wanted_trials"]):
        why = ", ".join(f"{count} {what}" for what, count in info["dropped_trials"].items())
        yield f"{dropped} of {total} trials were dropped: {why}"
    is_few = info["trials"] and row["test_trials"] < FEW_TRIALS
    if row["test_trials"] and (row["scored_seconds"] < LITTLE_S or is_few):
        yield f"only {row['scored_seconds']:.3g} s in {row['test_trials']} trials are scored"
    yield from filter(None, (undecodable(*each) for each in info["held_out_r2"].items()))
    by_electrode = info["match"] == first["match"] == "electrode"
    if by_electrode and (why := why_unmatched(first["channels"], info["channels"])):
        yield f"it shares no channel with {first_name}, as {why}"


def _check_waveforms(rows: list[dict[str, Any]]) -> None:
    alive = [{*row["levels"]} for row in rows]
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


def _described(row: dict[str, Any], day: dict[str, Any], description: Bundle) -> dict[str, Any]:
    info, level, alive = description.info, description.arrays["level"], description.arrays["alive"]
    copied = "minutes", "trials", "faults", "unit", "signal_name", "match"
    scored = min(load_info(path)["seconds"] for path in day["labels"].values())
    return row | {
        **{key: info[key] for key in copied},
        "calibration_trials": info["kept_trials"]["calibration"] if "calibration" in day else 0,
        "test_trials": info["kept_trials"]["test"] if "test" in day else 0,
        "scored_seconds": scored if "test" in day else 0.0,
        "files": len(info["files"]),
        "channels": len(level),
        "levels": {
            name: float(f"{level[i]:.5g}") for i, name in enumerate(info["channels"]) if alive[i]
        },
        "simulated": row["simulated"] or info["simulated"],
    }
