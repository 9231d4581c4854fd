"""A SLURM cluster: its settings, and the jobs that a study has in its queue."""

import getpass
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from driftline.errors import InputError
from driftline.runner.workspace import Workspace
from driftline.store.digests import digest_value
from driftline.study.expand import Device
from driftline.study.locate import WORKFLOW

PROFILE = WORKFLOW / "profiles/slurm"
# Snakemake's executor passes paths through a shell, and SLURM reads % in that of a log.
SPECIAL = re.compile(r"""["'`$\\%]""")


@dataclass(frozen=True)
class Cluster:
    partition: str = ""
    account: str = ""
    gpu_partition: str = ""
    gpu_type: str = ""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Cluster":
        """A setting that is not given comes from its variable, such as DRIFTLINE_PARTITION."""
        return cls(
            *(str(given.get(k) or os.environ.get(f"DRIFTLINE_{k.upper()}", "")) for k in SETTINGS)
        )

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.]*", self.gpu_type, re.ASCII):
            raise InputError(
                f"Snakemake takes only letters, digits, _ and . in a GPU type, and not "
                f"'{self.gpu_type}'. Name a GPU partition instead."
            )

    def pick_device(self, asked: str) -> Device:
        """The submit host cannot see the nodes' GPUs, so `auto` goes by the settings."""
        named = bool(self.gpu_type or self.gpu_partition)
        return "cuda" if asked == "cuda" or (asked == "auto" and named) else "cpu"

    def resources(self) -> dict[str, dict[str, str]]:
        """Snakemake's, by kind of job. What is unset stays open to its `--default-resources`."""
        cpu = {"slurm_partition": self.partition, "slurm_account": self.account}
        gpu = cpu | {"slurm_partition": self.gpu_partition or self.partition}
        kinds = {"cpu": cpu, "gpu": gpu | {"gpu_model": self.gpu_type}}
        return {kind: {k: v for k, v in each.items() if v} for kind, each in kinds.items()}


SETTINGS = [field.name for field in fields(Cluster)]


def check_usable(workspace: Workspace) -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "there is no sbatch here. Run on a cluster's submit host, or without SLURM."
        )
    for path in (workspace.work, WORKFLOW):
        if found := SPECIAL.search(str(path)):
            raise InputError(f"SLURM jobs cannot be given {path}. Use a path without {found[0]}.")


def job_prefix(workspace: Workspace) -> str:
    """Tells this study's jobs from all others of the same user."""
    return f"driftline-{digest_value(str(workspace.work.resolve()))[:12]}"


def queued(workspace: Workspace) -> list[str] | None:
    """The ids of the study's waiting and running jobs, or None if SLURM does not answer."""
    command = ["squeue", "--noheader", "--user", getpass.getuser(), "--format", "%i|%j"]
    if not shutil.which("squeue"):
        return None
    listed = subprocess.run(command, capture_output=True, text=True)
    rows = (line.partition("|") for line in listed.stdout.splitlines())
    prefix = job_prefix(workspace)
    return None if listed.returncode else [id_ for id_, _, name in rows if name.startswith(prefix)]


def cancel_leftovers(workspace: Workspace) -> None:
    """Of a run that was stopped. They would compete with the jobs that replace them."""
    if not workspace.submitted.exists() or (ids := queued(workspace)) is None:
        return
    if ids:
        subprocess.run(["scancel", *ids], capture_output=True)
    workspace.submitted.unlink()
