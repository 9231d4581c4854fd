"""A job's output is a link to a stored object, or a folder of such links."""

import os
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from driftline.store.objects import OWN_NAME, Store, remove
from driftline.store.tasks import Graph
from driftline.workflow.ownership import refusal

VISIBLE = "recordings", "models", "predictions"  # the folders of links among a study's results
STAMP = ".snakemake_timestamp"  # Its mtime is that of an output folder.
Links = Mapping[Path, str]  # each with what it points to


def links_of(output: Path, targets: Mapping[str, Path], out: Path) -> Links:
    """The links that form one output, relative within `out` so that it can be moved."""
    up = "../" * (len(output.relative_to(out).parts) - 1)
    return {
        output / name: f"{up}{'../' * bool(name)}{path.relative_to(out)}"
        if path.is_relative_to(out)
        else str(path)
        for name, path in targets.items()
    }


def stored_targets(names: Mapping[str, str], graph: Graph, store: Store) -> dict[str, Path]:
    """From each link's task to the object that this made."""
    return {name: store.path(graph.results[task].digest) for name, task in names.items()}


def are_in_place(links: Links) -> bool:
    return all(link.is_symlink() and str(link.readlink()) == to for link, to in links.items())


def place(links: Links) -> None:
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def clear(
    path: Path, kept: Container[Path], named: Container[Path], store: Store, known: Container[str]
) -> list[Path]:
    """Removes the links at or under `path` that are not `kept`, and returns what is not ours.

    Copying a folder may have turned the `named` links into copies of stored or `known` objects.
    """
    if path.is_symlink():
        if not OWN_NAME.fullmatch(path.readlink().name):
            return [path]
        if path not in kept:
            path.unlink()
    elif path in named and path.exists():
        if (digest := store.digests.of(path)) not in known and not store.path(digest).exists():
            return [path]
        remove(path)
    elif path.is_dir() and path.suffix != ".zarr":
        inside = [each for each in path.iterdir() if each.name not in (STAMP, ".DS_Store")]
        strangers = [found for each in inside for found in clear(each, kept, named, store, known)]
        if not any(map(os.path.lexists, inside)):
            remove(path)
        return strangers
    elif path.exists():
        return [path]
    return []


def check_free(outputs: Iterable[Path], strangers: list[Path]) -> None:
    """Refuses outputs that hold a user's files, since Snakemake deletes them before a job runs."""
    for output in outputs if strangers else ():
        for each in strangers:
            if each.is_relative_to(output) or output.is_relative_to(each):
                raise refusal([each])


def made_at(output: Path) -> float:
    return _dated(output).lstat().st_mtime


def set_made_at(output: Path, when: float) -> None:
    os.utime(_dated(output), (when, when), follow_symlinks=False)


def _dated(output: Path) -> Path:
    """The path whose date Snakemake takes for the output's."""
    stamp = output / STAMP
    return stamp if not output.is_symlink() and stamp.exists() else output
