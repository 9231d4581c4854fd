"""EDF+D, in which the recorder may pause between records. MNE reads them as if it never did."""

import re
import tempfile
from pathlib import Path

import mne
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError

HEADER, BEFORE_COUNTS = 256, 216  # bytes: of the file or a signal; of a signal, before its samples
ANNOTATIONS = b"EDF Annotations"


def timeline(path: Path, raw: mne.io.BaseRaw) -> tuple[Array, mne.Annotations]:
    """Each sample's time, and the annotations on that clock."""
    with path.open("rb") as file:
        is_discontinuous = file.read(HEADER)[192:197] == b"EDF+D"
    if not is_discontinuous:
        return raw.times, raw.annotations
    records, rate = _annotation_records(path), raw.info["sfreq"]
    onsets = [re.match(rb"\+[0-9]+\.?[0-9]*(?=\x14\x14)", record) for record in records]
    seconds = np.array([float(each[0]) for each in onsets if each])
    length = raw.n_times // max(len(records), 1)
    firsts = np.rint((seconds - seconds[:1]) * rate)
    if not records or not all(onsets) or (np.diff(firsts) < length).any():
        raise InputError(
            "it is EDF+D, but its records' start times are missing or overlap. Export it again."
        )
    with tempfile.TemporaryDirectory() as folder:  # `raw` drops those past its unpaused end.
        Path(folder, "annotations.edf").write_bytes(b"".join(records))
        annotations = mne.read_annotations(Path(folder, "annotations.edf"))
    return (firsts[:, None] + np.arange(length)).ravel() / rate, annotations


def _annotation_records(path: Path) -> list[bytes]:
    """Each record's annotations, of which the first gives its start time."""
    content = np.memmap(path, np.uint8, "r")
    signals = int(content[252:HEADER].tobytes())
    fields = content[HEADER : HEADER * (signals + 1)].tobytes()
    labels = [fields[16 * each : 16 * each + 16].strip() for each in range(signals)]
    counts = np.frombuffer(fields, "S8", signals, BEFORE_COUNTS * signals).astype(int)
    is_annotation = np.repeat([label == ANNOTATIONS for label in labels], 2 * counts)
    body = content[HEADER * (signals + 1) :]
    records = body[: len(body) - len(body) % len(is_annotation)].reshape(-1, len(is_annotation))
    return [each.tobytes() for each in records[:, is_annotation] if len(each)]
