"""A study's results folder, and the stored objects behind its published files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from driftline.errors import InputError, choices
from driftline.store.tasks import Graph
from driftline.workflow.publish import origin, read_provenance, scoring_tasks
from driftline.workflow.workspace import store_in

Rows = list[dict[str, Any]]


class Published:
    """A study's results folder, which may be inside that of a list of studies."""

    def __init__(self, folder: Path) -> None:
        self.folder = top = folder.expanduser().resolve()
        if not read_provenance(top) and read_provenance(top.parent):
            top = top.parent
        provenance = read_provenance(top) or {"graph": Graph().to_json()}
        self.graph, self._store = Graph.from_json(provenance["graph"]), store_in(top.parent)
        inside, reports = "" if top == self.folder else self.folder.name, scoring_tasks(self.graph)
        if inside not in reports:
            near = [str(folder / each.parent.name) for each in self.folder.glob("*/scores.csv")]
            remedy = choices("", near) if near else "Give a folder such as results/demo."
            raise InputError(f"{folder} holds no results of one study. {remedy}")
        self.scoring, self._files, self._inside = reports[inside], provenance["files"], inside
        self.file("scores.csv")
        self.timed = [row for row in provenance["timed"] if row.get("folder", "") == inside]

    def file(self, name: str) -> Path:
        """Files may have been asked of Snakemake one by one, with the study edited between."""
        digest = self._files.get(listed := Path(self._inside, name).as_posix())
        stored = (self._store.path(each.digest) for each in self.graph.results.values())
        if not digest or (
            not origin(self.graph, self._store, listed, digest) and all(map(Path.exists, stored))
        ):
            raise InputError(f"{self.folder / name} is missing or out of date. Run the study.")
        return self.folder / name

    def path(self, name: str) -> Path:
        if not self._store.is_intact(digest := self.graph.results[name].digest):
            raise InputError(
                f"The stored result {name} is damaged or missing. Keep the `store` folder beside "
                "the results, or let `driftline run` rebuild it."
            )
        return self._store.path(digest)


def narrowed(rows: Rows, which: Mapping[str, str], names: Sequence[str], where: Path) -> Rows:
    """The rows that match `which`. Variant, access, and names with one value may be omitted."""
    for name in which.keys() - {*names}:
        raise InputError(f"'{name}' selects nothing. {choices(name, names)}")
    for name in names:
        known = list(dict.fromkeys(row[name] for row in rows))
        default = known[0] if name in ("variant", "access") or not known[1:] else ""
        if (wanted := str(which.get(name, default))) not in known:
            problem = f"it has no {name} '{wanted}'" if wanted else f"name the {name}"
            raise InputError(f"{where}: {problem}. {choices(wanted, known)}")
        rows = [row for row in rows if row[name] == wanted]
    return rows
