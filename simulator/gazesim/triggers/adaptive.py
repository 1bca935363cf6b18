"""Prompt when the calibrator expects to gain more than the interruption costs."""

from dataclasses import dataclass
from math import degrees, exp, inf, sqrt
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.calibrators import Observations
from gazesim.errors import InputError
from gazesim.triggers.base import Trigger, Wake
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Costs, Outcome, Request

_LOOK_EVERY_S = 3.0
_PROBES = 12


@dataclass(kw_only=True)
class Adaptive(Trigger):
    """Weighs the error that a calibration would remove over `horizon_s` against `interruption.weight_cm`.

    What there is to gain, g, is how unsure the calibrator has been over the last `smoothing_s`, less `floor_share`
    of how unsure calibrations have left it. After t seconds of frames, 1 / (1 / g + t / `noise_cm_s`) of that is
    left. The collection stops where one more second no longer pays, but not before `shortest_s`. A prompt also
    waits until the grip has settled: the phone has turned by under `settled_deg` in the last 3 s.
    """

    wakes_on: ClassVar[Wake] = "alarm"
    needs = frozenset({"gaze"})
    calibrator = "bayes"

    horizon_s: Annotated[float, Field(gt=0)] = 150.0
    smoothing_s: Annotated[float, Field(gt=0)] = 55.0
    floor_share: Annotated[float, Field(ge=0, le=2)] = 0.8
    noise_cm_s: Annotated[float, Field(gt=0)] = 0.4
    shortest_s: Annotated[float, Field(ge=0)] = 4.0
    settled_deg: Annotated[float, Field(gt=0, le=180)] = 6.0

    def __post_init__(self) -> None:
        self._swaps = 0
        self._floor_cm = self._unsure_cm = self._looked_s = 0.0
        self._collect_s = inf

    def check(self, phone: Phone) -> Request | None:
        if not self._swaps or not len(probes := _probes(phone.frames(_LOOK_EVERY_S))):
            return None
        kept = exp((self._looked_s - phone.time_s) / self.smoothing_s)
        now_cm, self._looked_s = _unsure_cm(phone, probes), phone.time_s
        self.score = self._unsure_cm = kept * self._unsure_cm + (1 - kept) * now_cm
        # A pose that the person has already left is no reason to prompt.
        to_gain_cm = min(self._unsure_cm, now_cm) - self.floor_share * self._floor_cm
        collect_s, gain_cm = self._best_collection(to_gain_cm, phone.costs)
        if gain_cm * self.horizon_s <= phone.costs.weight_cm * (phone.costs.overhead_s + collect_s):
            return None
        if probes.attitude is not None and _turned_deg(probes.attitude) > self.settled_deg:
            return None
        self._collect_s = collect_s
        return Request(f"expects to gain {gain_cm:.2f} cm in {collect_s:.1f} s", key=self._swaps)

    def next_alarm_s(self, phone: Phone) -> float:
        return (phone.time_s // _LOOK_EVERY_S + 1) * _LOOK_EVERY_S

    def enough(self, phone: Phone, frames: Observations, targets: Floats) -> bool:
        return bool(frames.time_s[-1] - frames.time_s[0] >= self._collect_s)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        if not outcome.swapped or outcome.prompt_s is None or outcome.collect_end_s is None:
            return
        self._swaps += 1
        # The pose may have changed during the fit, so the floor is judged on the frames of the collection.
        frames = phone.frames(phone.time_s - outcome.prompt_s)
        if len(probes := _probes(frames[frames.time_s <= outcome.collect_end_s], 4 * _PROBES)):
            self._floor_cm += (_unsure_cm(phone, probes) - self._floor_cm) / min(self._swaps, 2)
        self._unsure_cm, self._looked_s = self._floor_cm, phone.time_s

    def _best_collection(self, to_gain_cm: float, costs: Costs) -> tuple[float, float]:
        """How long to collect, and the error that this removes."""
        if to_gain_cm <= 1e-9:
            return self.shortest_s, 0.0
        paying_s = sqrt(self.noise_cm_s * self.horizon_s / costs.weight_cm) if costs.weight_cm else inf
        collect_s = min(max(paying_s - self.noise_cm_s / to_gain_cm, self.shortest_s), costs.duration_s)
        return collect_s, to_gain_cm - 1 / (1 / to_gain_cm + collect_s / self.noise_cm_s)


def _probes(frames: Observations, count: int = _PROBES) -> Observations:
    """About `count` of the frames, evenly spaced, the newest first."""
    return frames[:: -max(len(frames) // count, 1)]


def _unsure_cm(phone: Phone, frames: Observations) -> float:
    if (uncertainty := phone.uncertainty_cm(frames)) is None:
        raise InputError("adaptive needs a calibrator that says how unsure it is. Use bayes, its default.")
    return uncertainty


def _turned_deg(attitude: Floats) -> float:
    return degrees(np.linalg.norm(attitude - attitude[0], axis=1).max())
