"""A standard drift detector on the IMU stream: river's Page-Hinkley test."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from gazesim.extras import require
from gazesim.triggers.base import Trigger, Wake
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Outcome, Request


@dataclass(kw_only=True)
class Drift(Trigger):
    """Calibrates `settle_s` after the mean acceleration shifts on any axis.

    Each axis has a detector, which gets the mean of each second in m/s². `threshold` and `delta` are river's.
    """

    wakes_on: ClassVar[Wake] = "second"
    needs = frozenset({"imu"})

    threshold: Annotated[float, Field(gt=0)] = 10.0
    delta: Annotated[float, Field(ge=0)] = 0.2
    settle_s: Annotated[float, Field(ge=0)] = 2.0

    def __post_init__(self) -> None:
        require("river", "drift")
        from river.drift import PageHinkley

        self._detectors = [
            PageHinkley(min_instances=3, delta=self.delta, threshold=self.threshold) for _ in "xyz"
        ]
        self._read_until_s = 0.0
        self._shift: tuple[float, str] | None = None

    def check(self, phone: Phone) -> Request | None:
        if phone.time_s >= self._read_until_s + 1 and len(accel := phone.imu(1.0).accel):
            self._read_until_s = int(phone.time_s)
            for axis, detector, value in zip(
                "xyz", self._detectors, accel.mean(axis=0).tolist(), strict=True
            ):
                detector.update(value)
                if detector.drift_detected:
                    self._shift = (phone.time_s, axis)
        if self._shift is None or phone.time_s < self._shift[0] + self.settle_s:
            return None
        return Request(f"{self._shift[1]} shifted at {self._shift[0]:g} s", key=self._shift)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        # The detectors lag, so a shift that they report during the collection is one that it has covered.
        if outcome.swapped and self._shift is not None and self._shift[0] <= (outcome.collect_end_s or 0):
            self._shift = None
