"""What the Snakefile knows: the study that its config names and, once a rule asks, the plan."""

import atexit
import os
import shlex
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import apply_wildcards
from snakemake.logging import logger

from driftline.errors import InputError, about
from driftline.runner import cluster, failures, gpus, lifeline, printout
from driftline.runner.cluster import Cluster
from driftline.runner.jobs import kind_of
from driftline.runner.plan import Plan
from driftline.runner.publish import check_publishable
from driftline.runner.session import driving
from driftline.runner.workspace import WORK, Workspace
from driftline.sources.local import matches
from driftline.store.code import PACKAGE, SOURCE_ROOT
from driftline.store.files import read_json, try_lock, write_json
from driftline.study.builder import rule_word
from driftline.study.expand import expand_file
from driftline.study.load import Config, StudyFile, files_of, load_collection, load_datasets
from driftline.study.locate import study_file
from driftline.study.rehearsal import SUFFIX

OPTIONS = "study", "out", "only", "rehearse", "slurm", "driven", *cluster.SETTINGS
DOWNLOADS_AT_ONCE = 4


class Workflow:
    def __init__(self, snakemake: Any, config: Mapping[str, Any], rules: Any, checkpoints: Any):
        """The arguments are the Snakefile's globals. Parsing writes nothing, and reads no data."""
        self.snakemake, self.rules, self.checkpoints = snakemake, rules, checkpoints
        self.is_module = not snakemake.modifier.is_main_snakefile()
        self.leads = not snakemake.default_target  # A workflow that imports this keeps its own.
        self.options = {key: config[key] for key in OPTIONS if key in config}
        self.wildcards: dict[str, tuple[str, ...]] = {}  # of each rule, as in its jobs' names
        self.wanted: set[str] = set()  # the kinds of job that Snakemake has asked about so far
        self._plan: Plan | None = None
        self._planned_after, self._held = "", ExitStack()
        only = self.options.get("only", [])
        self.only = only.replace(",", " ").split() if isinstance(only, str) else only
        with self.explaining(early=True):
            if self.options.get("driven") and snakemake.is_main_process:
                lifeline.follow()
            self.file, self.overrides = self._study(config)
            self._read_names()

    def _study(self, config: Mapping[str, Any]) -> tuple[StudyFile, dict[str, Any]]:
        """Snakemake has parsed any `--configfile` already, but would take 0824 for a number."""
        keys = {key: value for key, value in config.items() if key not in OPTIONS}
        files = [] if self.is_module else self.snakemake.overwrite_configfiles
        if "study" not in config and files:
            typed = self.snakemake.config_settings.config
            return Path(files[-1]), {key: keys[key] for key in keys.keys() & typed.keys()}
        if "study" not in config and keys.keys() & {"data", "datasets", "studies"}:
            return Config(keys), {}
        return study_file(str(config.get("study", "demo"))), keys

    def _read_names(self) -> None:
        with about(self.file):
            self.collection = load_collection(self.file)
            paths = files_of(self.collection, self.file.parent) if self.collection else [self.file]
            self._studies = [s for p in paths for s in load_datasets(p, self.overrides).values()]
        self.name = (self.collection or self._studies[0]).name + SUFFIX * self._rehearses
        out = Path(str(self.options.get("out", "results")))
        if "{" in str(out / self.name):
            raise InputError(
                f"Snakemake would read {out / self.name} as a wildcard. Drop the braces."
            )
        self.results, self.work = str(out / self.name), str(out / WORK / self.name)
        self.page = "index.html" if self.collection else "report.html"
        self.beside_page = ["claims.csv"] if self.collection else ["timings.csv", "contents.json"]
        listed = [name for study in self._studies for entry in study.methods for name in entry]
        self.methods = [*dict.fromkeys(map(rule_word, map(str.lower, self.only or listed)))]

    @cached_property
    def workspace(self) -> Workspace:
        """Under a module's prefix, if there is one."""
        return Workspace(Path(self.rules.publish.output.page).absolute().parents[1], self.name)

    @property
    def python(self) -> str:
        """The command. A conda environment has the libraries, and is lent Driftline by a link."""
        if not self._uses_conda:
            return f"{shlex.quote(sys.executable)} -P"
        return f"PYTHONPATH={shlex.quote(str(self.workspace.work / 'code'))} python -P"

    @cached_property
    def cluster(self) -> Cluster | None:
        """Also in a dry run, which has an executor of its own."""
        settings = getattr(self.snakemake, "executor_settings", None)
        is_slurm = hasattr(settings, "jobname_prefix") or self.options.get("slurm")
        return Cluster.of(self.options) if is_slurm else None

    @property
    def is_dry(self) -> bool:
        """So is the Snakemake that a job starts, which asks about the rules around its own."""
        snakemake = self.snakemake
        runs = snakemake.executor_plugin and not snakemake.dryrun and not snakemake.touch
        return not (runs and snakemake.is_main_process)

    def output_of(self, job: str) -> str:
        rule, *values = job.split("/")
        wildcards = dict(zip(self.wildcards[rule], values, strict=True))
        return apply_wildcards(str(getattr(self.rules, rule).rule.output[0]), wildcards)

    def plan(self, kind: str = "") -> Plan:
        """Waits for a checkpoint while other rules have yet to make the data files.

        On a cluster, so do the jobs after the survey: only once the parts are made are their keys
        known, so that none is queued for a stored result, and their inputs' sizes.
        """
        if not self._plan:
            if self.snakemake.is_main_process and self.files_from_rules:
                self.checkpoints.gather.get(what="files")
            self._make_plan()
        assert self._plan
        is_early = kind in ("download", "simulate", "bin", "split", "survey")
        if self.surveys_awaited and not is_early and not self._planned_after:
            self.checkpoints.gather.get(what="parts")
            self._planned_after = "parts"
            self._make_plan()
        return self._plan

    @cached_property
    def files_from_rules(self) -> list[str]:
        """The study's files that another rule makes, as that rule names them."""
        found, made = [], []
        for study in [] if self._rehearses else self._studies:
            for pattern in study.data.files + (
                study.data.transfer_to.files if study.data.transfer_to else []
            ):
                found.append(Path(study.folder, pattern))
                with suppress(InputError):
                    found += matches(pattern, Path(study.folder))
        others = [
            rule
            for rule in self.snakemake.rules
            if self.is_module or rule.name not in self.wildcards
        ]
        for path in [each for each in dict.fromkeys(found) if "*" not in str(each)]:
            names = os.path.relpath(path), str(path)
            made += [name for name in names if any(rule.is_producer(name) for rule in others)][:1]
        return made

    @cached_property
    def surveys_awaited(self) -> list[str]:
        assert self._plan
        if not self.cluster or self.is_dry or self.snakemake.dag_settings.until:
            return []
        jobs = self._plan.jobs.items()
        return [self.output_of(n) for n, job in jobs if kind_of(n) == "survey" and not job.is_done]

    def _make_plan(self) -> None:
        workspace, snakemake = self.workspace, self.snakemake
        with self.explaining():
            if self._plan:
                expansion = self._plan.expansion
                expansion.downloads.clear()
                graph = workspace.graph_of(read_json(workspace.plan), self._plan.jobs)
                expansion.graph.results.update(graph.results)
                expansion.cached.extend(j.download for j in self._plan.jobs.values() if j.download)
            else:
                pick = (self.cluster or gpus).pick_device
                expansion = expand_file(self.file, self.only, self.overrides, self._rehearses, pick)
                if not self.is_dry:
                    self._start()
            with workspace.keeping_out_gc(), ExitStack() as stack:
                plan = Plan(expansion, workspace, lambda job: Path(self.output_of(job)).absolute())
                if not self.is_dry and expansion.downloads:
                    expansion.cache.check_room(expansion.cache.bytes_left(expansion.downloads))
                # Beside a run of this study, a dry run goes by that one's recipes.
                is_free = not self.is_dry or (
                    self.options.get("driven") and snakemake.is_main_process
                )
                if not is_free and (held := try_lock(workspace.work / "lock")):
                    is_free = bool(stack.enter_context(held))
                if is_free and snakemake.is_main_process:
                    plan.write(self.is_dry, bool(self.cluster))
        for line in (
            []
            if self._plan or self.options.get("driven")
            else printout.outlook(expansion, plan.jobs)
        ):
            logger.info(line)
        self._plan = plan
        snakemake.iocache.clear()
        totals = {"downloads": DOWNLOADS_AT_ONCE}
        if not self.cluster and any(job.gpu for job in plan.jobs.values()):
            totals["gpu"] = gpus.JOBS_ON_A_GPU * len(gpus.visible())
        for name in totals.keys() - snakemake.global_resources.keys():
            snakemake.register_resource(name, totals[name])

    def _start(self) -> None:
        workspace = self.workspace
        self._edited = check_publishable(workspace)
        if not self.options.get("driven"):
            os.environ.update(self._held.enter_context(driving(workspace, bool(self.cluster))))
            atexit.register(self._held.close)
        if self._uses_conda:
            (link := workspace.work / "code" / PACKAGE).parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(SOURCE_ROOT / PACKAGE)
        if self.cluster and not (settings := self.snakemake.executor_settings).jobname_prefix:
            settings.jobname_prefix = cluster.job_prefix(workspace)
            workspace.submitted.touch()
            threading.Thread(target=self._watch_queue, daemon=True).start()

    def _watch_queue(self) -> None:
        while not self.snakemake.scheduler:
            threading.Event().wait(0.1)
        cluster.watch(self.workspace, self.snakemake.scheduler._executor, logger.warning)

    def succeeded(self) -> None:
        if self._plan and not self.options.get("driven") and "publish" in self.wanted:
            with self.explaining():
                self._say_published()
                printout.check_none_left_out(self._plan.expansion)

    def failed(self, log: str | list[str]) -> None:
        """With --keep-going, all that did not wait for a failed job is done by now."""
        scheduler, log_file = (
            self.snakemake.scheduler,
            Path(log if isinstance(log, str) else log[0]),
        )
        recipes = [job.input.recipe for job in scheduler.failed if job.input.get("recipe")]
        jobs = [read_json(Path(each))["job"] for each in recipes]
        if not self._plan or not jobs or scheduler.running:
            return
        with self.explaining():
            if not scheduler.keepgoing or "publish" not in self.wanted:
                found = failures.failures_of(jobs, self._plan.graph, self.workspace, log_file)
                raise InputError(failures.described(found))
            error = failures.publish_with_gaps(jobs, self.workspace, log_file, bool(self.cluster))
            if not self.options.get("driven"):
                self._say_published()
            raise InputError(error)

    def _say_published(self) -> None:
        lines = *printout.kept_copies(self._edited), *printout.warnings(self.workspace)
        print(*lines, f"Report: {self.rules.publish.output.page}", sep="\n", file=sys.stderr)

    @contextmanager
    def explaining(self, early: bool = False) -> Iterator[None]:
        """One line, in place of Snakemake's traceback."""
        try:
            yield
        except (InputError, OSError) as error:
            if self.options.get("driven") and not early:
                with suppress(OSError):
                    write_json(self.workspace.error, str(error))
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(1)

    @property
    def _rehearses(self) -> bool:
        return bool(self.options.get("rehearse"))

    @property
    def _uses_conda(self) -> bool:
        return any(
            str(each) == "conda" for each in self.snakemake.deployment_settings.deployment_method
        )
