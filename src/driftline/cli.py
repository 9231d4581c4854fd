"""The command line. Commands import what they need when called, so that `--help` is quick."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from driftline.config.locate import BUILT_IN, study_file
from driftline.errors import InputError
from driftline.startup import collect_less

app = typer.Typer(
    help="Compare neural decoders across days of drifting recordings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# No markup: names from users' files are shown as they are.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

StudyArgument = Annotated[str, typer.Argument(help="A built-in study, or a YAML file.")]
Out = Annotated[Path, typer.Option(help="The folder for the results and the store.")]
DecoderArgument = Annotated[Path, typer.Argument(help="A file from `fit` or `adapt`.")]
Written = Annotated[Path, typer.Option("--out", "-o", help="The file to write.")]
Signal = Annotated[str, typer.Option(help="`units`, or a binned series' name.")]
SettingsOption = Annotated[
    list[str] | None, typer.Option("--set", help="A setting, as in steps=600. Repeatable.")
]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.print(f"driftline {version('driftline')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version, and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    context: typer.Context,
    study: StudyArgument = "demo",
    out: Out = Path("results"),
    cores: Annotated[int | None, typer.Option(min=1, help="Jobs at once. [default: all]")] = None,
    methods: Annotated[str, typer.Option(help="Run only these, as in static,unspc.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the jobs, and stop.")] = False,
    rehearse: Annotated[
        bool, typer.Option("--rehearse", help="Try it all offline, on small simulated files.")
    ] = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to SLURM.")] = False,
    partition: Annotated[str, typer.Option(help="SLURM's. Or set DRIFTLINE_PARTITION.")] = "",
    account: Annotated[str, typer.Option(help="SLURM's. Or set DRIFTLINE_ACCOUNT.")] = "",
    gpu_partition: Annotated[str, typer.Option(help="Train on GPUs of this partition.")] = "",
    gpu_type: Annotated[str, typer.Option(help="Train on GPUs of this type, as in a100.")] = "",
) -> None:
    """Run a study, computing only what is not stored. Arguments after -- go to Snakemake."""
    from driftline.workflow import gpus
    from driftline.workflow.cluster import PROFILE, Cluster
    from driftline.workflow.graph.expand import expand_file
    from driftline.workflow.printout import show_plan
    from driftline.workflow.session import run_study
    from driftline.workflow.workspace import Workspace

    given = {"partition": partition, "account": account}
    given |= {"gpu_partition": gpu_partition, "gpu_type": gpu_type}
    if any(given.values()) and not slurm:
        raise InputError("a partition, account or GPU type is for a cluster. Add --slurm.")
    cluster = Cluster.of(given) if slurm else None
    only = methods.replace(",", " ").split()
    path = study_file(study)
    expansion = expand_file(path, only, None, rehearse, (cluster or gpus).pick_device)
    if dry_run:
        show_plan(expansion, Workspace(out.absolute(), expansion.name), cluster, console)
        return
    config = {"study": str(path.absolute()), "out": str(out), "only": methods, "rehearse": rehearse}
    # Snakemake's `all` is the cores that a cluster grants, which may be fewer than the node has.
    arguments = ["--profile", str(PROFILE)] * slurm + ["--cores", str(cores or "all")]
    run_study(expansion, config | given, arguments, context.obj or [], slurm, console)


@app.command()
def figures(study: StudyArgument = "demo", out: Out = Path("results")) -> None:
    """Redraw the tables, figures and report from stored results. Never trains."""
    from driftline.config.load import load_collection, load_study
    from driftline.workflow.printout import show_results
    from driftline.workflow.publish import check_publishable
    from driftline.workflow.redraw import redraw
    from driftline.workflow.workspace import PROVENANCE, Workspace

    is_name = Path(study).name == study and (out / study / PROVENANCE).is_file()
    if not is_name:
        study = (load_collection(path := study_file(study)) or load_study(path)).name
    workspace = Workspace(out.absolute(), study)
    edited = check_publishable(workspace)
    redraw(workspace)
    show_results(workspace, edited, console)


@app.command()
def verify(out: Out = Path("results")) -> None:
    """Rehash the store, and name whatever is damaged or missing."""
    from driftline.workflow import upkeep

    objects, faults = upkeep.verify(out)
    for fault in faults:
        console.print(fault)
    if faults:
        raise InputError(
            f"{len(faults)} damaged or missing. `driftline run` rebuilds what a study needs, and "
            "`driftline gc` drops the rest."
        )
    console.print(f"All {objects} objects are intact.")


@app.command()
def explain(file: Annotated[Path, typer.Argument(help="A result, or a stored object.")]) -> None:
    """Trace a result to its data, settings and code."""
    from driftline.results import explain

    console.print("\n".join(explain.explain(file)))


@app.command()
def gc(out: Out = Path("results")) -> None:
    """Drop the stored objects that no study in the output folder refers to."""
    from driftline.workflow.upkeep import collect_garbage, strangers

    objects, size, running = collect_garbage(out.absolute())
    console.print(f"Dropped {objects} objects, {size / 1e6:.1f} MB.")
    for path in strangers(out):
        console.print(f"Left {path} alone, as Driftline did not make it.")
    if running:
        console.print(f"Still running: {', '.join(running)}. Afterwards, gc may drop more.")


@app.command()
def inspect(file: Annotated[Path, typer.Argument(help="An NWB, xds, EDF or GDF file.")]) -> None:
    """Show a recording's signals, targets, trials and problems."""
    from driftline.onboarding.inspection import inspect_file
    from driftline.onboarding.printout import printout

    console.print("\n".join(printout(inspect_file(file))))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="A folder of recordings.")],
    out: Annotated[
        Path | None, typer.Option(help="The file. [default: FOLDER's name.yaml]")
    ] = None,
) -> None:
    """Write a commented study for a folder of recordings."""
    from driftline.onboarding.template import write_study

    path = write_study(folder, out)
    console.print(f"Wrote {path}. Read it, then: driftline run {shlex.quote(str(path))}")


@app.command()
def fit(
    out: Written,
    files: Annotated[
        list[Path] | None, typer.Argument(exists=True, dir_okay=False, help="Labelled recordings.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(help="A series to decode. Repeatable.")
    ] = None,
    velocity_of: Annotated[
        list[str] | None, typer.Option(help="A series whose derivative to decode. Repeatable.")
    ] = None,
    method: Annotated[str, typer.Option(help="Any causal method. [default: steady]")] = "",
    settings: SettingsOption = None,
    signal: Signal = "",
    match: Annotated[
        str, typer.Option(help="How channels correspond: electrode or position.")
    ] = "",
    bin_ms: Annotated[
        str, typer.Option(help="The width of a bin. [default: as stored, or 50]")
    ] = "",
    study: Annotated[str, typer.Option(help="Refit this study's winner, in place of those.")] = "",
    results: Annotated[Path, typer.Option(help="The study's --out.")] = Path("results"),
    dataset: Annotated[str, typer.Option(help="If the study has several.")] = "",
    latest: Annotated[
        int, typer.Option(min=1, help="Without FILES: so many of its last days.")
    ] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
) -> None:
    """Train one decoder on whole recordings, and write it as a file."""
    from driftline.rig import commands, plans

    reading = {"signal": signal, "match": match, "bin_ms": bin_ms}
    if study:
        if target or velocity_of or method or settings or any(reading.values()):
            raise InputError("with --study, the study says what to fit and how. Remove the rest.")
        plan = plans.from_study(study_file(study), results, dataset, files or [], latest)
    elif dataset or latest != 1:
        raise InputError("--dataset and --latest go with --study. Remove them.")
    with commands.in_rig_terms():
        if not study:
            plan = plans.from_options(
                files or [],
                method=method or "steady",
                series=target or [],
                derivatives=velocity_of or [],
                settings=settings or [],
                **reading,
            )
        console.print("\n".join(commands.fit(plan, out, seed)))


@app.command()
def adapt(
    decoder: DecoderArgument,
    files: Annotated[
        list[Path], typer.Argument(help="One day's recordings. No behaviour is needed.")
    ],
    out: Written,
    signal: Signal = "",
) -> None:
    """Adapt a decoder to a new day, and say whether it is still good."""
    from driftline.rig import commands

    with commands.in_rig_terms():
        console.print("\n".join(commands.adapt(decoder, files, out, signal)))


@app.command()
def decode(
    decoder: DecoderArgument,
    file: Annotated[Path, typer.Argument(help="A recording.")],
    out: Written,
    signal: Signal = "",
) -> None:
    """Decode a recording, to a .nwb or .csv file."""
    from driftline.rig import commands

    with commands.in_rig_terms():
        console.print("\n".join(commands.decode(decoder, file, out, signal)))


@app.command()
def check(
    method: Annotated[str, typer.Argument(metavar="CLASS", help="As in mine.py:Mine.")],
    settings: SettingsOption = None,
) -> None:
    """Hold your own method to the checks that ours pass, on a small simulated problem."""
    from driftline.config.load import settings_from
    from driftline.conformance.report import findings

    failed = 0
    for finding in findings(method, settings_from(settings or [])):
        console.print(str(finding))
        failed += bool(finding.fault)
    if failed:
        raise InputError(f"it failed {failed} of these. See docs/own-method.md.")


@app.command("list")
def list_all() -> None:
    """List the built-in studies, the sources and the methods."""
    from driftline.methods.registry import REGISTRY, load_method
    from driftline.sources import registry as data_sources

    console.print("Studies")
    for name, path in BUILT_IN.items():
        console.print(f"  {name:13} {path.read_text('utf-8').splitlines()[0].lstrip('# ')}")
    console.print("\nSources")
    for name in data_sources.REGISTRY:
        data_source = data_sources.load_data_source(name)
        console.print(f"  {name:13} {data_source.summary}")
        console.print(f"  {'':13} {data_source.citation}")
        console.print(f"  {'':13} Licence: {data_source.licence}. Size: {data_source.size}.")
    console.print("\nMethods (the first access class is the default)")
    for name in REGISTRY:
        method = load_method(name)
        console.print(f"  {name:13} {method.summary} [{', '.join(method.adapt)}]")


def main() -> None:
    collect_less()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Split off here, as the parser would take the first word after -- for an omitted STUDY.
    arguments = sys.argv[1:]
    passes_on = arguments[:1] == ["run"] and "--" in arguments
    end = arguments.index("--") if passes_on else len(arguments)
    try:
        app(arguments[:end], prog_name="driftline", obj=arguments[end + 1 :])
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
