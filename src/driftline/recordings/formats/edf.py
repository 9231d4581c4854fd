"""EDF and GDF files, through MNE. Each annotation is a trial."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import mne
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.contents import Contents, Header, Series
from driftline.recordings.formats.edf_pauses import timeline
from driftline.recordings.formats.unreadable import unsupported

UNKNOWN_DATE = datetime(1970, 1, 1, tzinfo=UTC)
OTHER_SENSORS = ("EOG", "EMG", "ECG", "EKG")


def header(path: Path) -> Header:
    with _open(path) as raw:
        return Header(raw.info["meas_date"] or UNKNOWN_DATE, path.parent.name)


@contextmanager
def open_file(path: Path) -> Iterator[Contents]:
    with _open(path) as raw:
        kinds = zip(raw.ch_names, raw.get_channel_types(), strict=True)
        names = [
            n for n, kind in kinds if kind == "eeg" and not n.upper().startswith(OTHER_SENSORS)
        ]
        if not names:
            raise InputError("it has no EEG channel. Add it to data.exclude.")
        times, marks = timeline(path, raw)
        spans = np.column_stack([marks.onset, marks.onset + marks.duration])
        texts = np.array(marks.description.tolist(), dtype=object)
        is_bad = np.array([text.upper().startswith("BAD") for text in texts], dtype=bool)
        series = eeg_series(raw.get_data(names).T, times, raw.info["sfreq"], names)
        yield Contents(
            session=str(raw.info["meas_date"]),
            signals=["eeg"],
            series={"eeg": lambda: series},
            trials={
                "start_time": spans[~is_bad, 0],
                "stop_time": spans[~is_bad, 1],
                "annotation": texts[~is_bad],
            },
            invalid=spans[is_bad],
        )


def eeg_series(volts: Array, times: Array, rate: float, names: Sequence[str]) -> Series:
    electrodes = [name.upper().removeprefix("EEG").strip(" .-_:") for name in names]
    return Series(
        data=volts,
        times=lambda: times,
        rate=rate,
        unit="V",
        electrodes=electrodes,
        is_waveform=True,
    )


@contextmanager
def _open(path: Path) -> Iterator[mne.io.BaseRaw]:
    with path.open("rb") as file:
        start = file.read(244)
    if start[1:8] == b"BIOSEMI":
        raise unsupported("BDF")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        link = Path(folder, "file.gdf" if start.startswith(b"GDF") else "file.edf")
        link.symlink_to(path.absolute())  # MNE goes by the suffix, and a stored file has none.
        warnings.simplefilter("ignore")
        if start[236:].strip() != b"-1":  # A recorder that was not stopped leaves the length open.
            warnings.filterwarnings("error", "Number of records from the header")
        try:
            raw = mne.io.read_raw(link, verbose="warning")
            raw.get_data(start=raw.n_times - 1, verbose="error")
        except Exception as error:  # MNE's readers fail in many ways.
            cause = " ".join(str(error).split()).partition(". ")[0] or type(error).__name__
            raise InputError(
                f"cannot read it as EDF or GDF ({cause}). Copy it again, or add it to data.exclude."
            ) from error
        yield raw
