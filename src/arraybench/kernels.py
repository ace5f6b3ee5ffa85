"""The one way in which hot loops are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

lazy import numba.extending

from arraybench.memory import reuse_freed_memory

# Reordered sums and fused multiply-adds let loops vectorise. Infinities keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}

_unregistered: list[tuple[Callable[..., Any], Callable[..., Any]]] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        compiled = _compiled(function)
        try:
            return compiled(*arguments)
        except OSError:  # It is compiled, but the disk has no room for it.
            pass
        except EOFError, pickle.UnpicklingError:  # numba's files are damaged.
            compiled.recompile()
        return compiled(*arguments)

    _unregistered.append((call, function))
    return cast(Function, call)


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    reuse_freed_memory()
    for call, source in _unregistered:  # So that one kernel may call another.
        register = numba.extending.overload(call, jit_options=_OPTIONS, strict=False)
        register(lambda *_, source=source: source)
    _unregistered.clear()
    # numba names its files after the function, and looks for edits in its own source alone.
    # A kernel also holds the kernels and constants that it takes from the files beside that.
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(Path.read_bytes, sources))):08x}"
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    return numba.njit(function, nogil=True, **_OPTIONS)
