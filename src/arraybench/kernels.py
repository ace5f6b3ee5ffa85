"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

from arraybench.memory import reuse_freed_memory

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums and fused multiply-adds let loops vectorise. Infinities keep their meaning.
_FLOAT_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    return cast(Function, update_wrapper(_Kernel(function), function))


class _Kernel:
    """Puts off importing numba, which would slow every command down, until the first call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """What numba looks for when one kernel calls another."""
        return self._compiled._numba_type_

    @cached_property
    def _compiled(self) -> Any:
        import numba

        reuse_freed_memory()
        options = {"error_model": "numpy", "fastmath": _FLOAT_LIBERTIES, "no_cfunc_wrapper": True}
        return numba.njit(self._function, cache=True, nogil=True, **options)
