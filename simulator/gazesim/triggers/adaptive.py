"""Prompt when the calibrator expects to gain more than the interruption costs."""

from dataclasses import dataclass
from math import degrees, inf
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.calibrators import Observations
from gazesim.errors import InputError
from gazesim.triggers.base import Trigger, Wake
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Outcome, Request

_LOOK_EVERY_S = 4.0
_PRESENT_FRAMES, _PAST_FRAMES = 12, 40
_STEP_S = 0.5


@dataclass(kw_only=True)
class Adaptive(Trigger):
    """Weighs the error that a calibration here would remove against `interruption.weight_cm`.

    The gain counts for `present_s` in the present pose, and for `future_s` in the poses seen so far, which stand
    for those to come. So a typical pose is worth more than an odd one. The collection stops where more frames no
    longer pay, but not before `shortest_s`. A prompt also waits until the grip has settled: the phone has turned
    by under `settled_deg` in the last 4 s.
    """

    wakes_on: ClassVar[Wake] = "alarm"
    needs = frozenset({"gaze"})
    calibrator = "bayes"

    present_s: Annotated[float, Field(ge=0)] = 15.0
    future_s: Annotated[float, Field(ge=0)] = 160.0
    shortest_s: Annotated[float, Field(ge=0.5)] = 4.0
    settled_deg: Annotated[float, Field(gt=0, le=180)] = 20.0

    def __post_init__(self) -> None:
        self._swaps = 0
        self._collect_s = inf

    def check(self, phone: Phone) -> Request | None:
        present = _spread(phone.frames(_LOOK_EVERY_S), _PRESENT_FRAMES)
        if not self._swaps or not len(present):
            return None
        if present.attitude is not None and _turned_deg(present.attitude) > self.settled_deg:
            return None
        past, costs = _spread(phone.frames(inf), _PAST_FRAMES), phone.costs
        seconds = np.arange(costs.duration_s, min(self.shortest_s, costs.duration_s) - 1e-9, -_STEP_S)
        if (gain := phone.expected_gain(present, past, seconds)) is None:
            raise InputError(
                "adaptive needs a calibrator that says what it expects to gain. Use bayes, its default."
            )
        worth = self.present_s * gain.here_cm + self.future_s * gain.elsewhere_cm
        price = costs.weight_cm * (costs.overhead_s + seconds)
        best = (worth - price).argmax()
        if worth[best] <= price[best]:
            return None
        self._collect_s = seconds[best]
        return Request(
            f"expects to gain {worth[best]:.1f} cm·s for a price of {price[best]:.1f}", key=self._swaps
        )

    def next_alarm_s(self, phone: Phone) -> float:
        return (phone.time_s // _LOOK_EVERY_S + 1) * _LOOK_EVERY_S

    def enough(self, phone: Phone, frames: Observations, targets: Floats) -> bool:
        # Rounded, because this is asked on the half second, and the first frame comes a little after the start.
        return bool(phone.time_s - frames.time_s[0] > self._collect_s - _STEP_S / 2)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        self._swaps += outcome.swapped


def _spread(frames: Observations, count: int) -> Observations:
    """About `count` of the frames, evenly spaced, the newest first."""
    return frames[:: -max(len(frames) // count, 1)]


def _turned_deg(attitude: Floats) -> float:
    return degrees(np.square(attitude - attitude[0]).sum(axis=1).max() ** 0.5)
