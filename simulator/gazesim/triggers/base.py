"""What a trigger must do."""

from typing import ClassVar, Literal

from gazesim.arrays import Floats
from gazesim.calibrators import Observations
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Outcome, Request

Wake = Literal["vote", "window", "sample", "frame", "second", "alarm"]
Need = Literal["imu", "gyro", "labels", "gaze", "head_pose"]


class Trigger:
    """Decides when to calibrate. Subclasses write `check`; the rest is optional.

    The constructor's keyword arguments are its settings in a scenario. The engine makes the first calibration,
    at time 0, unless `calibrates_first` is False.

    Attributes:
        wakes_on: When `check` runs: at each "vote" of the motion model (each second without an IMU), each IMU
            "window" (no motion model), each IMU "sample", each "frame", each "second", or only at an "alarm".
        needs: What a recording must have: "imu", "gyro", "labels", "gaze" or "head_pose".
        hindsight: Whether it may read the true activities. Every output then says so.
        calibrator: The name of its default calibrator.

    Example:
        >>> class WhenWalking(Trigger):
        ...     def check(self, phone):
        ...         return phone.stable_activity() == "walking"
    """

    wakes_on: ClassVar[Wake] = "vote"
    needs: ClassVar[frozenset[Need]] = frozenset()
    hindsight: ClassVar[bool] = False
    calibrates_first: ClassVar[bool] = True
    calibrator: ClassVar[str] = "mlp"

    score: float | None = None
    """A figure that `check` may set, to be shown over time: the share of outliers, say."""

    def check(self, phone: Phone) -> Request | str | bool | None:
        """Return a reason (or True) for as long as a calibration is wanted.

        It also runs during a calibration, and again the moment the engine is free. A request that had to wait
        is served only if it is still made then.
        """
        raise NotImplementedError

    def next_alarm_s(self, phone: Phone) -> float | None:
        """A later time at which `check` should run, besides `wakes_on`. Asked after each check."""
        return None

    def still_wants(self, phone: Phone) -> bool:
        """Whether to show a prompt that had to wait for a recording's next calibration frames."""
        return bool(self.check(phone))

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        """Hear how an attempt ended. Count a state as seen only if `outcome.swapped`."""

    def enough(self, phone: Phone, frames: Observations, targets: Floats) -> bool:
        """Whether to end a collection early, given its frames so far. Asked twice a second."""
        return False
