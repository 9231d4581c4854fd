"""Collects tasks into a graph, keeping one of any that are equal, and gives each to a job.

A job's name is its Snakemake rule and then its wildcards, as in `fit_unspc/default/velocity`.
"""

import math
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from driftline.names import folded
from driftline.store.digests import digest_value
from driftline.store.tasks import Graph, Task

ALL = "all"
BATCH_SECONDS = 30  # Starting a job takes one or two, so quick days share one.


class Builder:
    def __init__(self, rehearsal: bool = False) -> None:
        """A rehearsal's tasks are so small that starting a job for each would dwarf them."""
        self.graph, self.rehearsal = Graph(), rehearsal
        self.prefix = ""  # the data set that names and jobs now belong to
        # Each result's name in its job's output folder, or "" if it is that output itself.
        self.links: dict[str, str] = {}
        # Tasks that may train together, by what they have in common and the most in a stack.
        self.stackable: dict[tuple[str, int], list[str]] = {}
        self.days: dict[str, str] = {}  # of the tasks whose jobs have yet to be cut into batches
        self._file_names: dict[str, str] = {}
        self._task_names: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self._taken: set[str] = set()

    def add_file(self, name: str, path: str) -> str:
        if path not in self._file_names:
            name = self._file_names[path] = _unused(self._prefixed(name), self.graph.files)
            self.graph.files[name] = path
        return self._file_names[path]

    def add(
        self,
        name: str,
        step: str,
        *,
        job: Sequence[str],
        link: str | None = None,
        day: str = "",
        settings: dict[str, Any] | None = None,
        inputs: dict[str, Any] | None = None,
        calls: Sequence[str] = (),
        stacks_with: tuple[Any, int] | None = None,
        **scheduling: Any,
    ) -> str:
        """The name of this task, or of an equal one added before.

        With a `day`, the job's last wildcard is left to `batch_days`.
        """
        identity = digest_value([step, settings, inputs])
        if identity not in self._task_names:
            name = self._task_names[identity] = _unused(self._prefixed(name), self.graph.tasks)
            self.graph.tasks[name] = Task(
                step=f"driftline.workflow.steps.{step}",
                settings=settings or {},
                inputs=inputs or {},
                calls=list(calls),
                job="/".join(job),
                **scheduling,
            )
            self.links |= {} if link is None else {name: link}
            self.days |= {name: self.word(day)} if day else {}
            if stacks_with:
                common, most = stacks_with
                group = digest_value([self.prefix, common]), most
                self.stackable.setdefault(group, []).append(name)
        return self._task_names[identity]

    def word(self, *parts: str) -> str:
        """These as one word that is safe in a path and a shell, and like no other in any case."""
        if (text := "\n".join(filter(None, parts))) not in self._words:
            safe = (re.sub(r"[^\w.-]+", "_", part).strip("._-") or "_" for part in text.split("\n"))
            word = ".".join(safe).encode()[:150].decode(errors="ignore")
            while folded(word) in self._taken:
                word += "_"
            self._words[text] = word
            self._taken.add(folded(word))
        return self._words[text]

    def within(self, *parts: str) -> str:
        """The same, after the data set's name if it has one."""
        return self.word(*self.prefix.split("/"), *parts) if self.prefix or any(parts) else ALL

    def batch_days(self) -> None:
        """From the study alone, so that no name depends on the machine or on what is stored."""
        tasks, jobs = self.graph.tasks, defaultdict[str, dict[str, list[str]]](dict)
        for name, day in self.days.items():
            jobs[tasks[name].job].setdefault(day, []).append(name)
        for job, by_day in jobs.items():
            days, seconds = [*by_day], sum(tasks[n].seconds for own in by_day.values() for n in own)
            count = 1 if self.rehearsal else min(math.ceil(seconds / BATCH_SECONDS) or 1, len(days))
            for index in range(count):
                own = days[index * len(days) // count : (index + 1) * len(days) // count]
                word = "all-days" if count == 1 else "..".join(dict.fromkeys([own[0], own[-1]]))
                for name in (name for day in own for name in by_day[day]):
                    tasks[name] = replace(tasks[name], job=f"{job}/{word}")

    def _prefixed(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix else name


def rule_word(method: str) -> str:
    """A method's name as an identifier, for a rule's name such as `fit_eegnet_bcm`."""
    return re.sub(r"\W", "_", method, flags=re.ASCII)


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
