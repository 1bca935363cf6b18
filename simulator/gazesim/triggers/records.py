"""The small records that pass between a trigger and the engine."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gazesim.arrays import Ints


class Request(NamedTuple):
    """A wish to calibrate. `reason` goes into the event log.

    Requests with the same `key` are one request, asked again. Without a key, so are those of consecutive checks.
    """

    reason: str
    key: Hashable = None


FIRST = Request("first calibration", key=("first",))


@dataclass(frozen=True)
class Outcome:
    """How one attempt to calibrate went. A time is None if the attempt did not get that far."""

    request: Request
    status: Literal["swap", "declined", "failed"]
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
    """What an app would know of the price of a prompt. `overhead_s` is the typical reaction plus resumption."""

    weight_cm: float
    overhead_s: float
    duration_s: float


class Votes(NamedTuple):
    """The motion model's outputs: each window's end in ticks, and its class as an index into `classes`."""

    time: Ints
    label: Ints
    classes: tuple[str, ...]
    hop: int
