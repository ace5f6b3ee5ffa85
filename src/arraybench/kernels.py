"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums and fused multiply-adds let loops vectorise. Infinities keep their meaning.
_FLOAT_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    compiler = numba.njit(
        cache=True,
        nogil=True,
        error_model="numpy",
        fastmath=_FLOAT_LIBERTIES,
        no_cfunc_wrapper=True,
    )
    return cast(Function, compiler(function))
