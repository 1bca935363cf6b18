"""The live calibrator, and the estimate that it gives each frame on arrival."""

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators import Calibrator, Gain, Observations, Tracker
from gazesim.calibrators.touch_offset import TouchOffset
from gazesim.clock import tick, ticks
from gazesim.engine.camera import CameraStream
from gazesim.engine.delivery import blocks, read_only
from gazesim.engine.session import Session
from gazesim.errors import InputError
from gazesim.recording import Head

# Frames are predicted in blocks, so that their features stay in the processor's cache.
_BLOCK = 2048
# The eyes reach a spot about 0.34 s before the finger does.
_LOOK_FROM, _LOOK_UNTIL = tick(0.35), tick(0.05)


class Tracking:
    """Estimates are filled in late, a stretch at a time, but always before the calibrator next changes."""

    def __init__(self, session: Session, camera: CameraStream, calibrator: Calibrator, touches: bool) -> None:
        recording = session.recording
        self._camera, self._hindsight, self._name = (
            camera,
            type(calibrator).hindsight,
            type(calibrator).__name__,
        )
        self.frames = (
            camera.frames.with_activity(camera.tasks) if type(calibrator).hindsight else camera.frames
        )
        if touches and type(calibrator).learn_from_touch is Calibrator.learn_from_touch:
            calibrator = TouchOffset(calibrator)
        self._calibrator = calibrator
        head = recording.head and Head(*map(read_only, vars(recording.head).values()))
        calibrator.start(Tracker(head, recording.info.screen_cm, session.rng("calibrator")))
        self.estimates: Floats = np.empty_like(camera.frames.gaze)
        self._estimated = 0
        self._has_learnt = False
        self._touches: list[tuple[int, Floats]] = []
        if touches and recording.touches is not None:
            self._touches = [
                *zip(ticks(recording.touches.time).tolist(), recording.touches.position, strict=True)
            ]
            self._touches.reverse()

    def predict(self, frames: Observations) -> Floats:
        if not self._has_learnt or not len(frames):
            return frames.gaze
        estimates = np.empty((len(frames), 2))
        for rows in blocks(len(frames), _BLOCK):
            estimates[rows] = self._checked(frames[rows])
        return estimates

    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None:
        return self._calibrator.expected_gain(here, elsewhere, seconds) if self._has_learnt else None

    def fit(self, frames: Observations, targets: Floats, activity: str | None) -> None:
        if self._hindsight:
            frames = frames.with_activity(np.full(len(frames), self._camera.task_number(activity)))
        self._calibrator.fit(frames, targets)
        self._has_learnt = True

    def learn_from_touches(self, now: int) -> None:
        """Learn from the touches up to `now`, each after the frames that arrived before it have their estimates."""
        while self._touches and self._touches[-1][0] <= now:
            time, position = self._touches.pop()
            self._estimate_until(time)
            first, stop = self._camera.capture.searchsorted([time - _LOOK_FROM, time - _LOOK_UNTIL])
            if len(looking := self.frames[first : min(stop, self._estimated)]):
                self._calibrator.learn_from_touch(looking, position.copy())
                self._has_learnt = True

    def catch_up(self, now: int) -> None:
        self.learn_from_touches(now)
        self._estimate_until(now)

    def _estimate_until(self, now: int) -> None:
        arrived = slice(self._estimated, int(self._camera.arrival.searchsorted(now, side="right")))
        self.estimates[arrived] = self.predict(self.frames[arrived])
        self._estimated = arrived.stop

    def _checked(self, frames: Observations) -> Floats:
        # A missing estimate would drop the frame from this policy's score alone.
        estimates = np.asarray(self._calibrator.predict(frames))
        if estimates.shape != (len(frames), 2) or not np.isfinite(estimates).all():
            raise InputError(
                f"{self._name}.predict must give a finite x and y for each frame, and did not for those from "
                f"{frames.time_s[0]:.2f} s. Check it, and the recording's features for missing values."
            )
        return estimates
