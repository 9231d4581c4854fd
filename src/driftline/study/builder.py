"""Collects tasks into a graph, keeping one of any that are equal."""

import re
from collections.abc import Container, Sequence
from typing import Any

from driftline.store.digests import digest_value
from driftline.store.tasks import Graph, Task

TUNED = "tuned"


class Builder:
    def __init__(self, rehearsal: bool = False) -> None:
        """A rehearsal's tasks are so small that starting a job for each would dwarf them."""
        self.graph, self.rehearsal = Graph(), rehearsal
        self.prefix = ""  # the data set that names and jobs now belong to
        # Tasks that may train together, by what they have in common and the most in a stack.
        self.stackable: dict[tuple[str, int], list[str]] = {}
        self._file_names: dict[str, str] = {}
        self._task_names: dict[str, str] = {}
        self._job_names: dict[tuple[str, ...], str] = {}
        self._jobs: set[str] = set()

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
        settings: dict[str, Any] | None = None,
        inputs: dict[str, Any] | None = None,
        calls: Sequence[str] = (),
        stacks_with: tuple[Any, int] | None = None,
        **scheduling: Any,
    ) -> str:
        """The name of this task, or of an equal one added before. `job` is a rule, then words."""
        identity = digest_value([step, settings, inputs])
        if identity not in self._task_names:
            name = self._task_names[identity] = _unused(self._prefixed(name), self.graph.tasks)
            self.graph.tasks[name] = Task(
                step=f"driftline.steps.{step}",
                settings=settings or {},
                inputs=inputs or {},
                calls=list(calls),
                job=self._job(*job),
                **scheduling,
            )
            if stacks_with:
                common, most = stacks_with
                group = digest_value([self.prefix, common]), most
                self.stackable.setdefault(group, []).append(name)
        return self._task_names[identity]

    def unused_job(self, name: str) -> str:
        self._jobs.add(name := _unused(name, self._jobs))
        return name

    def _prefixed(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix else name

    def _job(self, rule: str, *words: str) -> str:
        """A name that is safe in a path, a wildcard and a shell, whatever the user's words."""
        # Tuned runs wait for other runs' jobs, so they can never share one.
        words = (self.prefix, *(word for word in words if word == TUNED or not self.rehearsal))
        if (rule, *words) not in self._job_names:
            slug = "-".join(re.findall(r"[a-z0-9_]+", " ".join(words).lower()))[:120] or "all"
            self._job_names[rule, *words] = self.unused_job(f"{rule}/{slug}")
        return self._job_names[rule, *words]


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
