"""A sign of a miss that needs no target: estimates that crowd one edge of the screen, or leave it."""

from collections import deque
from math import expm1
from typing import NamedTuple

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators import Observations
from gazesim.triggers.phone import Phone
from gazesim.triggers.poses import apart_deg
from gazesim.triggers.records import Outcome

# In half screens from the centre: where the edge begins, and how far into it one frame can count.
_MIDDLE, _MOST_EXCURSION = 0.6, 0.35
_WINDOW_S, _FADE_S, _FRAMES = 50.0, 25.0, 64
_POSE_DEG = 6.0
# So many seconds of looking at the middle are added, so that one fixation at an edge proves little.
_PRIOR_S = 2.0
_LONGEST_FRAME_S = 1.0
_HABIT_FADES_S = 30.0
# A calibration that moves the estimates by less than this was needless, and costs up to half of the trust.
_NEEDLESS_CM, _TRUST_RETURNS_S = 0.6, 600.0
_KEPT_READINGS, _FRESH_S = 32, 4.0


class _Reading(NamedTuple):
    time_s: float
    frames: Observations
    estimates: Floats
    weights: Floats


class EdgeWatch:
    """Measures how far the estimates since the last calibration lean into the screen's edges.

    A tracker that has shifted pushes them one way. So does a person who keeps looking at one edge, and only a
    calibration can tell the two apart. So whatever crowding a calibration leaves in the frames before its prompt
    is taken for the person's habit, and is discounted until they look elsewhere. And if it hardly moves those
    estimates at all, the tracker was sound, and the sign is trusted less for some minutes.
    """

    def __init__(self) -> None:
        self._since_s, self._trust = 0.0, 1.0
        self._habit: Floats = np.zeros(2)
        self._readings: deque[_Reading] = deque(maxlen=_KEPT_READINGS)

    def crowding(self, phone: Phone, head_pose: Floats | None) -> float:
        """The mean excursion beyond the habit, in half screens and times the trust.

        Recent frames near `head_pose` count most.
        """
        if phone.screen_cm is None:
            return 0.0
        frames, estimates = phone.estimated_frames(min(_WINDOW_S, phone.time_s - self._since_s), _FRAMES)
        # If the face was lost after a calibration, the newest frames are those in which its dot ran along the edges.
        if (first := int(frames.time_s.searchsorted(self._since_s))) > len(frames) - 2:
            return 0.0
        frames, estimates = (frames[first:], estimates[first:]) if first else (frames, estimates)
        weights = _seconds_counted(frames, head_pose)
        seen_s = weights.sum()
        weights /= seen_s
        excursion = weights @ _excursions(estimates, phone.screen_cm)
        habitual = excursion.clip(np.minimum(self._habit, 0), np.maximum(self._habit, 0))
        elapsed_s = phone.time_s - (self._readings[-1].time_s if self._readings else phone.time_s)
        self._habit += (habitual - self._habit) * -expm1(-elapsed_s / _HABIT_FADES_S)
        self._trust += (1 - self._trust) * -expm1(-elapsed_s / _TRUST_RETURNS_S)
        self._readings.append(_Reading(phone.time_s, frames, estimates, weights))
        return self._trust * float(np.hypot(*(excursion - habitual)) * seen_s / (seen_s + _PRIOR_S))

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        if outcome.prompt_s is None:
            return
        before = [each for each in self._readings if 0 <= outcome.prompt_s - each.time_s <= _FRESH_S]
        self._readings.clear()
        self._since_s = outcome.ended_s
        if outcome.swapped and before and phone.screen_cm is not None:
            _, frames, old, weights = before[-1]
            new = phone.estimates(frames)
            self._habit = weights @ _excursions(new, phone.screen_cm)
            moved_cm = float(weights @ np.hypot(*(new - old).T))
            self._trust = (self._trust + min(moved_cm / _NEEDLESS_CM, 1) ** 2) / 2


def _seconds_counted(frames: Observations, head_pose: Floats | None) -> Floats:
    age_s = frames.time_s[-1] - frames.time_s
    fading = age_s / _FADE_S
    if head_pose is not None and frames.head_pose is not None:
        fading += np.square(apart_deg(frames.head_pose, head_pose) / _POSE_DEG) / 2
    # The median step leaves out any time without a face. The bound keeps the sum above zero.
    steps_s = np.sort(age_s[:-1] - age_s[1:])
    seconds: Floats = np.exp(-np.minimum(fading, 30)) * min(steps_s[len(steps_s) // 2], _LONGEST_FRAME_S)
    return seconds


def _excursions(estimates: Floats, screen_cm: tuple[float, float]) -> Floats:
    """How far each estimate lies beyond the middle of the screen, with its sign."""
    from_centre = 2 * estimates / screen_cm - 1
    beyond: Floats = from_centre - from_centre.clip(-_MIDDLE, _MIDDLE)
    return beyond.clip(-_MOST_EXCURSION, _MOST_EXCURSION)
