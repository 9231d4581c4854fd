"""Tasks, their keys, and the two things done with them: looking up and building."""

import importlib
import pkgutil
import platform
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import validate_call

from driftline.errors import InputError, about
from driftline.store.code import edited_since, files_behind, import_own, reachable
from driftline.store.digests import digest_value
from driftline.store.objects import Store
from driftline.store.opened import any_changed, digests_of_opened, note_named_in, set_aside, watched


@dataclass(frozen=True, kw_only=True)
class Task:
    """One call, `step(out, **settings, **inputs)`, which makes one object."""

    step: str  # "module:function"
    settings: dict[str, Any] = field(default_factory=dict)  # plain JSON values
    inputs: dict[str, Any] = field(default_factory=dict)  # names, in any nest of lists and dicts
    calls: list[str] = field(default_factory=list)  # functions that the step loads by name
    reads: dict[str, str] = field(default_factory=dict)  # digests of files that those open
    # The rest is not part of the key.
    root: str = ""  # a further folder that they may be imported from
    folder: str = ""  # where they run, if it matters
    job: str = ""
    subject: str = ""  # what an error message is about
    seconds: float = 0  # rough CPU time, if it is slow
    grows: bool = True  # That time is for a usual input, and grows with it.
    resumes: bool = False  # Its step is given a `checkpoint` path.
    gpu: bool = False

    @property
    def input_names(self) -> list[str]:
        return names_in(self.inputs)


class Result(NamedTuple):
    key: str
    digest: str


def results_from_json(value: dict[str, Any]) -> dict[str, Result]:
    return {name: Result(*result) for name, result in value.items()}


@dataclass
class Graph:
    """Named tasks in an order that they can run in, their input files, and the results known."""

    tasks: dict[str, Task] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def last(self) -> str:
        return next(reversed(self.tasks))

    def to_json(self) -> dict[str, Any]:
        tasks = {name: vars(task) for name, task in self.tasks.items()}
        return {"tasks": tasks, "files": self.files, "results": self.results}

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Graph":
        return cls(
            {name: Task(**task) for name, task in value["tasks"].items()},
            value["files"],
            results_from_json(value["results"]),
        )

    def has(self, name: str) -> bool:
        return name in self.results or name in self.files

    def part(self, names: list[str]) -> "Graph":
        """These tasks, with what is known of their inputs."""
        inputs = {each for name in names for each in self.tasks[name].input_names} - {*names}
        return Graph(
            {name: self.tasks[name] for name in names},
            {name: self.files[name] for name in inputs if name in self.files},
            {name: self.results[name] for name in inputs if name in self.results},
        )

    def look_up(self, store: Store, absent: Iterable[str] = ()) -> None:
        """Fill in every result that the store already holds. `absent` files are not there yet."""
        present = self.files.keys() - absent
        for name, task in self.tasks.items():
            if name in self.results:
                continue
            if all(each in self.results or each in present for each in task.input_names):
                key = digest_value(self._recipe(task, store))
                if digest := _stored(key, task, store):
                    self.results[name] = Result(key, digest)

    def build(self, store: Store) -> Iterator[str]:
        """Make every missing result, and yield the names of those that had to be computed."""
        return (name for name in self.tasks if name not in self.results and self.make(name, store))

    def make(self, name: str, store: Store) -> bool:
        """Get a result from the store or by computing it. Returns whether it was computed.

        Its key is taken anew, since code or data may have changed since the graph was planned.
        """
        task = self.tasks[name]
        with about(task.subject), chdir(task.folder or "."):
            if task.root:
                with watched():
                    import_own(*task.calls, root=task.root)
            recipe = self._recipe(task, store)
            if task.root:
                set_aside(modules := files_behind(recipe["code"], task.root))
                note_named_in(modules)
            key = digest_value(recipe)
            stored = _stored(key, task, store)
            self.results[name] = Result(key, stored or self._compute(name, key, recipe, store))
        return not stored

    def _recipe(self, task: Task, store: Store) -> dict[str, Any]:
        """Everything that a result depends on. Its digest is the key."""

        def digest(name: str) -> str:
            if name in self.files:
                return store.digests.of(Path(self.files[name]))
            return self.results[name].digest

        return {
            "step": task.step,
            "settings": task.settings,
            "inputs": replace_names(task.inputs, digest),
            **({"reads": task.reads} if task.reads else {}),
            **reachable(task.step, *task.calls, root=task.root),
        }

    def _compute(self, name: str, key: str, recipe: dict[str, Any], store: Store) -> str:
        task = self.tasks[name]
        inputs = replace_names(task.inputs, lambda each: self._checked_path(each, store))
        step = validate_call(pkgutil.resolve_name(task.step))
        for function in task.calls:  # Importing is not timed.
            importlib.import_module(function.partition(":")[0])
        checkpoint = store.checkpoints / key
        inputs |= {"checkpoint": checkpoint} if task.resumes else {}
        with store.draft() as draft:
            start = time.process_time()
            with watched() if task.root else nullcontext():
                measured = step(draft, **task.settings, **inputs)
            cpu_seconds = round(time.process_time() - start, 4)
            if self._recipe(task, store) != recipe:
                raise InputError("it changed while it was being read. Run again.")
            if edited := edited_since(recipe["code"], task.root):
                checkpoint.unlink(missing_ok=True)
                raise InputError(f"{edited[0]} was edited while this job ran. Run again.")
            record = {
                "name": name,
                "recipe": recipe,
                "measured": measured,
                "cpu_seconds": cpu_seconds,
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "host": platform.node(),
            }
            if task.root:
                places = Path(task.folder).absolute(), store.objects.parent
                record["opened"] = digests_of_opened(*places, store.digests)
            digest = store.put(key, draft, record)
        checkpoint.unlink(missing_ok=True)
        return digest

    def _checked_path(self, name: str, store: Store) -> Path:
        if name in self.files:
            return Path(self.files[name])
        digest = self.results[name].digest
        if not store.is_intact(digest, rehash=True):
            raise InputError(
                f"The stored result {name} is damaged or missing. `driftline run` rebuilds it."
            )
        return store.path(digest)


def _stored(key: str, task: Task, store: Store) -> str | None:
    opened = (store.record(key) or {}).get("opened", {}) if task.root else {}
    return None if any_changed(opened, Path(task.folder), store.digests) else store.find(key)


def names_in(nest: Any) -> list[str]:
    names: list[str] = []
    replace_names(nest, names.append)
    return names


def replace_names(nest: Any, replacement: Callable[[str], Any]) -> Any:
    if isinstance(nest, dict):
        return {role: replace_names(value, replacement) for role, value in nest.items()}
    if isinstance(nest, list):
        return [replace_names(value, replacement) for value in nest]
    return replacement(nest)
