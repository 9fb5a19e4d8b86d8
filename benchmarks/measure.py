"""Times a command as a user would run it, with the peak memory of all its processes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MAVUNO = [sys.executable, "-m", "mavuno"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # resident memory, summed over the process and its workers
    output: str


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
    return 0


def measure(command: Sequence[object], folder: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(min(0.2, (time.perf_counter() - started) / 50))
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise subprocess.SubprocessError(f"{command} failed:\n{output[-3000:]}")
    return Cost(seconds, peak / 1e9, output)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
