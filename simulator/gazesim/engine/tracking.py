"""The estimate that each frame of a replay gets on arrival."""

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators import CALIBRATORS, Calibrator, Observations, Tracker
from gazesim.clock import ticks
from gazesim.engine.active_calibrator import ActiveCalibrator, looking_at_touch
from gazesim.engine.camera import CameraStream
from gazesim.engine.delivery import read_only
from gazesim.engine.session import Session
from gazesim.engine.shared_fits import SharedFit
from gazesim.recording import Head


class Tracking:
    """Estimates are filled in late, a stretch at a time, but always before the calibrator next changes."""

    def __init__(self, session: Session, camera: CameraStream, calibrator: Calibrator, touches: bool) -> None:
        recording = session.recording
        self._camera, self._hindsight = camera, type(calibrator).hindsight
        self.frames = camera.frames.with_activity(camera.tasks) if self._hindsight else camera.frames
        head = recording.head and Head(*map(read_only, vars(recording.head).values()))
        tracker = Tracker(head, recording.info.screen_cm, session.rng("calibrator"))
        self.calibrator = ActiveCalibrator(calibrator, tracker, touches)
        self._shared: SharedFit | None = None
        # A plug-in may keep a memory in `predict`, and touches change a calibrator between its fits.
        if type(calibrator) in CALIBRATORS.values() and not touches:
            self._shared = SharedFit(repr(calibrator).encode(), self.calibrator, last_run=object())
        self.estimates: Floats = np.empty_like(camera.frames.gaze)
        self._estimated = 0
        self._touches: list[tuple[int, Floats]] = []
        if touches and recording.touches is not None:
            self._touches = [
                *zip(ticks(recording.touches.time).tolist(), recording.touches.position, strict=True)
            ]
            self._touches.reverse()

    def fit(self, frames: Observations, targets: Floats, activity: str | None) -> None:
        if self._hindsight:
            frames = frames.with_activity(np.full(len(frames), self._camera.task_number(activity)))
        if self._shared is None:
            self.calibrator.fit(frames, targets)
            return
        first_row = int(self.frames.time_s.searchsorted(frames.time_s[-1]))
        self._shared = self._camera.fits.after(self._shared, frames, targets, first_row)
        self.calibrator = self._shared.calibrator

    def learn_from_touches(self, now: int) -> None:
        """Learn from the touches up to `now`, each after the frames that arrived before it have their estimates."""
        while self._touches and self._touches[-1][0] <= now:
            time, position = self._touches.pop()
            self._estimate_until(time)
            if len(
                looking := self.frames[looking_at_touch(self._camera.capture, self._camera.arrival, time)]
            ):
                self.calibrator.learn_from_touch(looking, position)

    def catch_up(self, now: int) -> None:
        self.learn_from_touches(now)
        self._estimate_until(now)

    def shared_estimates(self, rows: slice) -> Floats | None:
        """The present calibrator's estimates for any rows, where runs share them. Scoring needs most of them anyway."""
        # With hindsight, the shared estimates rest on true activities, which a trigger may not see.
        if self._shared is None or self._hindsight:
            return None
        return self._shared.estimates(self.frames, slice(rows.start, rows.stop))[:: rows.step]

    def _estimate_until(self, now: int) -> None:
        arrived = slice(self._estimated, int(self._camera.arrival.searchsorted(now, side="right")))
        if self._shared is None:
            self.estimates[arrived] = self.calibrator.predict(self.frames[arrived])
        else:
            self.estimates[arrived] = self._shared.estimates(self.frames, arrived)
        self._estimated = arrived.stop
