import socket
from contextlib import ExitStack

import pytest
import scipy.linalg  # noqa: F401 (loaded now, so that its threads are limited too)
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits
from torch.overrides import TorchFunctionMode

from driftline.sources.simulator import Simulation
from driftline.sources.simulator.nwb import write_day

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
threadpool_limits(1)  # as in a job


SLOWEST = ("test_papers", "test_addressing", "test_slurm", "test_faults", "test_methods")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core is idle at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST)


@pytest.fixture(scope="session")
def simulated_days(tmp_path_factory):
    """A folder with day0.nwb, day1.nwb and day9.nwb. Tests copy it before they change it."""
    folder = tmp_path_factory.mktemp("days")
    for day in (0, 1, 9):
        write_day(folder / f"day{day}.nwb", simulation=Simulation(units=16, trials=20), day=day)
    return folder


@pytest.fixture(autouse=True)
def offline(tmp_path_factory, monkeypatch):
    """Each test has its own download cache, and every service is a closed port on loopback."""
    monkeypatch.setenv("DRIFTLINE_CACHE", str(tmp_path_factory.mktemp("cache")))
    for service in ("DANDI", "DRYAD", "BNCI", "PHYSIONET"):
        monkeypatch.setenv(f"DRIFTLINE_{service}_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "*")
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    for name in ("DRYAD_CLIENT_ID", "DRYAD_CLIENT_SECRET", "DRIFTLINE_SETUP"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("driftline.downloads.web.FIRST_PAUSE_S", 0.001)


@pytest.fixture
def serve(monkeypatch):
    """Starts stand-ins for the services, and points Driftline at them."""
    with ExitStack() as stack:

        def start(kind, *arguments, **options):
            server = stack.enter_context(kind(*arguments, **options))
            if server.service:
                monkeypatch.setenv(f"DRIFTLINE_{server.service}_URL", server.url + server.root)
            return server

        yield start


class Transfers(TorchFunctionMode):
    """Counts the copies between host and device, and makes up what is fetched."""

    count = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        if function is torch.Tensor.cpu:
            self.count += 1
            return torch.rand(arguments[0].shape)
        sends = function in (torch.tensor, torch.as_tensor) and "device" in options
        self.count += sends or function in (torch.Tensor.to, torch.Tensor.new_tensor)
        return function(*arguments, **options)


@pytest.fixture
def transfers(monkeypatch):
    class HostGenerator(torch.Generator):  # The meta device has none.
        def __new__(cls, device):
            return super().__new__(cls)

    monkeypatch.setattr(torch, "Generator", HostGenerator)

    def count(work, *arguments):
        with Transfers() as mode:
            work(*arguments)
        return mode.count

    return count
