"""What a trigger can see: that which has arrived, and nothing else."""

from typing import Protocol

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators import Gain, Observations
from gazesim.clock import SECOND, tick
from gazesim.errors import InputError
from gazesim.recording import Imu, Labels, Touches
from gazesim.triggers.records import Costs, Votes

# Stamps are floats, so a span's edge is moved by less than a tick to keep a sample that lies on it out.
_EDGE_S = 0.5 / SECOND


class Inbox(Protocol):
    """Everything that has arrived by `now`, in ticks. The engine provides it."""

    @property
    def now(self) -> int: ...
    def imu(self, unbroken: bool) -> Imu: ...
    def votes(self) -> Votes: ...
    def frames(self) -> Observations: ...
    def touches(self) -> Touches: ...
    def estimates(self, frames: Observations) -> Floats: ...
    def estimates_of_rows(self, rows: slice) -> Floats: ...
    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None: ...


class Phone:
    """A trigger's read-only view of the session so far.

    "The last seconds" of a stream end at its newest sample, so they are still there under a long latency.

    Attributes:
        costs: What an app would know of the price of a prompt.
        rng: The trigger's only source of randomness.
        screen_cm: The screen's width and height, if known.

    Example:
        >>> def is_shaking(phone: Phone) -> bool:
        ...     accel = phone.imu(last_s=2).accel
        ...     return len(accel) > 1 and accel.std(axis=0).max() > 1
    """

    def __init__(
        self,
        inbox: Inbox,
        costs: Costs,
        rng: np.random.Generator,
        truth: Labels | None,
        screen_cm: tuple[float, float] | None,
    ) -> None:
        self._inbox = inbox
        self._truth = truth
        self.costs = costs
        self.rng = rng
        self.screen_cm = screen_cm

    @property
    def time_s(self) -> float:
        return self._inbox.now / SECOND

    def imu(self, last_s: float) -> Imu:
        """The last seconds of the IMU, as sampled. They never reach back over a long gap, and are empty in one."""
        imu = self._inbox.imu(unbroken=True)
        return imu[_last(imu.time, last_s)]

    def imu_between(self, start_s: float, end_s: float) -> Imu:
        """The samples captured after `start_s`, up to and including `end_s`."""
        imu = self._inbox.imu(unbroken=False)
        return imu[slice(*imu.time.searchsorted([start_s + _EDGE_S, end_s + _EDGE_S]))]

    def votes(self, last_s: float = 4.0) -> list[str]:
        """The motion model's label for each window of the last seconds, oldest first."""
        votes = self._inbox.votes()
        if not len(votes.time):
            return []
        first = votes.time.searchsorted(votes.time[-1] - tick(last_s), side="right")
        return [votes.classes[label] for label in votes.label[first:].tolist()]

    def stable_activity(self, last_s: float = 4.0, ratio: float = 0.75) -> str | None:
        """The label with at least `ratio` of the votes of the last seconds (MAC-Gaze, section 3.4).

        None until voting has run that long, at the start and after a gap: one vote is no consensus.
        """
        votes = self._inbox.votes()
        if not len(votes.time) or votes.time[-1] - votes.time[0] + votes.hop < tick(last_s):
            return None
        recent = self.votes(last_s)
        winner = max(dict.fromkeys(reversed(recent)), key=recent.count)
        return winner if recent.count(winner) / len(recent) >= ratio else None

    def frames(self, last_s: float) -> Observations:
        """The last seconds of frames that have an estimate."""
        frames = self._inbox.frames()
        return frames[_last(frames.time_s, last_s)]

    def estimates(self, frames: Observations) -> Floats:
        """The live calibrator's positions for `frames`, in cm."""
        return self._inbox.estimates(frames)

    def estimated_frames(self, last_s: float, most: int) -> tuple[Observations, Floats]:
        """Up to `most` evenly spaced frames of the last seconds, ending with the newest, and their `estimates`.

        In a replay this is much faster than `estimates`.
        """
        frames = self._inbox.frames()
        first, stop, _ = _last(frames.time_s, last_s).indices(len(frames))
        step = max(-((first - stop) // max(most, 1)), 1)
        rows = slice(first + (stop - 1 - first) % step, stop, step)
        return frames[rows], self._inbox.estimates_of_rows(rows)

    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None:
        """What the live calibrator expects from calibrating in the pose of `here`, if it can say."""
        return self._inbox.expected_gain(here, elsewhere, seconds)

    def touches(self, last_s: float) -> Touches:
        touches = self._inbox.touches()
        first = touches.time.searchsorted(self.time_s - last_s + _EDGE_S)
        return Touches(touches.time[first:], touches.position[first:])

    @property
    def truth(self) -> Labels:
        """The true activities, past and future. Only for a trigger that declares `hindsight = True`."""
        if self._truth is None:
            raise InputError(
                "The true activities need `hindsight = True` on the trigger, and a labelled recording."
            )
        return self._truth


def _last(time: Floats, seconds: float) -> slice:
    return slice(int(time.searchsorted(time[-1] - seconds + _EDGE_S)) if len(time) else 0, None)
