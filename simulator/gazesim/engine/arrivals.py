"""What has reached the phone by the present, as slices of the delivered streams."""

from abc import ABC, abstractmethod

import simpy

from gazesim.arrays import Floats
from gazesim.calibrators import Gain, Observations
from gazesim.clock import SECOND
from gazesim.engine.active_calibrator import ActiveCalibrator
from gazesim.engine.delivery import ImuStream, read_only
from gazesim.engine.voting import VoteStream
from gazesim.recording import Imu, Touches
from gazesim.triggers import Votes


class Arrivals(ABC):
    """Answers a trigger's `Phone`. A subclass gives the streams, which may run ahead of the present."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env

    @property
    @abstractmethod
    def imu_stream(self) -> ImuStream: ...

    @property
    @abstractmethod
    def vote_stream(self) -> VoteStream: ...

    @property
    @abstractmethod
    def touch_stream(self) -> Touches: ...

    @abstractmethod
    def frames(self) -> Observations:
        """The frames that have arrived with an estimate."""

    @abstractmethod
    def calibrator(self) -> ActiveCalibrator | None:
        """The calibrator as it stands now. None in a session without frames."""

    @property
    def now(self) -> int:
        return int(self._env.now)

    def imu(self, unbroken: bool) -> Imu:
        stream = self.imu_stream
        rows = stream.unbroken(self.now)
        return stream.samples[rows if unbroken else slice(rows.stop)]

    def votes(self) -> Votes:
        """The votes since the IMU's last long gap."""
        stream, imu = self.vote_stream, self.imu_stream
        samples, stop = imu.unbroken(self.now), stream.arrival.searchsorted(self.now, side="right")
        first = (
            stop
            if samples.start == samples.stop
            else stream.votes.time.searchsorted(imu.capture[samples.start])
        )
        return stream.votes._replace(time=stream.votes.time[first:stop], label=stream.votes.label[first:stop])

    def touches(self) -> Touches:
        touches = self.touch_stream
        count = touches.time.searchsorted((self.now + 0.5) / SECOND)
        return Touches(read_only(touches.time[:count]), read_only(touches.position[:count]))

    def estimates(self, frames: Observations) -> Floats:
        calibrator = self.calibrator()
        return frames.gaze if calibrator is None else calibrator.predict(frames)

    def estimates_of_rows(self, rows: slice) -> Floats:
        return self.estimates(self.frames()[rows])

    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None:
        calibrator = self.calibrator()
        return None if calibrator is None else calibrator.expected_gain(here, elsewhere, seconds)
