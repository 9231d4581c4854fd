"""Checking and cleaning an output folder."""

from pathlib import Path
from typing import NamedTuple

from driftline.errors import InputError
from driftline.store.files import lock, read_json
from driftline.store.objects import Store, is_draft, own_entries, remove
from driftline.store.tasks import Graph
from driftline.workflow.publish import changed_files, read_provenance, results_kept
from driftline.workflow.workspace import PROVENANCE, WORK, Workspace, store_in


class Collected(NamedTuple):
    objects: int
    size: int  # in bytes
    running: list[str]  # the studies that it had to spare results for


def verify(out: Path) -> tuple[int, list[str]]:
    """Rehash everything. Returns the number of objects, and a line for each fault."""
    store, faults, names = _existing_store(out), [], {}
    for path in sorted(each for each in own_entries(store.keys) if not each.name.startswith(".")):
        if record := store.record(path.name):
            names[record["object"]] = record["name"]
        else:
            faults.append(f"damaged key record: {path}")
    for digest in sorted({*names, *(path.name for path in own_entries(store.objects))}):
        if not store.is_intact(digest, rehash=True):
            state = "damaged" if store.path(digest).exists() else "missing"
            faults.append(f"{state}: {store.path(digest)} ({names.get(digest, 'unused')})")
    for results in filter(_was_published, sorted(out.glob("*/"))):
        provenance = read_provenance(results)
        changed = changed_files(results, provenance["files"]) if provenance else [PROVENANCE]
        faults += [f"changed or missing since it was published: {results / n}" for n in changed]
    return len(names), faults


def collect_garbage(out: Path) -> Collected:
    """Drop what no study refers to.

    A running study's jobs take no locks, as a compute node may have none. They may yet find or
    make any result of a step that they have still to run, so all such results stay.
    """
    store = _existing_store(out)
    with lock(store.lock_file):
        names = {path.name for path in (*out.iterdir(), *out.glob(f"{WORK}/*")) if path.is_dir()}
        studies = [Workspace(out, name) for name in sorted(names) if not name.startswith(".")]
        running = [study for study in studies if study.work.exists() and study.is_running()]
        plans = {
            each: _plan_of(each) for each in studies if each.results.exists() or each in running
        }
        referred = [
            pair for s, p in plans.items() for pair in (*_published(s).items(), *p.results.values())
        ]
        kept, digests = {key for key, _ in referred}, {digest for _, digest in referred}

        keys, objects = own_entries(store.keys), own_entries(store.objects)
        unused = [*filter(is_draft, store.drafts.glob("*/*")), *own_entries(store.digests.memory)]
        unused += store.own_drafts()
        if running:
            awaited = {module for study in running for module in _modules_awaited(plans[study])}
            records = {path: record for path in keys if (record := store.record(path.name))}
            keys = [
                path for path, r in records.items() if _module(r["recipe"]["step"]) not in awaited
            ]
            digests |= {records[path]["object"] for path in records.keys() - keys}
            # An object without a key may be about to get one.
            objects, unused = list({store.path(records[path]["object"]) for path in keys}), []
        dropped = [path for path in objects if path.name not in digests and path.exists()]
        files = (file for path in dropped for file in (path, *path.rglob("*")) if file.is_file())
        size = sum(file.stat().st_size for file in files)
        forgotten = [each for each in store.checkpoints.glob("*") if not (out / each.name).exists()]
        unused += [path for folder in forgotten for path in own_entries(folder)]
        # Keys go first, so that an interrupted gc leaves none without its object.
        for path in [*(path for path in keys if path.name not in kept), *dropped, *unused]:
            remove(path)
    return Collected(len(dropped), size, [study.name for study in running])


def strangers(out: Path) -> list[Path]:
    """What lies in the store, but is not the store's."""
    store = _existing_store(out)
    shared = [store.objects, store.keys, store.digests.memory]
    by_study = [*store.drafts.glob("*/"), *store.checkpoints.glob("*/")]
    folders = [store.objects.parent, store.drafts, store.checkpoints, *shared, *by_study]
    folders = [each for each in folders if not is_draft(each)]
    own = {store.lock_file, *folders, *(path for each in folders[1:] for path in own_entries(each))}
    found = (path for folder in folders for path in folder.glob("*"))
    return sorted(path for path in found if path not in own and not is_draft(path))


def _was_published(results: Path) -> bool:
    """A whole file of another shape is another program's."""
    path = results / PROVENANCE
    return path.is_file() and (read_json(path) is None or bool(read_provenance(results)))


def _published(workspace: Workspace) -> dict[str, str]:
    """Keys, with their objects."""
    provenance = read_provenance(workspace.results)
    if not provenance and _was_published(workspace.results):
        raise InputError(f"{workspace.results / PROVENANCE} is damaged. Run that study, then gc.")
    return results_kept(provenance)


def _plan_of(workspace: Workspace) -> Graph:
    """The latest run's tasks, with the results that it has so far, even if it was killed."""
    spec = read_json(workspace.plan)
    graph = Graph.from_json(spec["graph"]) if spec else Graph()
    absent = [name for name, path in graph.files.items() if not Path(path).exists()]
    graph.look_up(workspace.store, absent)
    return graph


def _modules_awaited(plan: Graph) -> set[str]:
    return {_module(task.step) for name, task in plan.tasks.items() if name not in plan.results}


def _module(step: str) -> str:
    """Two steps of one module may give the same bytes."""
    return step.partition(":")[0]


def _existing_store(out: Path) -> Store:
    store = store_in(out)
    if not store.keys.is_dir():
        raise InputError(f"{out} holds no store. Run a study first, or check --out.")
    return store
