"""UnSPC's training for Tables I to III on a GPU, beside a plain PyTorch loop moved to that GPU.

usage: PYTHONPATH=src python benchmarks/gpu.py [PLAIN_SCRIPT SOURCE.nwb LATER.nwb...]

It needs only torch, NumPy, SciPy, safetensors and h5py. The plain script is that of
unspc_speed.py. It trains one model after another, so it is timed for one seed and multiplied. By
default, it and four wrist recordings come from ../shared, where the tests look for real data.
"""

import argparse
import runpy
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from measure import judge

from driftline.context import Context
from driftline.methods.rpd import RpdSettings
from driftline.methods.rpd.train import fit
from driftline.methods.unspc import REFINE, RefineSettings
from driftline.methods.unspc.adapt import adapt
from driftline.part import Part
from driftline.scoring.metrics import r2
from driftline.settings.preprocessing import Unsmoothed

SHARED = Path(__file__).resolve().parents[2] / "shared"
WRIST = [SHARED / f"data/spike/spike_2012{day}.nwb" for day in ("0821", "0822", "0905", "1015")]
SEEDS = tuple(range(5))
# Tables II and III, as in studies/unspc.yaml. They use the first later day alone.
VARIANTS = [
    {"first_share": 1.0},
    {"rank_decay": 0.0},
    {"first_share": 1.0, "rank_decay": 0.0},
    *({"phases": each} for each in ("generalisation", "adaptation", "joint")),
    *({"alpha": each} for each in (0.1, 0.5, 2.0)),
    *({"beta": each} for each in (0.05, 0.2, 0.5)),
    *({"eta": each} for each in (0.05, 0.5)),
    *({"phi": each} for each in (0.1, 1.0)),
]
HALF_THE_STEPS = ("generalisation", "adaptation")


def as_part(x: torch.Tensor, y: torch.Tensor | None = None) -> Part:
    """The plain script's samples, which are already smoothed and cut to the windows."""
    whole, channels = np.array([[0, len(x)]]), tuple(map(str, range(x.shape[1])))
    labels = None if y is None else y.numpy()
    return Part(
        signal=x.numpy(),
        channels=channels,
        bin_s=0.05,
        segments=whole,
        windows=whole,
        labels=labels,
    )


def cases_of(later: list, variants: list[dict], cycles: int) -> list[tuple[list, RefineSettings]]:
    default = RefineSettings(cycles=cycles)
    return [(day, default) for day in later] + [(later[0], replace(default, **v)) for v in variants]


def ours(source: list, cases: list, epochs: int, device: str) -> list:
    """Stacked as a study stacks them."""
    labelled = as_part(*source[:2])
    context = Context(seeds=SEEDS, device=device, source=(labelled,))
    alphas = list(dict.fromkeys(settings.alpha for _, settings in cases))
    fits = [RpdSettings(smoothing=Unsmoothed(), epochs=epochs, alpha=alpha) for alpha in alphas]
    fitted = fit.together([fit.prepare([labelled], each, context) for each in fits], context)
    stacks = defaultdict(list)
    for day, settings in cases:
        case = adapt.prepare(
            fitted[alphas.index(settings.alpha)], as_part(day[0]), settings, context
        )
        stacks[replace(settings, **dict.fromkeys(REFINE.stacks, 0))].append(case)
    return [model for stack in stacks.values() for model in adapt.together(stack, context)]


def plain_cost(plain: dict, source: list, cases: list, device: str, cost: Callable) -> float:
    raw, y = (each.to(device) for each in source[:2])
    xs, ys, fitted = plain["scaled"](raw, raw), (y - y.mean(0)) / y.std(), []
    with torch.device(device):
        total = cost(lambda: fitted.append(plain["pretrain"](xs, ys, robust=True)))
        total *= len({settings.alpha for _, settings in cases})
        for day in {id(day): day for day, _ in cases}.values():
            xt = plain["scaled"](day[0], day[0]).to(device)
            runs = sum(0.5 if s.phases in HALF_THE_STEPS else 1 for d, s in cases if d is day)
            total += runs * cost(lambda xt=xt: plain["refine"](fitted[0], xs, ys, xt))
    return total * len(SEEDS)


def seconds(work: Callable) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def mean_r2(models: list, later: list) -> float:
    scores = [
        r2(truth.numpy(), model.predict(as_part(x), Context(seeds=SEEDS)))
        for model, (_, _, x, truth) in zip(models, later, strict=False)
    ]
    return float(np.mean(scores))


def main(options: argparse.Namespace) -> bool:
    plain, device = runpy.run_path(str(options.plain_script)), options.device
    budgets = plain["refine"].__globals__
    if options.tenth:
        budgets |= {"EPOCHS": budgets["EPOCHS"] // 10, "CYCLES": budgets["CYCLES"] // 10}
    epochs, met, theirs, mine = budgets["EPOCHS"], [], 0.0, 0.0
    for target, variants in {"velocity": VARIANTS, "position": []}.items():
        source, *later = (plain["read"](path, target) for path in options.files)
        cases, models = cases_of(later, variants, budgets["CYCLES"]), []
        ours(source, cases_of(later[:1], [], 1), 1, device)  # loads the kernels
        mine += seconds(lambda: models.extend(ours(source, cases, epochs, device)))  # noqa: B023
        theirs += plain_cost(plain, source, cases, device, seconds)
        here = mean_r2(models, later)
        on_cpu = mean_r2(ours(source, cases[: len(later)], epochs, "cpu"), later)
        what = f"{target} R² {here:.3f} on {device} and {on_cpu:.3f} on the CPU, apart by"
        met.append(judge(what, abs(here - on_cpu), 0.02))
    print(f"{mine:.1f} s against {theirs:.1f} s: {theirs / mine:.1f} times as fast")
    return judge("ratio", mine / theirs, 1 / 20) and all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plain_script", nargs="?", default=SHARED / "baseline/unspc_plain.py")
    parser.add_argument("files", nargs="*", default=WRIST)
    parser.add_argument("--device", default="cuda", help="`cpu` tries the benchmark itself")
    parser.add_argument("--tenth", action="store_true", help="of the epochs and cycles")
    if (options := parser.parse_args()).device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"Error: torch {torch.__version__} finds no CUDA GPU here.")
    torch.set_num_threads(1)
    sys.exit(not main(options))
