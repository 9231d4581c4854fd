"""Input past a limit, or in another format, gets one line and no work."""

import resource
import subprocess
import sys
from dataclasses import fields

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from support import driftline_, write_study

from driftline.config.yaml_text import load_yaml
from driftline.errors import InputError
from driftline.methods.registry import REGISTRY, load_method

LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)
STUDIES = {
    "aliases": (LAUGHS, "limit of 50,000 values"),
    "long aliases": (f"a: &a {'x' * 300_000}\nb: [*a, *a, *a, *a]", "or 1 MB at line 2"),
    "brackets": ("data: " + "[" * 5000 + "]" * 5000, "limit of 32 levels"),
    "braces": ("data: " + "{a: " * 5000, "limit of 32 levels"),
    "dashes": ("- " * 5000 + "x", "limit of 32 levels"),
    "a chain": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(5000)),
        "32",
    ),
    "a loop": ("data: &a [*a]", "limit of 32 levels"),
}


def capped(*arguments, cwd):
    """The caps are far above what starting takes, so this times nothing."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    command = [sys.executable, "-m", "driftline.cli", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, preexec_fn=cap)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr[-2000:]
    return done.stderr


@pytest.mark.parametrize("kind", STUDIES)
def test_a_study_that_would_swell_is_refused(tmp_path, kind):
    text, message = STUDIES[kind]
    (tmp_path / "study.yaml").write_text(text)
    assert message in capped("run", "study.yaml", cwd=tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["width=100000"], "--set width: 100000 is over the limit of 4,096"),
        (["steps=1" + "0" * 12], "over the limit of 10,000,000"),
        (["width=" + "[" * 5000], "--set width: line 1 nests deeper than the limit of 32"),
        (["width=4096", "networks=64"], "too little memory"),
    ],
)
def test_a_setting_past_its_limit_is_refused(simulated_days, tmp_path, settings, message):
    options = [word for each in settings for word in ("--set", each)]
    day = simulated_days / "day0.nwb"
    assert message in capped(
        "fit", day, "--target", "cursor_pos", *options, "-o", "a", cwd=tmp_path
    )


def test_every_whole_number_setting_has_an_upper_limit():
    unlimited = {
        (name, each.name)
        for name in REGISTRY
        for stage in load_method(name).stages
        for each in fields(stage.settings)
        if each.type in (int, int | None) and "le" not in each.metadata
    }
    assert unlimited == set()


@pytest.mark.parametrize("hidden", [[100_000], [8] * 1000])
def test_a_networks_layers_are_limited(simulated_days, tmp_path, hidden):
    study = write_study(tmp_path, methods=[{"static": {"hidden": hidden}}])
    with pytest.raises(InputError, match=r"from 1 to 4096|at most 32 items"):
        driftline_("run", study)


def test_ordinary_aliases_are_read():
    assert load_yaml("a: &x {b: [1]}\nc: [*x, *x]")["c"] == [{"b": ["1"]}] * 2


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["counts"] = np.ones((9, 2))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("day.csv", lambda path: path.write_text("a,b\n1,2\n")),
        ("day.npz", lambda path: np.savez(path, counts=np.ones(9))),
        ("day.ns5", lambda path: path.write_bytes(b"NEURALCD" + bytes(999))),
        ("day.h5", write_hdf5),
        ("day.mat", write_hdf5),
        ("day.mat", lambda path: savemat(path, {"counts": np.ones(9)})),
        ("day_20120821.mat", lambda path: savemat(path, {"counts": np.ones(9)})),
        ("day.edf", lambda path: path.write_bytes(b"\xffBIOSEMI" + bytes(999))),
    ],
)
def test_a_format_that_is_not_supported_is_called_that(tmp_path, name, write):
    write(path := tmp_path / name)
    for arguments in ["inspect", path], ["fit", path, "--target", "x", "-o", tmp_path / "a"]:
        with pytest.raises(InputError, match=r"is not supported\. Driftline reads NWB 2") as error:
            driftline_(*arguments)
        assert "again" not in str(error.value)
