"""Finding the series that a study names."""

from collections.abc import Iterable

from driftline.errors import InputError, choices
from driftline.names import named
from driftline.recordings.contents import SPIKES, Contents
from driftline.recordings.settings import Reading


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each series' own name or, where two share it, its path."""
    names = {path: path.rpartition("/")[2] for path in paths}
    shared = list(names.values())
    return {path: name if shared.count(name) == 1 else path for path, name in names.items()}


def names_in(contents: Contents) -> dict[str, str]:
    return short_names([*contents.spikes, *contents.series])


def find_series(contents: Contents, name: str, setting: str) -> list[str]:
    """The path that ends in this name or, if that is a container, the paths in it."""
    wanted = name.strip("/")
    depth = wanted.count("/") + 1
    found: dict[str, dict[str, list[str]]] = {}  # by name, then by the place that has that name
    for in_container in (False, True):
        for path in sorted(contents.series):
            place = path.split("/")[: -1 if in_container else None]
            ending = "/".join(place[-depth:])
            found.setdefault(ending, {}).setdefault("/".join(place), []).append(path)
        places = {at: paths for each in named(wanted, found) for at, paths in found[each].items()}
        if len(places) > 1:
            raise InputError(
                f"'{name}' is ambiguous. Set {setting} to one of: {', '.join(places)}."
            )
        if places:
            return next(iter(places.values()))
    others = contents.signals if setting == "data.targets" else ()
    known = [name for path, name in short_names(contents.series).items() if path not in others]
    if not known:
        raise InputError(f"it has no series '{name}' ({setting}), nor any other. Use another file.")
    raise InputError(f"it has no series '{name}' ({setting}). {choices(name, known)}")


def _tables_named(contents: Contents, name: str) -> list[str]:
    """`units` also names a file's only table, whatever that is called."""
    wanted = name.strip("/")
    if len(contents.spikes) == 1 and named(wanted, [SPIKES]):
        return [*contents.spikes]
    by_name = [path for path in contents.spikes if named(wanted, [path.rpartition("/")[2]])]
    if len(tables := named(wanted, contents.spikes) or by_name) > 1:
        raise InputError(f"'{name}' is ambiguous. Set data.signal to one of: {', '.join(tables)}.")
    return tables


def find_signal(contents: Contents, reading: Reading) -> str:
    """The path of a table of spike times, or of a series."""
    if reading.signal and (tables := _tables_named(contents, reading.signal)):
        return tables[0]
    targets = [find_series(contents, name, "data.targets") for name in reading.behaviour]
    if reading.signal:
        candidates = find_series(contents, reading.signal, "data.signal")
        if any(candidates[0] in paths for paths in targets):
            raise InputError(f"'{reading.signal}' is both the signal and a target. Change one.")
    else:
        candidates = [path for path in contents.signals if not any(path in t for t in targets)]
    if len(candidates) == 1:
        return candidates[0]
    names = names_in(contents)
    listed = ", ".join(names[path] for path in candidates or names)
    raise InputError(
        f"it has {len(candidates) or 'no'} series that could be the neural signal. "
        f"Set data.signal to one of: {listed or '(it has no series)'}."
    )
