"""Perfect knowledge of the activity (MAC-Gaze, section 5.1)."""

from bisect import bisect_right
from collections.abc import Hashable

from gazesim.clock import tick
from gazesim.triggers.base import Trigger
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Outcome, Request


class Oracle(Trigger):
    """Calibrates when the true activity changes to one that is not yet calibrated."""

    wakes_on = "alarm"
    needs = frozenset({"labels"})
    hindsight = True
    calibrator = "per-activity"

    def __init__(self) -> None:
        self._calibrated: set[str | None] = set()
        self._served_stretch: Hashable = None

    def check(self, phone: Phone) -> Request | None:
        begun = _stretches_begun(phone)
        # The first stretch is the first calibration's, unless that turns out to have missed it.
        if begun == 0 or (begun == 1 and not self._calibrated):
            return None
        activity = phone.truth.stretches[begun - 1].activity
        if activity in self._calibrated or begun == self._served_stretch:
            return None
        return Request(f"{activity} is not calibrated", key=begun)

    def next_alarm_s(self, phone: Phone) -> float | None:
        begun, stretches = _stretches_begun(phone), phone.truth.stretches
        return stretches[begun].start if begun < len(stretches) else None

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        if outcome.swapped and outcome.collect_start_s is not None and outcome.collect_end_s is not None:
            # A collection that fell in unlabelled time calibrates no activity, but its change is not asked twice.
            self._served_stretch = outcome.request.key
            self._calibrated.add(phone.truth.task_during(outcome.collect_start_s, outcome.collect_end_s))


def _stretches_begun(phone: Phone) -> int:
    return bisect_right(phone.truth.stretches, tick(phone.time_s), key=lambda stretch: tick(stretch.start))
