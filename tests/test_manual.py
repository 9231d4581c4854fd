"""Runs the code blocks of the README and the docs, in a lab's folder of simulated recordings.

Commands that would take long get a smaller budget, or `--dry-run`. Public data is rehearsed.
"""

import re
import shlex
import shutil
from contextlib import chdir, suppress

import numpy as np
import pytest
from ruamel.yaml import YAML
from support import ROOT, build, command, quick, r2_of, write_study
from support.manual import PAGES, blocks
from typer.testing import CliRunner

from driftline import methods
from driftline.cli import app
from driftline.conformance.checks import CHECKS, NotApplicableError
from driftline.conformance.problem import Trained
from driftline.conformance.report import run_of
from driftline.methods.registry import REGISTRY
from driftline.workflow.graph.expand import expand_file

# Each has a test of its own: this suite, test_devices.py, test_online.py and one below.
ELSEWHERE = (
    "scripts/check",
    "PYTHONPATH=src python benchmarks/gpu.py",
    "from falcon_challenge",
    "# methods/",
)


def with_blocks(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def lab(simulated_days, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "data").mkdir()
    for name, day in ("monday", 0), ("tuesday", 1), ("friday", 9):
        for place in folder, folder / "data":
            shutil.copyfile(simulated_days / f"day{day}.nwb", place / f"{name}.nwb")
    (folder / "mine.py").write_text(blocks("docs/own-method.md", "python")[0])
    (folder / "profiles").symlink_to(ROOT / "profiles")
    data = {"targets": {"velocity": {"derivative_of": "cursor_pos"}}}
    methods = ["wiener", quick("rnn", steps=2)]
    write_study(folder, name="mine", data=data, methods=methods).rename(folder / "mine.yaml")
    command("run", "mine.yaml", cwd=folder)
    run("driftline fit monday.nwb --target cursor_pos -o decoder", folder)
    run("driftline adapt decoder friday.nwb -o today", folder)
    return folder


def run(line, folder):
    program, *words = shlex.split(line.replace("scripts/reproduce", "driftline run"), comments=True)
    if program == "snakemake":
        command("--snakefile", ROOT / "Snakefile", "-n", *words, module=program, cwd=folder)
        return
    assert program.endswith("driftline")
    words = words[: words.index("--")] if "--" in words else words
    if words[0] == "run":
        words += ["--dry-run"] + ["--rehearse"] * (".yaml" not in line)
    words += ["--set", "steps=2"] * (words[0] == "fit")
    with chdir(folder):
        done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, f"{line}\n{done.output}"


@with_blocks("sh")
def test_commands(page, lab):
    (lab / "data.yaml").unlink(missing_ok=True)
    for line in "".join(blocks(page, "sh")).splitlines():
        if not line.startswith((*ELSEWHERE, ". .venv")):
            run(line, lab)


@with_blocks("python")
def test_python(page, lab, monkeypatch):
    monkeypatch.chdir(lab)
    for code in blocks(page, "python"):
        if not code.startswith(ELSEWHERE):
            exec(code, {"counts": np.ones(16)})


def test_the_new_method_passes_every_check_and_runs_in_a_study(
    simulated_days, tmp_path, monkeypatch
):
    files = blocks("CONTRIBUTING.md", "python")
    assert sum(bool(line.strip()) for code in files for line in code.splitlines()[1:]) <= 40
    for code in files:
        (path := tmp_path / code.split()[1]).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path / "methods")])
    monkeypatch.setitem(REGISTRY, "gated", "driftline.methods.gated:METHOD")
    trained = Trained(run_of({"gated": {}}))
    for check in CHECKS:
        with suppress(NotApplicableError):
            check(trained)
    shutil.copytree(simulated_days, tmp_path / "data")
    on_source_day, *_ = r2_of(build(write_study(tmp_path, methods=["gated"])))
    assert on_source_day > 0.3


@with_blocks("yaml")
def test_studies_and_pieces_of_them_are_valid(page, lab):
    for text in blocks(page, "yaml"):
        given = YAML().load(text)
        has_data = given.keys() & {"data", "datasets"}
        rest = "" if has_data else "data: {files: x, targets: {a: cursor_pos}}\n"
        (lab / "piece.yaml").write_text(text + rest)
        assert expand_file(lab / "piece.yaml", rehearse=True).timed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
