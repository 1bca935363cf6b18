"""What a study costs beyond its runs: a further run, a second job, a cached study, and memory.

    python benchmarks/jobs.py [further] [jobs] [cached] [memory]

Each figure comes from the command line in a fresh process, with an empty cache unless it says otherwise.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import simpy
import tomli_w

ACTIVITIES = ("sitting", "walking", "standing", "lying")
HOUR = [{"activity": activity, "duration_s": 180} for activity in ACTIVITIES] * 5
LINEAR = {"name": "periodic", "interval_s": 180, "calibrator": "linear"}


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def gazesim(folder: Path, command: str, scenario: dict, *options: str, cache: str | None = None) -> Cost:
    (folder / "study.toml").write_text(tomli_w.dumps(scenario))
    environment = os.environ | {"GAZESIM_CACHE_DIR": cache or tempfile.mkdtemp(dir=folder)}
    arguments = [sys.executable, "-m", "gazesim", command, "study.toml", *options]
    began = time.perf_counter()
    with subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(folder: Path, scenario: dict, jobs: int = 1, cache: str | None = None) -> Cost:
    return gazesim(folder, "run", scenario, "--no-report", "--jobs", str(jobs), cache=cache)


def sweep(sessions: dict, policy: dict, points: int) -> dict:
    fits = [point / 100 for point in range(points)]
    return {"sessions": [sessions], "policies": [policy], "sweep": {"latency.fit_s": fits}}


def stored_hour(folder: Path) -> dict:
    if not (folder / "hour").exists():
        gazesim(folder, "synth", {"sessions": [{"script": HOUR}]}, "--out", "hour")
    return {"recording": "hour"}


def empty_replay_s() -> float:
    """SimPy with one timeout per sample of an hour at 50 Hz and 30 fps, and no work."""

    def stream(env, rate_hz):
        for _ in range(3600 * rate_hz):
            yield env.timeout(1 / rate_hz)

    began, env = time.process_time(), simpy.Environment()
    for rate_hz in (50, 30):
        env.process(stream(env, rate_hz))
    env.run()
    return time.process_time() - began


def further(folder: Path) -> None:
    hour, empty_s = stored_hour(folder), empty_replay_s()
    for policy, more in ((LINEAR, 100), ({"name": "mac-gaze"}, 20)):
        few, many = (run(folder, sweep(hour, policy, points)) for points in (2, 2 + more))
        each_s = (many.cpu_s - few.cpu_s) / more
        print(
            f"a further {policy['name']} run of an hour: {each_s:.3f} s, {each_s / empty_s:.2f} empty replays"
        )


def jobs(folder: Path) -> None:
    studies = {
        "many people": sweep({"participants": 32, "script": HOUR[:8]}, {"name": "mac-gaze"}, 12),
        "one long session": sweep(stored_hour(folder), {"name": "mac-gaze"}, 200),
    }
    for name, scenario in studies.items():
        one, two = (run(folder, scenario, count).wall_s for count in (1, 2))
        print(f"{name}: one job {one:.1f} s, two jobs {two:.1f} s, {one / two:.2f} times as fast")


def cached(folder: Path) -> None:
    scenario = sweep({"participants": 10, "script": HOUR[:4]}, {"name": "mac-gaze"}, 5)
    first, again = (run(folder, scenario, cache=str(folder / "kept")) for _ in range(2))
    print(f"50 runs: {first.wall_s:.1f} s, then cached {again.wall_s:.2f} s ({again.cpu_s:.2f} s of CPU)")


def memory(folder: Path) -> None:
    script = [{"activity": "sitting", "duration_s": 120}]
    for people in (10, 100):
        cost = run(folder, sweep({"participants": people, "script": script}, LINEAR, 100))
        print(
            f"{100 * people:,} runs of {people} people: peak {cost.peak_mb:.0f} MB, {cost.cpu_s:.0f} s of CPU"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (further, jobs, cached, memory)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
