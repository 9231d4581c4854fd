"""What each of Driftline's processes does first."""

import atexit
import gc


def collect_less() -> None:
    """Importing torch makes millions of objects. Collecting them, in and out, takes a second."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
