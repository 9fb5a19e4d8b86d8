"""Runs one function over many shards or folds: in process, on local cores, or on Dask."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, TypeVar

from mavuno.errors import InputError, MavunoError, require
from mavuno.runtime.progress import track

T = TypeVar("T")
R = TypeVar("R")

_THREAD_SETTINGS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_MOST_DEFAULT_WORKERS = 8  # each worker holds a shard and the libraries in memory


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(threads: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(threads)))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _starting_workers() -> Iterator[None]:
    """Workers that start meanwhile leave Ctrl-C to their parent, and never run its script.

    Python would run the main module again in each, which a script with no main guard cannot bear.
    """
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        restore.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        yield


class Executor:
    """Maps a module-level function (or a partial of one) over items, keeping their order.

    A task may run twice when a Dask worker dies, so it must write with `write_shard`.
    Workers start on first use and serve all later stages.
    """

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        self.workers = workers or min(_cores(), _MOST_DEFAULT_WORKERS)
        self._scheduler = scheduler
        self._pool: ProcessPoolExecutor | None = None
        self._client: Any = None

    def map(
        self, function: Callable[[T], R], items: Iterable[T], description: str, small: bool = False
    ) -> list[R]:
        """All results. `small` work stays in this process: workers take a second to start."""
        work = list(items)
        results: Iterator[R]
        if self._scheduler:
            results = self._on_cluster(function, work)
        elif small or self.workers == 1 or len(work) < 2:
            results = map(function, work)
        else:
            results = self._on_cores(function, work)
        return list(track(results, description, total=len(work)))

    def _on_cores(self, function: Callable[[T], R], work: list[T]) -> Iterator[R]:
        self._pool = self._pool or ProcessPoolExecutor(
            self.workers,
            mp_context=multiprocessing.get_context("spawn"),  # Polars does not survive a fork
            initializer=_start_worker,
            initargs=(max(1, _cores() // self.workers),),
        )
        try:
            with _starting_workers():
                results = self._pool.map(function, work)
            yield from results
        except BrokenExecutor as error:
            raise MavunoError(
                "A worker process died, most likely for lack of memory. Run again with --workers 1."
            ) from error
        except BaseException:
            # No task may outlive the folder that it writes to.
            for worker in list(self._pool._processes.values()):
                worker.kill()
            self.close()
            raise

    def _on_cluster(self, function: Callable[[T], R], work: list[T]) -> Iterator[R]:
        if self._client is None:
            require("distributed", extra="dask")
            from distributed import Client

            try:
                self._client = Client(self._scheduler, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {self._scheduler}. Check the address that "
                    "`dask scheduler` printed."
                ) from error
        futures = [self._client.submit(function, item, pure=False) for item in work]
        return (future.result() for future in futures)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._client:
            self._client.close()
        self._pool = self._client = None
