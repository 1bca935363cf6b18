"""Time and peak memory of whole commands as the input grows and changes.

Run: python benchmarks/scale.py [help] [length] [people] [other]

Each figure is a fresh process on one core, with an empty cache and without the report.
"""

import sys
import tempfile
from pathlib import Path

import tomli_w
from timing import python

CYCLE = [{"activity": name, "duration_s": 150} for name in ("sitting", "walking", "standing", "lying")]
POLICIES = [{"name": "mac-gaze"}, {"name": "adaptive"}, {"name": "periodic", "interval_s": 180}]
USERS_TRIGGER = """
import gazesim

class Jolt(gazesim.Trigger):
    wakes_on = "sample"

    def check(self, phone):
        return bool((abs(phone.imu(0.1).accel) > 25).any())
"""


def study(title, policies=POLICIES, settings=None, **session):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scenario = {"sessions": [{"participants": 1, "script": CYCLE} | session], "policies": policies}
        (folder / "study.toml").write_text(tomli_w.dumps(scenario | (settings or {})))
        (folder / "jolt.py").write_text(USERS_TRIGGER)
        options = ("--out", folder / "out", "--jobs", 1, "--no-report")
        cost = python("-m", "gazesim", "run", folder / "study.toml", *options, cache=folder / "cache")
    print(f"{title}: {cost}", flush=True)
    return cost.wall_s


def help_():
    print(f"--help: {min(python('-m', 'gazesim', '--help', cache='').wall_s for _ in range(5)):.2f} s")


def length():
    hour_s = study("1 hour", repeat=6)
    print(f"{study('10 hours', repeat=60) / hour_s:.1f} × the hour")


def people():
    few_s = study("5 people, 10 minutes", participants=5)
    print(f"{study('50 people, 10 minutes', participants=50) / few_s:.1f} × the five")


def other():
    study("300 people, 30 seconds", participants=300, script=[{"activity": "walking", "duration_s": 30}])
    study("1 hour at 400 Hz and 60 frames a second", repeat=6, user={"imu_hz": 400, "frame_hz": 60})
    study("10 minutes at hop 1", settings={"motion": {"hop": 1}})
    study("1 hour, a user's trigger at every sample", [{"name": "jolt.py:Jolt"}], repeat=6)


if __name__ == "__main__":
    parts = {"help": help_, "length": length, "people": people, "other": other}
    for part in sys.argv[1:] or parts:
        parts[part]()
