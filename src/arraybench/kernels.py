"""The one way in which hot loops are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

from arraybench.memory import reuse_freed_memory

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums and fused multiply-adds let loops vectorise. Infinities keep their meaning.
_FLOAT_LIBERTIES = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": _FLOAT_LIBERTIES,
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    return cast(Function, update_wrapper(_Kernel(function), function))


class _Kernel:
    """Puts off importing numba, which would slow every command down, until the first call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._compiled(*arguments)
        except OSError:  # It is compiled, but the disk has no room for it.
            pass
        except (EOFError, pickle.UnpicklingError):  # numba's files are damaged.
            self._compiled.recompile()
        return self._compiled(*arguments)

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba looks for when one kernel calls another. That needs no Python wrapper."""
        self._inner = self._dispatcher(no_cpython_wrapper=True)  # The type's reference is weak.
        return self._inner._numba_type_

    @cached_property
    def _compiled(self) -> Any:
        reuse_freed_memory()
        # numba names its files after the function, and looks for edits in its own source alone.
        # A kernel also holds the kernels and constants that it takes from the files beside that.
        folder = Path(self._function.__code__.co_filename).parent
        self._function.__qualname__ = self._function.__name__ + _checksum(folder)
        compiled = self._dispatcher()
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            compiled.enable_caching()
        return compiled

    def _dispatcher(self, **options: bool) -> Any:
        import numba

        return numba.njit(self._function, **_OPTIONS, **options)


@cache
def _checksum(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"_{zlib.crc32(sources):08x}"
