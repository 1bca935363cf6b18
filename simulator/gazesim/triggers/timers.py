"""Calibration by the clock."""

from bisect import bisect_right
from typing import Annotated

from pydantic import Field

from gazesim.clock import SECOND, tick
from gazesim.triggers.base import Trigger
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import Outcome, Request


class Timer(Trigger):
    """Asks once for each time that comes due. Times that pass while the engine is busy share one prompt."""

    wakes_on = "alarm"
    _served = 0

    def due_s(self, number: int) -> float | None:
        """The time with this number, counted from 1, or None after the last."""
        raise NotImplementedError

    def count_due(self, time_s: float) -> int:
        raise NotImplementedError

    def check(self, phone: Phone) -> Request | None:
        due = self.count_due(phone.time_s)
        return Request(f"due at {self.due_s(due):g} s", key=due) if due > self._served else None

    def next_alarm_s(self, phone: Phone) -> float | None:
        return self.due_s(self.count_due(phone.time_s) + 1)

    def calibration_ended(self, phone: Phone, outcome: Outcome) -> None:
        self._served = self.count_due(outcome.requested_s if outcome.prompt_s is None else outcome.prompt_s)


class Periodic(Timer):
    """Calibrates at each multiple of `interval_s`."""

    def __init__(self, interval_s: Annotated[float, Field(ge=0.1)] = 30.0) -> None:
        self._interval = tick(interval_s)

    def due_s(self, number: int) -> float:
        return number * self._interval / SECOND

    def count_due(self, time_s: float) -> int:
        return tick(time_s) // self._interval


class Schedule(Timer):
    """Calibrates at the times in `at_s`, besides the first calibration at 0."""

    def __init__(self, at_s: list[Annotated[float, Field(ge=0)]]) -> None:
        self._times = sorted({tick(time) for time in at_s} - {0})

    def due_s(self, number: int) -> float | None:
        return self._times[number - 1] / SECOND if number <= len(self._times) else None

    def count_due(self, time_s: float) -> int:
        return bisect_right(self._times, tick(time_s))
