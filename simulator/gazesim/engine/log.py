"""What a replay leaves behind. Metrics are computed from this alone."""

from dataclasses import dataclass
from typing import NamedTuple

from gazesim.arrays import Floats
from gazesim.engine.camera import CameraStream
from gazesim.engine.session import Session
from gazesim.engine.settings import Settings
from gazesim.engine.voting import VoteStream
from gazesim.triggers import Outcome


class Event(NamedTuple):
    time_s: float
    kind: str
    reason: str


@dataclass(frozen=True)
class Replay:
    """`estimates` has a row for each of `camera.frames`. `votes` is None if the policy did not use the motion model.

    `scores` holds the trigger's own figure, with the time of each check that set one. `imu_coverage` is the share
    of the session in unbroken IMU stretches of a window or more, for a policy that needs the IMU.
    """

    session: Session
    settings: Settings
    events: list[Event]
    outcomes: list[Outcome]
    camera: CameraStream | None
    estimates: Floats | None
    votes: VoteStream | None
    scores: list[tuple[float, float]]
    imu_coverage: float | None
