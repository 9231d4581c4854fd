"""The messages for a file that cannot be read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from driftline.errors import InputError

# A recording is written while its file is open, and these are no fault of that file.
FROM_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def unsupported(what: str) -> InputError:
    return InputError(
        f"{what} is not supported. Driftline reads NWB 2 in HDF5, xds, EDF and GDF. Convert it, or "
        "add it to data.exclude."
    )


@contextmanager
def read_as(what: str, *errors: type[Exception]) -> Iterator[None]:
    caught: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except caught as error:
        if getattr(error, "errno", None) in FROM_WRITING:
            raise
        cause = " ".join(str(error).split())
        raise InputError(
            f"cannot read it as {what} ({cause}). Copy it again, or add it to data.exclude."
        ) from error
