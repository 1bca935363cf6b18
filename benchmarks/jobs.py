"""What a study costs beyond its runs: a second job, a cached study, and memory.

    python benchmarks/jobs.py [jobs] [cached] [memory]

Each figure comes from the command line in a fresh process, with an empty cache unless it says otherwise.
"""

import sys
import tempfile
from pathlib import Path

import tomli_w
from timing import Cost, python

ACTIVITIES = ("sitting", "walking", "standing", "lying")
HOUR = [{"activity": activity, "duration_s": 180} for activity in ACTIVITIES] * 5
LINEAR = {"name": "periodic", "interval_s": 180, "calibrator": "linear"}


def gazesim(folder: Path, command: str, scenario: dict, *options: str, cache: str | None = None) -> Cost:
    (folder / "study.toml").write_text(tomli_w.dumps(scenario))
    cache = cache or tempfile.mkdtemp(dir=folder)
    return python("-m", "gazesim", command, "study.toml", *options, cache=cache, cwd=folder)


def run(folder: Path, scenario: dict, jobs: int = 1, cache: str | None = None) -> Cost:
    return gazesim(folder, "run", scenario, "--no-report", "--jobs", str(jobs), cache=cache)


def sweep(sessions: dict, policy: dict, points: int) -> dict:
    fits = [point / 100 for point in range(points)]
    return {"sessions": [sessions], "policies": [policy], "sweep": {"latency.fit_s": fits}}


def stored_hour(folder: Path) -> dict:
    if not (folder / "hour").exists():
        gazesim(folder, "synth", {"sessions": [{"script": HOUR}]}, "--out", "hour")
    return {"recording": "hour"}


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
    parts = {part.__name__: part for part in (jobs, cached, memory)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
