"""The two baselines that never recalibrate (MAC-Gaze, section 5.1)."""

from gazesim.triggers.base import Trigger
from gazesim.triggers.phone import Phone


class OneOff(Trigger):
    """Calibrates at the start, and never again."""

    wakes_on = "alarm"

    def check(self, phone: Phone) -> None:
        return None


class Never(OneOff):
    """Leaves the backbone's estimates as they are."""

    calibrates_first = False
