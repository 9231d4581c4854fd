"""The ways in which Driftline says no."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something the user can mend. The message is one line: the cause, then the remedy."""


class UnavailableError(InputError):
    """Public data cannot be had, for want of a login or a network."""


class DeclinedError(Exception):
    """A method does not apply to this problem. The report shows the reason; the study goes on."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Names the file or key, if there is one, at the start of an input error's message."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}" if subject else error) from error


def choices(wanted: str, known: Iterable[str]) -> str:
    """A remedy for a name that was not found: the nearest match, then all that there are."""
    names = sorted(known)
    if not names:
        return "There are none."
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(wanted.lower(), by_lower_case, n=1)
    hint = f"Did you mean '{by_lower_case[nearest[0]]}'? " if nearest else ""
    return f"{hint}Choose from: {', '.join(names)}."
