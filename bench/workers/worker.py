"""A worker process: it runs the tasks that arrive on standard input, until that closes.

Its arguments are modules to import while it waits for the first.
"""

import faulthandler
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from arraybench.bench.workers.messages import LOADING, Finished, PluginError, Task, Watching
from arraybench.errors import ContractError, UserError
from arraybench.memory import collect_seldom, reuse_freed_memory


def serve() -> None:
    # The pipes move aside, so that a plugin's prints go to standard error and it reads nothing.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    reuse_freed_memory()
    collect_seldom()
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, tasks), daemon=True).start()

    def send(message: Watching | Finished) -> None:
        pickle.dump(message, outbox, pickle.HIGHEST_PROTOCOL)
        outbox.flush()

    @contextmanager
    def watch(phrase: str, limits: int) -> Iterator[None]:
        send(Watching(phrase, limits))
        try:
            yield
        except (ContractError, UserError) as error:
            if phrase == LOADING and isinstance(error, UserError):
                raise
            raise PluginError(f"{phrase}: {error}") from None
        except BaseException as error:
            raise PluginError(f"{phrase}, it raised:\n{_own_traceback(error)}") from None
        send(Watching())

    for module in sys.argv[1:]:
        importlib.import_module(module)
    while True:
        try:
            task: Task[object] = pickle.loads(tasks.get())
            send(Finished(task.run(watch)))
        except (PluginError, UserError) as error:
            send(Finished(error=error))
        except Exception:
            send(Finished(error=RuntimeError(f"a worker failed:\n{traceback.format_exc()}")))


def _listen(inbox: BinaryIO, tasks: queue.SimpleQueue[bytes]) -> None:
    """Pass tasks on. When the runner is gone, however it ended, take everything here with it."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(inbox))
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _own_traceback(error: BaseException) -> str:
    """The traceback from the plugin's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_next:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in {"arraybench", "contextlib", "importlib", "__main__"}:
            break
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


if __name__ == "__main__":
    serve()
