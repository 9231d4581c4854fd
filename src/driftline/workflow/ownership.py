"""Which files in a results folder Driftline wrote. It replaces no other."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from driftline.errors import InputError
from driftline.store.digests import digest_file
from driftline.workflow.workspace import PROVENANCE, Workspace

# The two files that are not copied from the store are known by how they begin.
BEGINNINGS = {
    "timings.csv": b"dataset,method,variant,access,target,",
    PROVENANCE: b'{"format": 1, "files": ',
}


def check_replaceable(
    names: Iterable[str], published: Mapping[str, str], workspace: Workspace
) -> None:
    """Refuses to replace a file that is not among the `published` ones of the last provenance."""
    strangers = []
    for name in names:
        path = workspace.results / name
        parents = [each for each in path.parents if each.is_relative_to(workspace.results)]
        strangers += [each for each in parents if each.exists() and not each.is_dir()]
        if path.is_dir() or (
            path.exists() and name not in published and not _is_unlisted_copy(name, workspace)
        ):
            strangers.append(path)
    if strangers:
        raise refusal([*dict.fromkeys(strangers)])


def refusal(strangers: list[Path]) -> InputError:
    more = f" and {len(strangers) - 3} more" if strangers[3:] else ""
    return InputError(
        f"Driftline did not write {', '.join(map(str, strangers[:3]))}{more}, and will not "
        "replace that. Move it away, or change the study's `name` or --out."
    )


def edited(published: Mapping[str, str], workspace: Workspace) -> dict[Path, Path]:
    """The published files that were changed since, each with the place that its copy gets."""
    found: dict[Path, Path] = {}
    for name, digest in published.items():
        path = workspace.results / name
        if path.is_file() and (now := digest_file(path)) != digest:
            copy = (workspace.edited / name).with_stem(f"{path.stem}-{now[:8]}")
            found |= {} if _is_in_store(name, now, workspace) else {path: copy}
    return found


def keep_edited(published: Mapping[str, str], workspace: Workspace) -> None:
    for path, copy in edited(published, workspace).items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _is_unlisted_copy(name: str, workspace: Workspace) -> bool:
    """As after a kill during publishing, or with the provenance lost."""
    with (path := workspace.results / name).open("rb") as file:
        start = file.read(64)
    if beginning := BEGINNINGS.get(path.name):
        return start.startswith(beginning) or not start.strip(b"\0")
    return _is_in_store(name, digest_file(path), workspace)


def _is_in_store(name: str, digest: str, workspace: Workspace) -> bool:
    copies = (report / name for report in workspace.store.objects.glob("*/"))
    return any(copy.is_file() and digest_file(copy) == digest for copy in copies)
