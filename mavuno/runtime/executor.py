"""Runs one function over many shards or folds: in process, on local cores, or on Dask."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any, Literal, TypeVar

from mavuno.errors import InputError, MavunoError, require
from mavuno.runtime.progress import track

T = TypeVar("T")
R = TypeVar("R")

# Where local work runs. Threads suit Polars and compiled loops, and start at once. The resident
# process outlives the run, so a library that is slow to import is imported once, on another core.
Place = Literal["processes", "threads", "resident"]

_WORTH_PROCESSES = 40  # tasks; on many cores, that many repay the start of a process on each
_STARTING = threading.Lock()
_THREAD_SETTINGS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_MOST_DEFAULT_WORKERS = 8  # each worker holds a shard and the libraries in memory


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # only the main thread can arrange it earlier
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(threads)))
    atexit.register(os._exit, 0)  # its parent need not wait while libraries are unloaded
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


class _Processes:
    """Worker processes, which start on first use."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ProcessPoolExecutor | None = None

    @contextmanager
    def _running(self) -> Iterator[ProcessPoolExecutor]:
        with _STARTING, _starting_workers():
            self._pool = self._pool or ProcessPoolExecutor(
                self._count,
                mp_context=multiprocessing.get_context("spawn"),  # Polars does not survive a fork
                initializer=_start_worker,
                initargs=(max(1, _cores() // self._count),),
            )
            yield self._pool

    def start(self, function: Callable[[], object]) -> None:
        with suppress(BrokenExecutor), self._running() as pool:  # `map` reports it
            pool.submit(function)

    def map(self, function: Callable[[T], R], work: list[T]) -> Iterator[R]:
        try:
            with self._running() as pool:
                results = pool.map(function, work)
            yield from results
        except BrokenExecutor as error:
            self.close()
            raise MavunoError(
                "A worker process died, most likely for lack of memory. Run again with --workers 1."
            ) from error
        except BaseException:
            self.kill()  # no task may outlive the folder that it writes to
            raise

    def kill(self) -> None:
        for worker in list(self._pool._processes.values()) if self._pool else ():
            worker.kill()
        self.close()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(cancel_futures=True)


_RESIDENT = _Processes(1)
stop_resident = _RESIDENT.kill


class Executor:
    """Maps a module-level function (or a partial of one) over items, keeping their order.

    A task may run twice when a Dask worker dies, so it must write with `write_shard`.
    Workers start on first use and serve all later stages.
    """

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        self.workers = workers or min(_cores(), _MOST_DEFAULT_WORKERS)
        self._scheduler = scheduler
        self._processes = _Processes(self.workers)
        self._client: Any = None

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        description: str,
        small: bool = False,
        place: Place = "processes",
    ) -> list[R]:
        """All results. `small` work stays in this process: workers take a second to start."""
        work = list(items)
        if self.workers > 2 and len(work) >= _WORTH_PROCESSES:
            place = "processes"
        results: Iterator[R]
        if self._scheduler:
            results = self._on_cluster(function, work)
        elif self.workers > 1 and place == "resident":
            results = _RESIDENT.map(function, work)
        elif small or self.workers == 1 or len(work) < 2:
            results = map(function, work)
        elif place == "threads":
            results = self._on_threads(function, work)
        else:
            results = self._processes.map(function, work)
        return list(track(results, description, total=len(work)))

    def prepare_resident(self, function: Callable[[], object]) -> None:
        """Have the resident process make its slow imports while this one works."""
        if self.workers > 1 and not self._scheduler:
            _RESIDENT.start(function)

    @contextmanager
    def meanwhile(self, function: Callable[[], R]) -> Iterator[Callable[[], R]]:
        """Run a function beside the block. What is yielded gives its result."""
        if self.workers == 1 or self._scheduler:
            yield function
            return
        with ThreadPoolExecutor(1) as pool:
            beside = pool.submit(function)
            try:
                yield beside.result
            except BaseException:
                if not beside.done():  # or Ctrl-C would wait for it to end
                    _RESIDENT.kill()
                    self._processes.kill()
                raise

    def consume(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """Call a function on each item in turn, while this thread makes the next."""
        with ThreadPoolExecutor(1) as pool:
            last: Future[object] = pool.submit(tuple)
            for item in items:
                last.result()
                last = pool.submit(function, item)
                if self.workers == 1:
                    last.result()
            last.result()

    def _on_threads(self, function: Callable[[T], R], work: list[T]) -> Iterator[R]:
        with ThreadPoolExecutor(self.workers) as pool:
            yield from pool.map(function, work)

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
        self._processes.close()
        if self._client:
            self._client.close()
        self._client = None
