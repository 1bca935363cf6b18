"""Prompt when the head is far from every pose that it was calibrated in."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.triggers.base import Trigger, Wake
from gazesim.triggers.phone import Phone
from gazesim.triggers.poses import FaceWatch, apart_deg, next_look_s, typical_head_pose
from gazesim.triggers.records import Outcome, Request


@dataclass(kw_only=True)
class HeadPose(Trigger):
    """Compares the head's median pose over the last `window_s` with its median pose in each calibration.

    The distance is over yaw, pitch, roll and the distance from the screen, of which 1 cm counts as 3°.

    Example:
        >>> trigger = HeadPose(distance_deg=30)
    """

    wakes_on: ClassVar[Wake] = "alarm"
    needs = frozenset({"gaze", "head_pose"})
    calibrator = "bayes"

    distance_deg: Annotated[float, Field(gt=0, le=1000)] = 24.0
    window_s: Annotated[float, Field(ge=0.1, le=60)] = 0.5

    def __post_init__(self) -> None:
        self._calibrated: Floats = np.empty((0, 4))
        self._swaps = 0
        self._face = FaceWatch()

    def check(self, phone: Phone) -> Request | None:
        if not self._swaps or not self._face.is_seen(phone, latest := phone.frames(self.window_s)):
            return None
        if (pose := typical_head_pose(latest)) is None:
            return None
        self.score = float(apart_deg(self._calibrated, pose).min(initial=360))
        if self.score <= self.distance_deg:
            return None
        return Request(f"the head is {self.score:.0f}° from every calibrated pose", key=self._swaps)

    def next_alarm_s(self, phone: Phone) -> float:
        return next_look_s(phone)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        if not outcome.swapped or outcome.collect_start_s is None or outcome.collect_end_s is None:
            return
        self._swaps += 1
        since = phone.frames(phone.time_s - outcome.collect_start_s)
        during = (since.time_s >= outcome.collect_start_s) & (since.time_s <= outcome.collect_end_s)
        if (pose := typical_head_pose(since[during])) is not None:
            self._calibrated = np.vstack([self._calibrated, pose])
