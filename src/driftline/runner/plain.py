"""Plain `snakemake`. The user's process plans, and repeats its own command for each round."""

import io
import sys
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from typing import Any

from snakemake.cli import parse_args

from driftline.errors import InputError
from driftline.runner import cluster, gpus
from driftline.runner.cluster import Cluster
from driftline.runner.launch import Launcher
from driftline.runner.plan import Planner
from driftline.runner.printout import kept_copies, outlook, warnings
from driftline.runner.rounds import run_rounds
from driftline.runner.session import conclude
from driftline.runner.workspace import Workspace
from driftline.study.expand import expand_file

_locks = ExitStack()  # held until Snakemake exits


def plan_or_run(study: Path, config: Mapping[str, Any], cores: int | None) -> Path:
    """Runs the study and exits. With nothing to run, it returns the planned working folder.

    `config` holds `out`, `rehearse`, a cluster's settings, and keys that replace the study's.
    """
    with redirect_stderr(io.StringIO()):  # It would name the profiles a second time.
        _, options = parse_args(sys.argv[1:])
    if options.directory:
        raise InputError("--directory is not supported. Use --config out=DIR.")
    site = Cluster.of(config) if options.executor == "slurm" else None
    overrides = {key: value for key, value in config.items() if key not in cluster.SETTINGS}
    out = Path(str(overrides.pop("out", "results"))).absolute()
    rehearse = bool(overrides.pop("rehearse", False))
    expansion = expand_file(study, (), overrides, rehearse, (site or gpus).pick_device)
    workspace = Workspace(out, expansion.name)
    planner = Planner(expansion, workspace, cores or 1, site)
    for line in outlook(planner):
        print(line, file=sys.stderr)
    _locks.enter_context(workspace.locked())
    with workspace.keeping_out_gc():
        jobs = planner.jobs_left()
        if options.dryrun or not jobs:
            workspace.clear_round([])
            planner.write_schedule(jobs)
            return workspace.work
    if site:
        cluster.check_usable(workspace)
    launcher = Launcher(
        workspace=workspace,
        arguments=sys.argv[1:],
        folder=Path.cwd(),
        on_cluster=bool(site),
        display=None,
    )
    outcome = run_rounds(planner, launcher)
    if outcome.published:
        for line in (*kept_copies(outcome.edited), *warnings(workspace)):
            print(line, file=sys.stderr)
        page = "index.html" if expansion.members else "report.html"
        print(f"Report: {workspace.results / page}", file=sys.stderr)
    conclude(outcome, expansion)
    sys.exit(0)
