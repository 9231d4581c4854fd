"""A study inside Snakemake: planned when a rule first asks, and concluded by the handlers."""

import atexit
import os
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, apply_wildcards
from snakemake.logging import logger

from driftline.errors import InputError
from driftline.store.code import CODE_ROOT, PACKAGE
from driftline.store.files import read_json, try_lock, write_json
from driftline.workflow import cluster, failures, gpus, lifeline, links, printout
from driftline.workflow.cluster import Cluster
from driftline.workflow.graph.expand import Expansion
from driftline.workflow.jobs import PUBLISH, kind_of
from driftline.workflow.plan import Plan
from driftline.workflow.publish import check_publishable
from driftline.workflow.request import Request
from driftline.workflow.session import driving
from driftline.workflow.workspace import Workspace

DOWNLOADS_AT_ONCE = 4
FIRST_STAGES = ["download", "simulate", "bin", "split"]


class Workflow:
    def __init__(self, snakemake: Any, config: Mapping[str, Any], rules: Any, checkpoints: Any):
        """The arguments are the Snakefile's globals. Parsing it writes nothing."""
        self.snakemake, self.rules, self.checkpoints = snakemake, rules, checkpoints
        self.is_main = snakemake.is_main_process  # Others are started for single jobs.
        self.leads = not snakemake.default_target  # A workflow that imports this keeps its own.
        self.wildcards: dict[str, tuple[str, ...]] = {}  # of each rule, as in its jobs' names
        self.wanted: set[str] = set()  # the kinds of job that Snakemake has asked about so far
        self.awaited: dict[str, list[str]] = {}  # by each job of the checkpoint `gather`
        self._edited: dict[Path, Path] = {}
        self._passed: set[str] = set()
        self._plan: Plan | None = None
        self._driven = bool(config.get("driven")) and self.is_main
        if self._driven:
            lifeline.follow()
        files = snakemake.overwrite_configfiles if snakemake.modifier.is_main_snakefile() else []
        with self._explaining():
            self.request = Request(config, (files or [""])[-1], snakemake.config_settings.config)
            self.site = Cluster.of(config)

    @property
    def page(self) -> str:
        """The published report or index, under a module's prefix if there is one."""
        return self.rules.publish.output.page

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(Path(self.page).absolute().parents[1], self.request.name)

    @property
    def python(self) -> str:
        """The command. A conda environment has the libraries, and is lent Driftline by a link."""
        if not self._uses_conda:
            return f"{shlex.quote(sys.executable)} -P"
        return f"PYTHONPATH={shlex.quote(str(self.workspace.work / 'code'))} python -P"

    @property
    def on_slurm(self) -> bool:
        """Also in a dry run, which keeps the settings of the executor that it stands in for."""
        return hasattr(getattr(self.snakemake, "executor_settings", None), "jobname_prefix")

    def output_of(self, job: str) -> str:
        rule, *values = job.split("/")
        wildcards = dict(zip(self.wildcards[rule], values, strict=True))
        return apply_wildcards(str(getattr(self.rules, rule).rule.output[0]), wildcards)

    def plan(self, kind: str = "") -> Plan:
        """As jobs of this kind need it, which may be only after a checkpoint.

        Other rules may have yet to make the data files. And on a cluster, later jobs are planned
        anew once the recordings and parts are made. Only then are their keys known, so that none is
        queued for a stored result, and the sizes of their inputs.
        """
        if not self._plan:
            if self.is_main and self.awaited.setdefault("files", self._files_from_rules):
                self.checkpoints.gather.get(what="files")
            self._plan = self._first_plan()
        earlier = FIRST_STAGES[: FIRST_STAGES.index(kind)] if kind in FIRST_STAGES else FIRST_STAGES
        replans = self._runs and self.on_slurm and not self.snakemake.dag_settings.until
        for stage in earlier[2:] if replans else ():
            if stage not in self.awaited:
                left = (n for n, job in self._plan.jobs.items() if not job.is_done)
                self.awaited[stage] = [self.output_of(n) for n in left if kind_of(n) == stage]
            if self.awaited[stage] and stage not in self._passed:
                self.checkpoints.gather.get(what=stage)
                self._passed.add(stage)
                self._plan = self._written(self._plan.updated_expansion())
        return self._plan

    @cached_property
    def _files_from_rules(self) -> list[str]:
        """The study's files that another rule makes, as that rule names them."""
        names = (n for p in self.request.data_files() for n in (os.path.relpath(p), str(p)))
        made = (n for n in names if any(rule.is_producer(n) for rule in self.snakemake.rules))
        return [*{Path(name).absolute(): name for name in reversed([*made])}.values()]

    def _first_plan(self) -> Plan:
        snakemake, workspace = self.snakemake, self.workspace
        with self._explaining():
            expansion = self.request.expand((self.site if self.on_slurm else gpus).pick_device)
            if self._runs:
                self._edited = check_publishable(workspace)
                if expansion.downloads:
                    expansion.cache.check_room(expansion.cache.bytes_left(expansion.downloads))
                self._start()
        plan, totals = self._written(expansion), {"downloads": DOWNLOADS_AT_ONCE}
        for line in [] if self._driven else printout.outlook(expansion, plan.jobs):
            logger.info(line)
        if not self.on_slurm and any(job.gpu for job in plan.jobs.values()):
            totals["gpu"] = gpus.JOBS_ON_A_GPU * len(gpus.visible())
        for name in totals.keys() - snakemake.global_resources.keys():
            snakemake.register_resource(name, totals[name])
        return plan

    def _written(self, expansion: Expansion) -> Plan:
        workspace, alias = self.workspace, self.request.alias
        with self._explaining(), workspace.keeping_out_gc(), ExitStack() as stack:
            plan = Plan(expansion, workspace, lambda job: self._real(self.output_of(job)))
            for folder in () if alias == workspace.name else (workspace.results, workspace.work):
                folder.mkdir(parents=True, exist_ok=True)
                links.place({folder.with_name(alias): workspace.name})
            # Beside a run of this study, a dry run goes by that one's recipes.
            if free := self.is_main and try_lock(workspace.work / "lock"):
                stack.enter_context(free)
            if free or self._runs or self._driven:
                plan.write(is_dry=not self._runs, on_cluster=self.on_slurm)
                self.forget(self.output_of(name) for name, job in plan.jobs.items() if job.is_done)
        self.snakemake.iocache.clear()
        return plan

    def _real(self, path: str) -> Path:
        request = self.request
        return Path(path.replace(f"{request.alias}/", f"{request.name}/", 1)).absolute()

    def forget(self, outputs: Iterable[str | Path]) -> None:
        """Without our profile, Snakemake would rerun a job that was last made from other inputs."""
        snakemake = self.snakemake
        if snakemake.executor_plugin and len(snakemake.rerun_triggers) > 1:
            for each in outputs:
                snakemake.persistence.cleanup_metadata(IOFile(str(each), self.rules.publish.rule))

    def _start(self) -> None:
        workspace, held = self.workspace, ExitStack()
        if not self._driven:
            os.environ.update(held.enter_context(driving(workspace, self.on_slurm)))
            atexit.register(held.close)
        if self._uses_conda:
            links.place({workspace.work / "code" / PACKAGE: str(CODE_ROOT / PACKAGE)})
        if self.on_slurm and not (settings := self.snakemake.executor_settings).jobname_prefix:
            settings.jobname_prefix = cluster.job_prefix(workspace)
            workspace.submitted.touch()
            arguments = workspace, self.snakemake, logger.warning
            threading.Thread(target=cluster.watch, args=arguments, daemon=True).start()

    def succeeded(self) -> None:
        if self._plan and self._runs and not self._driven and self.workspace.receipts([PUBLISH]):
            with self._explaining():
                self._say_published()
                printout.check_none_left_out(self._plan.expansion)

    def failed(self, logs: list[str]) -> None:
        """With --keep-going, all that did not wait for a failed job is done by now."""
        scheduler, log = self.snakemake.scheduler, Path(logs[0])
        recipes = [self._real(job.input.get("recipe", "")) for job in scheduler.failed]
        jobs = [read_json(p)["job"] for p in recipes if p.is_relative_to(self.workspace.work)]
        if not self._plan or not jobs or scheduler.running:  # The last is after Ctrl-C.
            return
        with self._explaining():
            wants_page = any(self.page in job.output for job in scheduler.remaining_jobs)
            if not scheduler.keepgoing or not wants_page:
                found = failures.failures_of(jobs, self._plan.graph, self.workspace, log)
                raise InputError(failures.described(found))
            error = failures.publish_with_placeholders(jobs, self.workspace, log, self.on_slurm)
            if not self._driven:
                self._say_published()
            raise InputError(error)

    def _say_published(self) -> None:
        notices = printout.notices(self.workspace, self._edited)
        print(*notices, f"Report: {self.page}", sep="\n", file=sys.stderr)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """One line, in place of Snakemake's traceback."""
        try:
            yield
        except (InputError, OSError) as error:
            if self._driven and self.wildcards:
                with suppress(OSError):
                    write_json(self.workspace.error, str(error))
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(1)

    @property
    def _runs(self) -> bool:
        snakemake = self.snakemake
        is_dry = not snakemake.executor_plugin or snakemake.dryrun or snakemake.touch
        return self.is_main and not is_dry

    @property
    def _uses_conda(self) -> bool:
        return "conda" in map(str, self.snakemake.deployment_settings.deployment_method)
