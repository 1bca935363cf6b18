"""MAC-Gaze-Classifier (section 5.1): the motion model alone."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from gazesim.triggers.base import Trigger
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import FIRST, Outcome, Request

VoteWindow = Annotated[float, Field(ge=0.02, le=600)]
VoteRatio = Annotated[float, Field(gt=0, le=1)]


@dataclass(kw_only=True)
class Classifier(Trigger):
    """Calibrates when a stable label has never been seen before. The first one belongs to the first calibration."""

    needs = frozenset({"imu"})

    vote_window_s: VoteWindow = 4.0
    vote_ratio: VoteRatio = 0.75

    def __post_init__(self) -> None:
        self._seen: set[Hashable] = set()

    def check(self, phone: Phone) -> Request | None:
        label = phone.stable_activity(self.vote_window_s, self.vote_ratio)
        if label is not None and not self._seen:
            self._seen.add(label)
        if label is None or label in self._seen:
            return None
        return Request(f"{label} has not been seen", key=label)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        if outcome.swapped and outcome.request is not FIRST:
            self._seen.add(outcome.request.key)
