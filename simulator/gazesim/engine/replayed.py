"""The streams and calibration frames of a replay, which are all known from the start."""

from functools import cached_property

import numpy as np
import simpy

from gazesim.arrays import Floats
from gazesim.calibrators import Calibrator, Observations
from gazesim.clock import SECOND
from gazesim.engine.active_calibrator import ActiveCalibrator
from gazesim.engine.arrivals import Arrivals
from gazesim.engine.calibration import Calibrations, Steps
from gazesim.engine.camera import CameraStream
from gazesim.engine.collection import Collected, Span, collect, next_span
from gazesim.engine.delivery import ImuStream
from gazesim.engine.session import Session
from gazesim.engine.settings import Settings
from gazesim.engine.tracking import Tracking
from gazesim.engine.voting import VoteStream
from gazesim.errors import InputError
from gazesim.recording import Touches
from gazesim.triggers import Phone, Trigger

_NO_TOUCHES = Touches(np.empty(0), np.empty((0, 2)))


class ReplayedArrivals(Arrivals):
    """The motion model runs only if the trigger asks for its votes."""

    def __init__(
        self,
        env: simpy.Environment,
        session: Session,
        settings: Settings,
        calibrator: Calibrator,
        touches: bool,
    ) -> None:
        super().__init__(env)
        self.session, self.settings = session, settings
        self.camera = session.camera(settings)
        self.tracking = None if self.camera is None else Tracking(session, self.camera, calibrator, touches)
        self.votes_used: VoteStream | None = None

    @cached_property
    def imu_stream(self) -> ImuStream:
        return self.session.imu(self.settings)

    @property
    def vote_stream(self) -> VoteStream:
        self.votes_used = self.votes_used or self.session.votes(self.settings)
        return self.votes_used

    @property
    def touch_stream(self) -> Touches:
        return self.session.recording.touches or _NO_TOUCHES

    @cached_property
    def gaze_stream(self) -> CameraStream:
        if self.camera is None or not self.camera.recorded.has_gaze.any():
            raise InputError(f"The policy reads frames, and {self.session.recording.name} gives it none.")
        return self.camera

    def frames(self) -> Observations:
        return self.gaze_stream.frames[: self.gaze_stream.arrival.searchsorted(self.now, side="right")]

    def estimates_of_rows(self, rows: slice) -> Floats:
        shared = None if self.tracking is None else self.tracking.shared_estimates(rows)
        return super().estimates_of_rows(rows) if shared is None else shared

    def calibrator(self) -> ActiveCalibrator | None:
        if self.tracking is None:
            return None
        self.tracking.learn_from_touches(self.now)
        return self.tracking.calibrator


class ReplayedCalibrations(Calibrations):
    """Calibrations on a recording's own frames, or on those that a modelled person gives on demand."""

    def __init__(
        self, env: simpy.Environment, trigger: Trigger, phone: Phone, arrivals: ReplayedArrivals
    ) -> None:
        self._session, self._camera, self._tracking = arrivals.session, arrivals.camera, arrivals.tracking
        super().__init__(env, arrivals.settings, trigger, phone, self._session.rng, self._session.end)
        self._collected: Collected | None = None

    def _next_span(self, ready: int, first_attempt: bool) -> Span | None:
        self._collected = None
        return next_span(self._session, self.calibration, ready, first_attempt)

    def _frames_of(self, span: Span) -> Collected | None:
        if self._camera is None or not self._session.has_gaze:
            return None
        if self._collected is None:
            self._collected = collect(self._session, self._camera, self.calibration, span, self._prompts)
        return self._collected[: self._collected.capture.searchsorted(span.stop)]

    def _last_arrival(self, stop: int) -> int:
        return 0 if self._camera is None else self._camera.delivery.last_arrival(stop)

    def _fit(self, collected: Collected, swap_at: int) -> Steps:
        assert self._tracking is not None and self.span is not None
        labels, span_s = self._session.recording.labels, (self.span.start / SECOND, self.span.end / SECOND)
        yield from self._wait_until(swap_at)
        self._tracking.catch_up(self.now)
        self._tracking.fit(
            collected.frames, collected.targets, None if labels is None else labels.task_during(*span_s)
        )
