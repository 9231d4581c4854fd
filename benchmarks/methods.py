"""Every method on small simulated days, and on ten times their channels, minutes and days.

usage: OMP_NUM_THREADS=1 python benchmarks/methods.py [--beside COMMIT] [METHOD...]

Networks have their default sizes, but a twentieth of their steps and epochs. Each case is built
in a process of its own, through Python. The small ones are then run again by the command line.

With `--beside`, only the small days are run, with three seeds and a tenth of the steps, by this
code and by that commit's in turn.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import fields
from pathlib import Path

import pandas as pd
from measure import DRIFTLINE, ROOT, checked_out, judge, measure

from driftline.methods.registry import REGISTRY, load_method
from driftline.sources.stand_ins import eeg
from driftline.startup import collect_less
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.workspace import store_in

SHORTER, SHORTER_BESIDE, TURNS = 20, 10, 3
# Each has a matrix of channels by channels, so ten times as many may cost a hundredfold.
QUADRATIC = ["cyclegan", "stndt"]
SIZES = {"small": (1, 1, 1), "channels": (10, 1, 1), "minutes": (1, 10, 1), "days": (1, 1, 10)}
UNITS, TRIALS, ELECTRODES, EEG_TRIALS = 48, 64, 6, 12  # 2.4 minutes, and 1.6 for each person
DIRECTION = {"direction": {"trial_column": "target_dir"}}


def entry(name: str, shorter: int) -> dict:
    own = [each for stage in load_method(name).stages for each in fields(stage.settings)]
    budgets = [each for each in own if each.name.endswith(("steps", "epochs", "cycles"))]
    return {
        name: {
            f.name: max(f.default // shorter, 1)
            for f in budgets
            if "rehearsal" in f.metadata and f.default
        }
    }


def write_study(
    folder: Path, size: str, names: list[str], shorter: int = SHORTER, seeds: int = 1
) -> Path:
    """With ten times the days, or people, they are all in the source."""
    (channels, minutes, days), first = SIZES[size], load_method(names[0])
    if first.extra:
        data = {"files": f"{size}/*/*.edf", "rest": "T0"}
        data["targets"] = {"hand": {"annotations": {"T1": "left", "T2": "right"}}}
        protocol = {"kind": "cross-subject", "held_out": "p0", "calibration": 0.34}
    else:
        simulator = {
            "units": UNITS * channels,
            "trials": TRIALS * minutes,
            "days": [*range(days + 1)],
        }
        targets = DIRECTION if not first.regressor else {"position": "cursor_pos"}
        data = {
            "source": {"simulator": simulator},
            "targets": targets | (DIRECTION if "stereotype" in names else {}),
        }
        protocol = {
            "source_days": days,
            "shots": 1 if "direction" in data["targets"] else 8,
            "window": {"from": "go_cue_time"},
        }
    study = {
        "data": data,
        "protocol": protocol,
        "methods": [entry(each, shorter) for each in names],
        "seeds": seeds,
    }
    (path := folder / f"{names[0]}-{size}.yaml").write_text(json.dumps(study))
    return path


def write_people(folder: Path) -> None:
    for size, (channels, minutes, days) in SIZES.items():
        for person in range(2 * days + 1):
            (path := folder / size / f"p{person}/run.edf").parent.mkdir(parents=True)
            sizes = {"channels": ELECTRODES * channels, "trials": EEG_TRIALS * minutes}
            eeg.write_edf(path, day=person, annotations=["T1", "T2"], **sizes)


def build(study: Path, only_inputs: bool = False) -> dict[str, float]:
    expansion, store = expand_file(study), store_in(study.parent / "results")
    graph, seconds = expansion.graph, Counter()
    wanted = ("simulate", "bin", "split", *(() if only_inputs else ("fit", "adapt", "predict")))
    for name, task in graph.tasks.items():
        if task.job.startswith(wanted) and not name.startswith(("features", "portrait")):
            graph.make(name, store)
    for stage, task in () if only_inputs else {(r["stage"], r["task"]) for r in expansion.timed}:
        measured = store.record(graph.results[task].key)["measured"]
        seconds[stage] += measured["cpu_seconds"] if measured else float("nan")
    return {**seconds, "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3}


def in_python(folder: Path, names: list[str]) -> pd.DataFrame:
    cases = [(name, size) for size in reversed(SIZES) for name in names]
    studies = [write_study(folder, size, [name]) for name, size in cases]
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        pool.starmap(build, [(each, True) for each in studies], chunksize=len(names))
        found = pool.map(build, studies, chunksize=1)
    table = pd.DataFrame(found, pd.MultiIndex.from_tuples(cases))
    table["all"] = table.drop(columns="MB").sum(axis=1)
    return table


def by_command(folder: Path, names: list[str], **budget: int) -> pd.Series:
    """CPU seconds in each method's stages."""
    groups, seconds = {}, []
    for name in names:
        method = load_method(name)
        groups.setdefault((method.extra, bool(method.regressor), name == "stereotype"), []).append(
            name
        )
    for group in groups.values():
        study = write_study(folder, "small", group, **budget)
        whole = measure(*DRIFTLINE, "run", study, "--out", folder / "again").wall_seconds
        print(f"`driftline run` with {len(group)} methods, from {group[0]}: {whole:.0f} s")
        timings = pd.read_csv(folder / "again" / study.stem / "timings.csv")
        seconds.append(timings.groupby("method").cpu_seconds.sum())
        shutil.rmtree(folder / "again")
    return pd.concat(seconds)


def beside(commit: str, names: list[str]) -> bool:
    """Each side's quickest turn counts, since other work on the machine only ever adds time."""
    with tempfile.TemporaryDirectory() as scratch:
        write_people(folder := Path(scratch))
        sides, turns = {commit: checked_out(commit, folder / "release"), "now": ROOT}, []
        for name, code in [*sides.items()] * TURNS:
            os.environ["PYTHONPATH"] = str(code / "src")
            turns.append(by_command(folder, names, shorter=SHORTER_BESIDE, seeds=3).rename(name))
    table = pd.DataFrame(turns).groupby(level=0).min().T.loc[names]
    table["ratio"] = table["now"] / table[commit]
    print(table.round(2).to_markdown())
    timed = table.ratio[table[commit] > 0.1]  # Below that, ratios are noise.
    return judge(f"The slowest, {timed.idxmax()}", timed.max(), 1.1, " ×")


def main(names: list[str]) -> bool:
    collect_less()
    for module in (
        "torch",
        "driftline.workflow.steps.decode",
        "driftline.workflow.steps.split",
        "scipy.signal",
    ):
        importlib.import_module(module)  # once, before the processes fork
    with tempfile.TemporaryDirectory() as scratch:
        write_people(folder := Path(scratch))
        found, command = in_python(folder, names), by_command(folder, names)
    small, total = found.xs("small", level=1), found["all"].unstack()
    growth = total[[*SIZES][1:]].div(total.small, axis=0)
    table = pd.concat(
        [small.reindex(columns=["fit", "adapt", "predict"]), command.rename("command")], axis=1
    )
    table = table.round(2).join(growth.round(1)).join(found.MB.groupby(level=0).max().round(-1))
    print(table.loc[names].to_markdown().replace("nan", "   "))
    large = total.drop(columns="small") > 1  # Below a second, ratios are noise.
    large.loc[large.index.isin(QUADRATIC), "channels"] = False
    return judge("The most growth", growth[large].max(axis=None), 15, " ×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*REGISTRY])
    parser.add_argument("--beside", metavar="COMMIT")
    options = parser.parse_args()
    sys.exit(not (beside(options.beside, options.names) if options.beside else main(options.names)))
