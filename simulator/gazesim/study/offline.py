"""The paper's evaluation (MAC-Gaze, section 4.3). It looks ahead: every frame is tested after each calibration."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from gazesim.arrays import Floats
from gazesim.calibrators import Calibrator, Observations
from gazesim.clock import tick
from gazesim.engine import Replay, Session, Settings, replay
from gazesim.engine.camera import CameraStream
from gazesim.engine.collection import MIN_FRAMES, Span, collect
from gazesim.engine.settings import Latency
from gazesim.engine.tracking import Tracking
from gazesim.errors import InputError
from gazesim.metrics import Measured, measure
from gazesim.metrics.errors import Scored, by_activity, by_screen_cell, score
from gazesim.metrics.stages import STAGES, summarise_stages
from gazesim.metrics.timeline import timeline
from gazesim.recording import Labels
from gazesim.study.pool import Split, split_frames
from gazesim.study.rotation import Rotation, rotations, stretch_at
from gazesim.triggers import Trigger

_NO_LATENCY = Latency(imu_s=0, camera_s=0, motion_model_s=0, reaction_s=0, fit_s=0)


def evaluate(
    session: Session,
    make_trigger: Callable[[int], Trigger],
    make_calibrator: Callable[[], Calibrator],
    settings: Settings,
    split: Split,
) -> Measured:
    """Each activity comes first in turn. `make_trigger` is given the rotation's number.

    Events and the timeline are those of the first rotation, which is the session in its own order.
    """
    protocol = _Protocol(session, settings, split)
    stages, replays, finals = [], [], []
    for number, rotation in enumerate(protocol.rotations):
        replays.append(protocol.fire(rotation, make_trigger(number)))
        for stage, (time_s, activity, scored) in enumerate(
            protocol.stages(rotation, replays[-1], make_calibrator())
        ):
            about = {"rotation": number, "first_activity": rotation.activity, "stage": stage}
            table = by_activity(scored, protocol.labels.names).rename({"activity": "tested_on"})
            table = table.with_columns(**{name: pl.lit(value) for name, value in about.items()})
            stages.append(
                table.with_columns(time_s=time_s, calibrated_on=pl.lit(activity)).select(*STAGES).cast(STAGES)
            )
        finals.append(scored)
    fired = [measure(fired) for fired in replays]
    measured = summarise_stages(pl.concat(stages), fired, finals, session.recording.info.screen_cm)
    measured.tables["timeline"] = timeline(replays[0], finals[0]).with_columns(
        interrupted_s=pl.lit(None, pl.Float64)
    )
    if (screen_cm := session.recording.info.screen_cm) is not None:
        measured.tables["screen"] = by_screen_cell(finals[0], screen_cm)
    return measured


class _Protocol:
    def __init__(self, session: Session, settings: Settings, split: Split) -> None:
        instant = {
            "latency": _NO_LATENCY,
            "interruption": settings.interruption.model_copy(update={"decline_probability": 0}),
        }
        self._session, self._settings = session, settings.model_copy(update=instant)
        recording, camera = session.recording, session.camera(self._settings)
        if (
            recording.labels is None
            or not recording.labels.stretches
            or camera is None
            or not session.has_gaze
        ):
            raise InputError(
                f"The offline protocol needs gaze and activity labels, and {recording.name} lacks one of them. "
                "Import them with it, or use the online protocol."
            )
        self.labels: Labels = recording.labels
        self._camera: CameraStream = camera
        self.rotations = rotations(self.labels, recording.duration_s)
        self._pool = split_frames(session, camera, self.labels, split)
        self._test = self._pool.test & (camera.frames.time_s >= settings.scoring.from_s)
        if not self._test.any():
            raise InputError(
                f"{recording.name} has no test frames within a labelled activity. Check its labels."
            )

    def fire(self, rotation: Rotation, trigger: Trigger) -> Replay:
        """When the trigger fires on the rotated motion."""
        session = self._session
        rotated = session.shared(
            "rotation",
            rotation,
            lambda: Session(rotation.motion_of(session.recording), session.seed),
            keep=16,
        )
        return replay(rotated, trigger, Calibrator(), self._settings)

    def stages(
        self, rotation: Rotation, fired: Replay, calibrator: Calibrator
    ) -> Iterator[tuple[float, str | None, Scored]]:
        """The test frames before any calibration, and then after each: its time, its activity and the errors."""
        tracking = Tracking(self._session, self._camera, calibrator, touches=False)
        yield 0.0, None, self._tested(tracking)
        prompts = np.array([outcome.prompt_s for outcome in fired.outcomes if outcome.prompt_s is not None])
        # One tick keeps a prompt at the very start of a stretch in it, whatever the rounding.
        stretches = stretch_at(self.labels, rotation.original_time(prompts) + 1e-9)
        for time_s, stretch in zip(prompts.tolist(), stretches.tolist(), strict=True):
            frames, targets = self._calibration_frames(stretch)
            if len(frames) >= MIN_FRAMES:
                activity = self.labels.stretches[stretch].activity
                tracking.fit(frames, targets, activity)
                yield time_s, activity, self._tested(tracking)

    def _calibration_frames(self, stretch: int) -> tuple[Observations, Floats]:
        calibration = self._settings.calibration
        if calibration.task == "nine-point" and self._session.recording.info.modelled is not None:
            start = tick(self.labels.stretches[stretch].start)
            end = start + tick(calibration.duration_s)
            made = collect(self._session, self._camera, calibration, Span(start, end, start, end), stretch)
            return made.frames, made.targets
        rows = self._pool.by_stretch[stretch]
        return self._camera.frames[rows], self._camera.target[rows]

    def _tested(self, tracking: Tracking) -> Scored:
        estimates = np.empty_like(tracking.frames.gaze)
        estimates[self._test] = tracking.predict(tracking.frames[self._test])
        return score(self._camera, estimates, self._test)
