"""Prompt when the calibrator expects to gain more than the interruption costs."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.calibrators import Gain, Observations
from gazesim.errors import InputError
from gazesim.triggers.base import Trigger, Wake
from gazesim.triggers.edges import EdgeWatch
from gazesim.triggers.phone import Phone
from gazesim.triggers.poses import FaceWatch, next_look_s
from gazesim.triggers.records import Outcome, Request
from gazesim.triggers.stays import Stay, is_held, present_frames

_PAST_S, _ASK_EVERY_S, _WEIGH_EVERY_S, _STEP_S = 600.0, 30.0, 2.0, 0.5
_PRESENT_FRAMES, _PAST_FRAMES = 8, 16
# A calibration fails with under 10 frames, and a blink may take some.
_FRAMES_WANTED = 15


class _Offer(NamedTuple):
    """What the calibrator said, at `time_s`, that collections of these lengths would gain."""

    time_s: float
    seconds: Floats
    gain: Gain


@dataclass(kw_only=True)
class Adaptive(Trigger):
    """Weighs the error that a calibration here would remove against `interruption.weight_cm`.

    It does so whenever the person comes to rest in another pose, and every 2 s while they stay in it. The
    calibrator says what it expects from the pose alone, and estimates that crowd an edge of the screen add to that.
    It asks for a collection that ends where more frames no longer pay.

    Args:
        present_s: How long the gain in the present pose is taken to last.
        future_s: The same for the gain in the poses of the last ten minutes, which stand for those to come.
        edge_weight: How much crowding at an edge counts. 0 leaves the pose alone to decide.
        shortest_s: The shortest collection to ask for. A slow camera gets longer ones.
        settled_deg: The phone is at rest if it has turned by less than this in the last 1.5 s.

    Example:
        >>> trigger = Adaptive(shortest_s=4)
    """

    wakes_on: ClassVar[Wake] = "alarm"
    needs = frozenset({"gaze"})
    calibrator = "bayes"

    present_s: Annotated[float, Field(ge=0)] = 20.0
    future_s: Annotated[float, Field(ge=0)] = 6.0
    edge_weight: Annotated[float, Field(ge=0)] = 15.0
    shortest_s: Annotated[float, Field(ge=0.5)] = 2.5
    settled_deg: Annotated[float, Field(gt=0, le=180)] = 10.0

    def __post_init__(self) -> None:
        self._swaps = 0
        self._stay: Stay | None = None
        self._offer: _Offer | None = None
        self._request: Request | None = None
        self._weigh_at_s = 0.0
        self._face, self._edges = FaceWatch(), EdgeWatch()
        self._enough_frames_s = 0.0

    def check(self, phone: Phone) -> Request | None:
        if not self._swaps or not self._face.is_seen(phone, present := present_frames(phone)):
            return None
        if self._stay is None or not self._stay.goes_on(present):
            self._stay = Stay(present) if is_held(phone, present, self.settled_deg) else None
            self._offer, self._request, self._weigh_at_s = None, None, 0.0
        if self._stay is not None and phone.time_s >= self._weigh_at_s:
            if self._offer is None or phone.time_s - self._offer.time_s >= _ASK_EVERY_S:
                self._offer = self._ask_calibrator(phone, present, self._stay)
            self._request = self._weigh(phone, self._offer, self._stay)
            self._weigh_at_s = phone.time_s + _WEIGH_EVERY_S
        return self._request

    def next_alarm_s(self, phone: Phone) -> float:
        return next_look_s(phone)

    def still_wants(self, phone: Phone) -> bool:
        """While the person moves there is nothing to weigh, so the request stands."""
        self._offer, self._weigh_at_s = None, 0.0
        return self.check(phone) is not None or self._stay is None

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        self._swaps += outcome.swapped
        self._stay = self._request = None
        self._edges.calibration_ended(phone, outcome)
        if outcome.collect_start_s is not None and outcome.collect_end_s is not None:
            length_s = outcome.collect_end_s - outcome.collect_start_s
            self._enough_frames_s = _FRAMES_WANTED * length_s / max(outcome.frames, 1)

    def _ask_calibrator(self, phone: Phone, present: Observations, stay: Stay) -> _Offer:
        past, costs = phone.frames(_PAST_S), phone.costs
        past = past[: past.time_s.searchsorted(stay.since_s)]
        longest_s = min(costs.duration_s, _PAST_S)
        shortest_s = max(self.shortest_s, self._enough_frames_s) if costs.can_shorten else longest_s
        seconds = np.arange(longest_s, min(shortest_s, longest_s) - 1e-9, -_STEP_S)
        gain = phone.expected_gain(_spread(present, _PRESENT_FRAMES), _spread(past, _PAST_FRAMES), seconds)
        if gain is None:
            raise InputError(
                "adaptive needs a calibrator that says what it expects to gain. Use bayes, its default."
            )
        return _Offer(phone.time_s, seconds, gain)

    def _weigh(self, phone: Phone, offer: _Offer, stay: Stay) -> Request | None:
        costs, gain = phone.costs, offer.gain
        crowding = self._edges.crowding(phone, stay.head_pose) if self.edge_weight else 0.0
        # The expected gain goes as the square of the likely miss, so its root says how far to believe a sign of one.
        shown_cm = self.edge_weight * crowding * np.sqrt(np.maximum(gain.here_cm, 0))
        worth = self.present_s * (gain.here_cm + shown_cm) + self.future_s * gain.elsewhere_cm
        price = costs.weight_cm * (costs.overhead_s + offer.seconds)
        best = (worth - price).argmax()
        if worth[best] <= price[best]:
            return None
        reason = f"expects to gain {worth[best]:.0f} cm·s for a price of {price[best]:.0f}"
        return Request(reason, key=self._swaps, duration_s=float(offer.seconds[best]))


def _spread(frames: Observations, count: int) -> Observations:
    """About `count` of the frames, evenly spaced, the newest first."""
    return frames[:: -max(len(frames) // count, 1)]
