"""Making temporary arrays and objects cheap."""

import atexit
import gc

_LARGEST_REUSED_BYTES = 31 * 2**20
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def reuse_freed_memory() -> None:
    """Stop glibc from handing back the pages of each large array, only to fault them in again.

    It keeps blocks up to the size of the largest that it has seen freed, which halves the time of
    our array code. With other allocators this does nothing.
    """
    bytes(_LARGEST_REUSED_BYTES)


def collect_seldom() -> None:
    """For processes of our own. The cycle collector would take a third of the time of imports."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Nor need it go through every object as the process ends.
