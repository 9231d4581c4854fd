"""The data page's tables: what each day holds, and what was lost or mended in reading it."""

import numpy as np
import pandas as pd

from driftline.report.results import Results
from driftline.report.tables import Table


def level_name(recordings: pd.DataFrame) -> str:
    unit = recordings.unit.iloc[0]
    return "Rate (Hz)" if unit == "spikes" else f"RMS ({unit or 'a.u.'})"


def recordings_table(results: Results) -> Table:
    days, first = results.recordings, results.recordings.iloc[0]
    numbers = days[["recording", "role", "date", "files", "minutes", "channels"]].assign(
        alive=days.levels.map(len),
        shared=[len(levels.keys() & first.levels.keys()) for levels in days.levels],
        median_level=[np.median([*levels.values()] or [0]) for levels in days.levels],
        trials=days.trials,
        calibration_trials=days.calibration_trials,
        test_trials=days.test_trials,
        scored_seconds=days.scored_seconds.round(1),
    )
    header = ["Recording", "Role", "Date", "Files", "Minutes", "Channels", "Alive", "Shared"]
    header += [level_name(days), "Trials", "Calibration", "Test", "Scored (s)"]
    shown = numbers.assign(
        minutes=numbers.minutes.map("{:.1f}".format),
        median_level=numbers.median_level.map("{:.3g}".format),
    )
    signals, matches = (" or ".join(dict.fromkeys(days[key])) for key in ("signal_name", "match"))
    caption = (
        f"The signal is {signals}, and data.match is {matches}. Shared channels are alive in that "
        "recording and in the first. The level is the median of the live channels. Calibration and "
        "Test count usable trials or, where a file has none, stretches of 2 s."
    )
    cells = shown.astype(str).to_numpy().tolist()
    numbers = numbers.assign(simulated=days.simulated)
    return Table("recordings", _marked(caption, results), numbers, header, cells)


def faults_table(results: Results) -> Table:
    rows = [
        (day.recording, count, what)
        for day in results.recordings.itertuples()
        for what, count in day.faults.items()
    ]
    numbers = pd.DataFrame(rows, columns=["recording", "count", "what"])
    cells = [[name, f"{count:,} {what}"] for name, count, what in rows]
    caption = "What was lost or mended in reading. A lost bin is never trained on or scored."
    return Table("faults", _marked(caption, results), numbers, ["Recording", "Found"], cells)


def warnings(results: Results) -> list[str]:
    """Results that were stored without them have none."""
    days = results.recordings.to_dict("records")
    return [f"{day['recording']}: {each}." for day in days for each in day.get("warnings", ())]


def _marked(caption: str, results: Results) -> str:
    return caption + " Simulated data." * results.simulated
