"""What has reached the phone by the simulation's present, as slices of the delivered streams."""

from functools import cached_property

import numpy as np
import simpy

from gazesim.arrays import Floats
from gazesim.calibrators import Calibrator, Gain, Observations
from gazesim.clock import SECOND
from gazesim.engine.camera import CameraStream
from gazesim.engine.delivery import ImuStream, read_only
from gazesim.engine.session import Session
from gazesim.engine.settings import Settings
from gazesim.engine.tracking import Tracking
from gazesim.engine.voting import VoteStream
from gazesim.errors import InputError
from gazesim.recording import Imu, Touches
from gazesim.triggers import Votes

_NO_TOUCHES = Touches(np.empty(0), np.empty((0, 2)))


class Arrivals:
    """The motion model runs only if the trigger asks for its votes."""

    def __init__(
        self,
        env: simpy.Environment,
        session: Session,
        settings: Settings,
        calibrator: Calibrator,
        touches: bool,
    ) -> None:
        self._env, self._session, self._settings = env, session, settings
        self.camera = session.camera(settings)
        self.tracking = None if self.camera is None else Tracking(session, self.camera, calibrator, touches)
        self.votes_used: VoteStream | None = None

    @property
    def now(self) -> int:
        return int(self._env.now)

    @cached_property
    def imu_stream(self) -> ImuStream:
        return self._session.imu(self._settings)

    @property
    def vote_stream(self) -> VoteStream:
        self.votes_used = self.votes_used or self._session.votes(self._settings)
        return self.votes_used

    def imu(self, unbroken: bool) -> Imu:
        rows = self.imu_stream.unbroken(self.now)
        return self.imu_stream.samples[rows if unbroken else slice(rows.stop)]

    def votes(self) -> Votes:
        stream = self.vote_stream
        first = stream.last_sample.searchsorted(self.imu_stream.unbroken(self.now).start)
        rows = slice(first, stream.arrival.searchsorted(self.now, side="right"))
        return Votes(
            stream.votes.time[rows], stream.votes.label[rows], stream.votes.classes, stream.votes.hop
        )

    @cached_property
    def gaze_stream(self) -> CameraStream:
        if self.camera is None or not self.camera.recorded.has_gaze.any():
            raise InputError(f"The policy reads frames, and {self._session.recording.name} gives it none.")
        return self.camera

    def frames(self) -> Observations:
        return self.gaze_stream.frames[: self.gaze_stream.arrival.searchsorted(self.now, side="right")]

    def touches(self) -> Touches:
        touches = self._session.recording.touches or _NO_TOUCHES
        count = touches.time.searchsorted((self.now + 0.5) / SECOND)
        return Touches(read_only(touches.time[:count]), read_only(touches.position[:count]))

    def estimates(self, frames: Observations) -> Floats:
        if self.tracking is None:
            return frames.gaze
        self.tracking.learn_from_touches(self.now)
        return self.tracking.predict(frames)

    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None:
        if self.tracking is None:
            return None
        self.tracking.learn_from_touches(self.now)
        return self.tracking.expected_gain(here, elsewhere, seconds)
