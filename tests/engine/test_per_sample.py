from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gazesim.calibrators import CALIBRATORS
from gazesim.engine import Session, Settings, replay
from gazesim.metrics import measure
from gazesim.modelled import PROFILES, Step, generate
from gazesim.motion import load_model
from gazesim.triggers import TRIGGERS, Trigger
from tests.engine.per_sample import Driver
from tests.sessions import INFO


class Jolt(Trigger):
    """A user's trigger that looks at every sample."""

    wakes_on = "sample"
    calibrator = "linear"

    def check(self, phone):
        accel = phone.imu(0.1).accel
        return len(accel) > 0 and np.linalg.norm(accel[-1]) > 11


POLICIES = TRIGGERS | {"jolt": Jolt}
ARGUMENTS = {"periodic": {"interval_s": 11}, "schedule": {"at_s": [3, 7, 50, 116]}}
ROUGH = {
    "latency": {
        "imu_s": {"median": 0.02, "p95": 0.3},
        "camera_s": {"median": 0.05, "p95": 0.5},
        "motion_model_s": {"median": 0.4, "p95": 2},
        "reaction_s": {"median": 1, "p95": 3},
        "fit_s": {"median": 6, "p95": 20},
    },
    "calibration": {"cooldown_s": 3},
    "interruption": {"decline_probability": 0.3},
    "faults": {"imu_loss": 0.1, "frame_loss": 0.2, "clock_offset_s": -0.3},
    "motion": {"hop": 20},
}
TIES = {"latency": dict.fromkeys(("imu_s", "camera_s", "motion_model_s", "reaction_s", "fit_s"), 0)}


@cache
def session():
    """A modelled stream with a gap in its IMU, stripped to what a real recording has."""
    script = [
        Step(activity=name, duration_s=24) for name in ("sitting", "walking", "lying", "standing", "sitting")
    ]
    made = generate("driven", 3, PROFILES["dynamic"], script, 0)
    return Session(
        replace(made, info=INFO, imu=made.imu[(made.imu.time < 55) | (made.imu.time > 57)]), seed=1
    )


@pytest.mark.parametrize("settings", [{}, ROUGH, TIES], ids=["default", "rough", "ties"])
@pytest.mark.parametrize("name", POLICIES)
def test_one_event_per_sample_gives_the_same_events_and_error(name, settings):
    def parts():
        trigger = POLICIES[name](**ARGUMENTS.get(name, {}))
        return session(), trigger, CALIBRATORS[trigger.calibrator](), Settings(**settings)

    replayed, driven = replay(*parts()), Driver(*parts(), load_model("default")).run()
    assert [(event.time_s, event.kind) for event in replayed.events] == driven.events
    assert measure(replayed).row["error_cm"] == pytest.approx(np.mean(driven.errors), abs=1e-5)
