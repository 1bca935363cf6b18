"""The paper's hybrid trigger (MAC-Gaze, section 3.4)."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

from gazesim.triggers.base import Wake
from gazesim.triggers.classifier import VoteRatio, VoteWindow
from gazesim.triggers.novelty import Novelty
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import FIRST, Outcome, Request


@dataclass(kw_only=True)
class MacGaze(Novelty):
    """Calibrates when the stable label differs from the previous one, and the last seconds are novel.

    As written, this cannot notice a new grip within one activity; `novelty` is the reading that can.
    """

    wakes_on: ClassVar[Wake] = "vote"

    vote_window_s: VoteWindow = 4.0
    vote_ratio: VoteRatio = 0.75

    def __post_init__(self) -> None:
        super().__post_init__()
        self._previous: Hashable = None

    def check(self, phone: Phone) -> Request | None:
        novel = super().check(phone)
        label = phone.stable_activity(self.vote_window_s, self.vote_ratio)
        if label is None or label == self._previous:
            return None
        # A change stays open while novelty cannot be judged, as during the first calibration.
        if self._previous is None or (novel is None and self.score is not None):
            self._previous = label
            return None
        if novel is None and self._has_swapped:
            return None
        figures = "nothing calibrated yet" if novel is None else novel.reason
        return Request(f"{self._previous} to {label}, {figures}", key=label)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        super().calibration_ended(phone, outcome)
        if outcome.swapped and outcome.request is not FIRST:
            self._previous = outcome.request.key
