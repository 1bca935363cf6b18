"""The small records that pass between a trigger and the engine."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gazesim.arrays import Ints

Status = Literal["swap", "declined", "failed", "withdrawn"]


class Request(NamedTuple):
    """A wish to calibrate.

    Attributes:
        reason: Goes into the event log.
        key: Requests with the same key are one request, asked again. Without a key, so are those of consecutive
            checks.
        duration_s: Asks for a pursuit that is shorter than `calibration.duration_s`. The dot still runs a whole
            lap, but faster. Other tasks, and a recording's marked phases, keep their length.

    Example:
        >>> request = Request("walking is new", key="walking")
    """

    reason: str
    key: Hashable = None
    duration_s: float | None = None


FIRST = Request("first calibration", key=("first",))


@dataclass(frozen=True)
class Outcome:
    """How one attempt to calibrate went. A time is None if the attempt did not get that far.

    Attributes:
        request: What the trigger asked for.
        status: "swap" if the new calibration went live, else "declined", "failed" or "withdrawn".
        requested_s: When the engine took the request up.
        prompt_s: When the person was asked.
        collect_start_s: When they began to follow the dot.
        collect_end_s: When they stopped.
        ended_s: When the attempt was over.
        frames: How many usable frames it collected.

    Example:
        >>> def delay_s(outcome: Outcome) -> float | None:
        ...     return outcome.ended_s - outcome.requested_s if outcome.swapped else None
    """

    request: Request
    status: Status
    requested_s: float
    prompt_s: float | None
    collect_start_s: float | None
    collect_end_s: float | None
    ended_s: float
    frames: int

    @property
    def swapped(self) -> bool:
        return self.status == "swap"


class Costs(NamedTuple):
    """What an app would know of the price of a prompt. `overhead_s` is the typical reaction plus resumption.

    `can_shorten` says whether the task is one that a request may make quicker.
    """

    weight_cm: float
    overhead_s: float
    duration_s: float
    can_shorten: bool = True


class Votes(NamedTuple):
    """The motion model's outputs: each window's end in ticks, and its class as an index into `classes`."""

    time: Ints
    label: Ints
    classes: tuple[str, ...]
    hop: int
