"""The data sources that a study can name."""

import pkgutil

from driftline.errors import InputError, choices
from driftline.sources.interface import DataSource

REGISTRY = {
    "simulator": "driftline.sources.simulator.data_source:DATA_SOURCE",
    "dandi": "driftline.sources.dandi:DATA_SOURCE",
    "dandi-000688": "driftline.sources.perich:DATA_SOURCE",
    "falcon-m1": "driftline.sources.falcon:M1",
    "falcon-m2": "driftline.sources.falcon:M2",
    "falcon-h1": "driftline.sources.falcon:H1",
    "ma-2023": "driftline.sources.ma:DATA_SOURCE",
    "bci-iv-2a": "driftline.sources.eeg:BCI_IV_2A",
    "bci-iv-2b": "driftline.sources.eeg:BCI_IV_2B",
    "physionet-mi": "driftline.sources.eeg:PHYSIONET",
}


def load_data_source(name: str) -> DataSource:
    if name not in REGISTRY:
        raise InputError(f"data.source: unknown source '{name}'. {choices(name, REGISTRY)}")
    return pkgutil.resolve_name(REGISTRY[name])
