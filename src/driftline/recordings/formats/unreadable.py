"""The message for a file that its library cannot read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from driftline.errors import InputError

# A recording is written while its file is open, and these are no fault of that file.
FROM_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
