"""Noticing that a person has taken a new pose, and stays in it."""

from math import dist, radians

import numpy as np

from gazesim.calibrators import Observations
from gazesim.calibrators.distances import DEGREES_PER_CM
from gazesim.triggers.phone import Phone
from gazesim.triggers.poses import apart_deg, typical_head_pose

_PRESENT_S, _SLOW_PRESENT_S, _LEAST_PRESENT_S = 0.8, 1.9, 0.45
_SLOW_STEP_S, _SETTLE_S = 0.39, 1.5
_MOVED_DEG, _STILL_DEG = 10.0, 7.0
_TURNED = radians(15)


class Stay:
    """A stretch of time in one pose, which was first held in `frames`."""

    def __init__(self, frames: Observations) -> None:
        self.since_s = float(frames.time_s[0])
        self.head_pose = typical_head_pose(frames)
        self._place = None if self.head_pose is None else _place(*self.head_pose.tolist())
        self._attitude = None if frames.attitude is None else frames.attitude[-1].tolist()

    def goes_on(self, present: Observations) -> bool:
        """Whether the head and the phone are still about where they were."""
        attitude = present.attitude
        if self._attitude and attitude is not None and dist(attitude[-1].tolist(), self._attitude) > _TURNED:
            return False
        if present.head_pose is None:
            return True
        # This is asked twice a second, and the newest frame alone nearly always settles it.
        if self._place and dist(_place(*present.head_pose[-1].tolist()), self._place) < _MOVED_DEG:
            return True
        if (head := typical_head_pose(present)) is None:
            return True
        return self.head_pose is not None and bool(apart_deg(head, self.head_pose) <= _MOVED_DEG)


def present_frames(phone: Phone) -> Observations:
    """The last 0.8 s of frames, or more from a very slow camera."""
    frames = phone.frames(_PRESENT_S)
    slow = len(frames) < 3 and (np.diff(frames.time_s) > _SLOW_STEP_S).all()
    return phone.frames(_SLOW_PRESENT_S) if slow else frames


def is_held(phone: Phone, present: Observations, settled_deg: float) -> bool:
    """Whether the head is at rest in the `present` frames, and the phone has not turned for 1.5 s.

    The camera alone cannot tell a pause within a movement from its end. The IMU shows that the phone still turns.
    """
    if present.time_s[-1] - present.time_s[0] < _LEAST_PRESENT_S:
        return False
    up = phone.frames(_SETTLE_S).attitude
    if up is not None and np.square(up - up[-1]).sum(axis=1).max() > radians(settled_deg) ** 2:
        return False
    middle = len(present) // 2
    before, after = typical_head_pose(present[:middle]), typical_head_pose(present[middle:])
    return before is None or after is None or bool(apart_deg(before, after) <= _STILL_DEG)


def _place(yaw: float, pitch: float, roll: float, distance_cm: float) -> tuple[float, ...]:
    return yaw, pitch, roll, DEGREES_PER_CM * distance_cm
