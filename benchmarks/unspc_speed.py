"""UnSPC beside a plain PyTorch loop with the same sizes and steps, one after the other.

usage: python benchmarks/unspc_speed.py PLAIN_SCRIPT WRIST_STUDY

The plain script is called as `SCRIPT TARGET SEEDS SOURCE.nwb LATER.nwb...`. It prints a line for
each method that ends in its mean R², and last `seconds N`, the CPU time of fitting and adapting.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import DRIFTLINE, judge, measure

from driftline.config.load import load_study
from driftline.workflow.graph.expand import expand_file

METHODS = ["renorm", "rpd", "unspc"]


def main(plain_script: str, study_file: str) -> bool:
    study = load_study(Path(study_file))
    files = expand_file(Path(study_file)).graph.files.values()
    with tempfile.TemporaryDirectory() as out:
        run = measure(*DRIFTLINE, "run", study_file, "--out", out, "--cores", 1)
        timings = pd.read_csv(Path(out, study.name, "timings.csv"))
        summary = pd.read_csv(Path(out, study.name, "tables/summary.csv"))
    training = timings.query("method == 'unspc' and stage != 'predict'")
    seconds, r2 = (
        training.groupby("target").cpu_seconds.sum(),
        summary.set_index(["target", "run"]).r2,
    )

    met = [judge("largest process", run.peak_mb, 1500, " MB")]
    for target in study.data.targets:
        lines = measure(
            sys.executable, plain_script, target, study.seeds, *files
        ).output.splitlines()
        plain = {line.split()[0]: float(line.split()[-1]) for line in lines}
        print(f"\n{target}: {seconds[target]:.1f} CPU seconds against {plain['seconds']:.1f}")
        met.append(judge("  ratio", seconds[target] / plain["seconds"], 1 / 3))
        for method in METHODS:
            ours = r2[target, method]
            what = f"  {method} R² {ours:.3f} against {plain[method]:.3f}, short by"
            met.append(judge(what, plain[method] - ours, 0.03))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
