import numpy as np
import pytest

from gazesim.recording import Imu, Labels, Recording, SessionInfo

# Gravity's direction and the size of a 2 Hz bounce: far enough apart to learn in a few steps.
POSES = {
    "lying": ((0, 0, -9.8), 0),
    "sitting": ((0, 7, 7), 0),
    "walking": ((0, 2, 9.6), 3),
    "waving": ((9.8, 0, 0), 6),
}


@pytest.fixture(scope="session")
def person():
    """Make a 50 Hz recording that spends `seconds` in each activity."""

    def make(participant, activities=("lying", "sitting", "walking"), seconds=12, source="lab"):
        time = np.arange(len(activities) * seconds * 50) / 50
        accel = np.random.default_rng(list(str(participant).encode())).normal(0, 0.1, (len(time), 3))
        start = np.arange(len(activities)) * float(seconds)
        for begin, activity in zip(start, activities, strict=True):
            gravity, bounce = POSES[activity]
            rows = (begin <= time) & (time < begin + seconds)
            accel[rows] += gravity + np.outer(np.sin(4 * np.pi * time[rows]), (0, 0, bounce))
        info = SessionInfo(participant=str(participant), source=source)
        labels = Labels(start, start + seconds, tuple(activities))
        return Recording(f"{source}-{participant}", info, Imu(time, accel), labels=labels)

    return make
