"""How the benchmarks time a call, and a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.1f} s wall {self.cpu_s:6.1f} s CPU {self.peak_mb:5.0f} MB"


def fastest(work: Callable[[], object], repeats: int = 1, clock=time.perf_counter) -> float:
    """The seconds of the quickest of `repeats` calls."""

    def once() -> float:
        began = clock()
        work()
        return clock() - began

    return min(once() for _ in range(repeats))


def python(*arguments: object, cache: Path | str, cwd: Path | None = None, cores: int | None = None) -> Cost:
    """Run Python in a fresh process, with gazesim's cache in `cache`. `cores` pins it, on Linux only."""
    allowed = cores and sorted(os.sched_getaffinity(0))[:cores]
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"GAZESIM_CACHE_DIR": str(cache)},
        preexec_fn=(lambda: os.sched_setaffinity(0, allowed)) if allowed else None,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output.decode())
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
