"""`driftline run`: plan, hand the missing work to Snakemake, and say how it went."""

from collections.abc import Sequence
from contextlib import nullcontext

from rich.console import Console

from driftline.errors import InputError
from driftline.runner import cluster
from driftline.runner.failures import described
from driftline.runner.launch import Launcher
from driftline.runner.plan import Planner
from driftline.runner.printout import kept_copies, outlook, show_results
from driftline.runner.progress import Display
from driftline.runner.rounds import Outcome, run_rounds
from driftline.study.expand import Expansion
from driftline.study.locate import WORKFLOW


def run_study(planner: Planner, arguments: Sequence[str], console: Console) -> None:
    """Given `arguments`, Snakemake's own output replaces the progress bar."""
    expansion, workspace = planner.expansion, planner.workspace
    for line in outlook(planner):
        console.print(line)
    ours = ["--snakefile", str(WORKFLOW / "Snakefile"), "--cores", str(planner.cores)]
    if planner.cluster:
        cluster.check_usable(workspace)
        ours += ["--profile", str(cluster.PROFILE)]
    display = None if arguments else Display(expansion, workspace, console)
    launcher = Launcher(
        workspace=workspace,
        arguments=[*ours, *arguments],
        folder=workspace.work,
        on_cluster=bool(planner.cluster),
        display=display,
    )
    try:
        with workspace.locked(), display.bar if display else nullcontext():
            outcome = run_rounds(planner, launcher, even_if_done=bool(arguments))
    except KeyboardInterrupt:
        console.print("Stopped. The same command will go on from what is finished.")
        raise
    # Otherwise Snakemake has said all there is, and may be piping a drawing of the DAG.
    if outcome.published:
        if not outcome.failures:
            stored = len(expansion.graph.tasks) - outcome.computed
            counts = f"computed {outcome.computed} results; {stored} were already stored."
            console.print(f"{expansion.name}: {counts}")
        for line in kept_copies(outcome.edited):
            console.print(line)
        show_results(workspace, console)
    conclude(outcome, expansion)


def conclude(outcome: Outcome, expansion: Expansion) -> None:
    if outcome.failures:
        raise InputError(
            f"{described(outcome.failures)}\n"
            "  The report marks the gaps. The same command will try to fill them."
        )
    if expansion.left_out:
        raise InputError(
            f"the data of {', '.join(expansion.left_out)} could not be had, as said at the start. "
            "Mend that, and the same command adds what is missing."
        )
