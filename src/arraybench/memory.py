"""Making temporary arrays cheap."""

import numpy as np

_LARGEST_REUSED_BYTES = 31 * 2**20


def reuse_freed_memory() -> None:
    """Stop glibc from handing back the pages of each large array, only to fault them in again.

    It keeps blocks up to the size of the largest that it has seen freed, which halves the time of
    our array code. With other allocators this does nothing.
    """
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)
