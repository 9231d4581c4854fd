import json
import sys
from pathlib import Path

from driftline.errors import InputError
from driftline.runner import lifeline
from driftline.startup import collect_less


def working_folder():
    """Planned already, unless this is the `snakemake` that the user typed."""
    if work := lifeline.working_folder():
        if workflow.is_main_process:
            lifeline.follow()
        return work
    from driftline.runner.plain import plan_or_run

    study = [Path(workflow.basedir) / "config.yaml", *workflow.overwrite_configfiles][-1]
    try:
        return plan_or_run(
            Path(study), workflow.config_settings.config, workflow.resource_settings.cores
        )
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


collect_less()  # Collecting would take a quarter of the time on a large graph.
WORK = working_folder()
SCHEDULE = json.loads((WORK / "schedule.json").read_bytes())
JOBS = SCHEDULE["jobs"]
PYTHON = sys.executable
RUN_JOB = "{PYTHON:q} -m driftline.runner.job {rule}/{wildcards.name} > {log} 2>&1"

if SCHEDULE["gpu_jobs_at_once"] and "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", SCHEDULE["gpu_jobs_at_once"])


wildcard_constraints:
    name="[a-z0-9_-]+",


def refs(jobs):
    """A job that finishes leaves the digests of its results in a ref."""
    return [f"refs/{job}.ref" for job in jobs]


def needs(rule):
    return lambda wildcards: refs(JOBS[f"{rule}/{wildcards.name}"]["needs"])


def asks(rule, kind="cpu"):
    """On a cluster: the planner's estimates, doubled on each retry. Every job uses one CPU."""

    def estimate(key):
        return lambda wildcards, attempt: JOBS[f"{rule}/{wildcards.name}"][key] << (attempt - 1)

    if not SCHEDULE["cluster"]:
        return {}
    return {"runtime": estimate("minutes"), "mem_mb": estimate("mem_mb")} | SCHEDULE["cluster"][
        kind
    ]


def last_jobs():
    return sorted(JOBS.keys() - {each for job in JOBS.values() for each in job["needs"]})
