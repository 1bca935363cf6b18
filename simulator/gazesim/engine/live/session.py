"""One person through one policy, a sample at a time."""

import math
import os
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import simpy
from numpy.typing import ArrayLike

from gazesim.arrays import Floats
from gazesim.calibrators import Calibrator, Tracker
from gazesim.clock import SECOND, tick, ticks
from gazesim.draws import keyed_rng
from gazesim.engine.active_calibrator import ActiveCalibrator, looking_at_touch
from gazesim.engine.calibration import CUT_OFF, Steps
from gazesim.engine.live import inputs
from gazesim.engine.live.arrivals import LiveArrivals
from gazesim.engine.live.calibrations import LiveCalibrations, RealTimeCalibrations
from gazesim.engine.live.history import History, latencies
from gazesim.engine.live.person import CalibratedPerson, Lesson, read_card, read_lessons
from gazesim.engine.settings import MAX_SECONDS, Faults, Latency, Settings
from gazesim.engine.simulation import check_declarations, costs, needs_imu, unshare
from gazesim.engine.trigger_loop import TriggerLoop
from gazesim.errors import InputError
from gazesim.recording import Head
from gazesim.triggers import Phone, Trigger

_LATE_BY_AT_MOST_S = 10
_STREAMS_EXPECTED_BY_S = 10
_NO_LATENCY = Latency(imu_s=0, camera_s=0, motion_model_s=0, reaction_s=0, fit_s=0)
_EVENTS = {"time_s": pl.Float64, "kind": pl.String, "reason": pl.String}


class LiveSession:
    """Drives the replay's trigger loop and calibrations from the stamps that it is given. See `gazesim.Live`.

    A sample stamped t shows that nothing earlier is still to come, so everything before t can then happen.
    """

    def __init__(
        self,
        trigger: Trigger,
        calibrator: Calibrator,
        settings: Settings,
        *,
        screen_cm: tuple[float, float] | None,
        head: Head | None = None,
        touches: bool = False,
        key: tuple[int, str] = (0, "live"),
        real_time: bool = False,
        restore: str | os.PathLike[str] | None = None,
    ) -> None:
        check_declarations(type(trigger))
        if settings.faults != Faults():
            raise InputError("[faults] are for replays, and a live session has its own. Remove that table.")
        if screen_cm is not None:
            width, height = inputs.vector("screen_cm", screen_cm, 2).tolist()
            screen_cm = width, height
        unshare(trigger)
        unshare(calibrator)
        self._trigger, self._screen_cm, self._learns_from_touches = trigger, screen_cm, touches
        self.settings, self.needs_imu = settings, needs_imu(type(trigger))
        self.dropped: Counter[str] = Counter()
        card = None if restore is None else read_card(Path(restore))
        # A restored session goes on after a gap, so that no window spans both.
        self._start = self._clock = 0 if card is None else math.ceil(card.time_s + 1) * SECOND
        self._first_stamp_s: float | None = None
        self._refused_stamp_s = math.nan
        self._env = env = simpy.Environment(self._start)
        rng, price = partial(keyed_rng, *key), costs(settings)
        settings = settings.model_copy(update={"latency": _NO_LATENCY}) if real_time else settings
        self._imu_latency = latencies(settings.latency.imu_s, rng("imu", "latency"))
        self._camera_latency = latencies(settings.latency.camera_s, rng("camera", "latency"))
        active = ActiveCalibrator(calibrator, Tracker(head, screen_cm, rng("calibrator")), touches)
        self._arrivals = LiveArrivals(env, settings, active, rng("motion model"))
        self._phone = Phone(self._arrivals, price, rng("trigger"), None, screen_cm)
        self._person = CalibratedPerson()
        kind = RealTimeCalibrations if real_time else LiveCalibrations
        self._calibrations = kind(env, settings, trigger, self._phone, rng, self._arrivals, self._person)
        self.measured_s = {
            "fit_s": self._calibrations.measured_s,
            "motion_model_s": self._arrivals.voting.measured_s,
        }
        self._restored = False
        if restore is not None and card is not None:
            if screen_cm != card.screen_cm:
                raise InputError(
                    f"{restore} was calibrated on a screen of {card.screen_cm} cm, not {screen_cm}."
                )
            for lesson in read_lessons(Path(restore), card):
                self._learn_again(lesson)
        cooldown = tick(settings.calibration.cooldown_s)
        self._loop = TriggerLoop(
            env, trigger, self._phone, self._calibrations, (), cooldown, deque(maxlen=1), self._restored
        )
        # The first prompt is up before any sample.
        env.step()
        env.process(self._count_seconds())
        if trigger.wakes_on == "vote":
            self._arrivals.voting.start()

    @property
    def prompting(self) -> bool:
        """Whether to ask the person for a calibration."""
        return self._calibrations.span is not None and not self._calibrations.answered

    @property
    def collecting(self) -> bool:
        """Whether to show the dot, and pass its position as each frame's `target`."""
        calibrations = self._calibrations
        return calibrations.span is not None and calibrations.answered and calibrations.swap_at is None

    @property
    def collection_s(self) -> float:
        """How long the dot has for its path after the present prompt. A trigger may ask for a quick lap."""
        return self._calibrations.calibration.duration_s

    @property
    def events(self) -> pl.DataFrame:
        """`time_s` from the first sample, `kind` and `reason`, as in the results."""
        return pl.DataFrame(self._calibrations.events, _EVENTS, orient="row")

    def add_imu(self, time_s: float, accel: ArrayLike, gyro: ArrayLike | None = None) -> None:
        """Take acceleration with gravity in m/s², and rotation in rad/s, on Android's axes."""
        accel = inputs.vector("accel", accel, 3)
        gyro = None if gyro is None else inputs.vector("gyro", gyro, 3, finite=False)
        capture, imu = self._advance_to(time_s), self._arrivals.live_imu
        if not self._is_new("imu", imu.history, capture):
            return
        arrival = self._arrival(imu.history, capture, self._imu_latency)
        imu.add(capture, arrival, accel, gyro)
        for end, window in imu.new_windows():
            self._arrivals.voting.add(end, arrival, window)
            self._wake("window", arrival)
        self._wake("sample", arrival)

    def add_frame(
        self,
        time_s: float,
        gaze: ArrayLike | None,
        features: ArrayLike | None = None,
        head_pose: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> Floats:
        """Take the tracker's estimate in cm, and return the calibrated position. Without a face, both are NaN.

        `gaze` may also be None then. `head_pose` is yaw, pitch and roll in degrees and distance in cm.
        """
        camera = self._arrivals.camera
        gaze, target = inputs.position("gaze", gaze), inputs.position("target", target)
        head_pose = None if head_pose is None else inputs.vector("head_pose", head_pose, 4, finite=False)
        if gaze is not None:
            features = inputs.vector("features", () if features is None else features, camera.feature_count)
        capture = self._advance_to(time_s)
        if is_new := self._is_new("frame", camera.delivered, capture):
            camera.delivered.append(
                capture, arrival=self._arrival(camera.delivered, capture, self._camera_latency)
            )
        arrival = int(camera.delivered["arrival"][-1])
        if gaze is None:
            return np.full(2, np.nan)
        frame = camera.add(capture, arrival, gaze, np.asarray(features, np.float32), head_pose, target)
        if is_new:
            self._wake("frame", arrival)
        # A collection that ends at this very stamp can be swapped in before the frame arrives.
        if arrival > capture and self.collecting:
            self._run_before(self._clock + 1)
        return np.array(self._calibrations.calibrator_at(arrival).predict(frame)[0])

    def add_touch(self, time_s: float, position: ArrayLike) -> None:
        """Take a touch, in cm from the screen's top left corner."""
        position = inputs.vector("position", position, 2)
        capture, touches, camera = (
            self._advance_to(time_s),
            self._arrivals.touch_history,
            self._arrivals.camera,
        )
        if not self._is_new("touch", touches, capture):
            return
        touches.append(capture, time_s=capture / SECOND, position=position)
        if self._learns_from_touches:
            rows = looking_at_touch(camera.seen["capture"], camera.seen["arrival"], capture)
            if len(looking := camera.observe(camera.seen, rows)):
                self._calibrations.learn_from_touch(looking, position)

    def accept(self) -> None:
        """With `real_time`, say that the person is ready for the dot. It does nothing without a prompt."""
        calibrations = self._calibrations
        if self.prompting and isinstance(calibrations, RealTimeCalibrations) and calibrations.accepted:
            self._happen_now(calibrations.accepted.succeed)

    def decline(self) -> None:
        """Say that the person refuses the prompt, or gives up on the dot. It does nothing at other times."""
        if self.prompting or self.collecting:
            self._happen_now(partial(self._calibrations.abandon, "declined", ""))

    def close(self) -> None:
        """End the session at the latest stamp. A calibration that is under way fails."""
        if self._calibrations.end <= self._clock:
            return
        self._calibrations.end = self._clock
        self._run_before(self._clock + 1)
        self._happen_now(partial(self._calibrations.abandon, "failed", CUT_OFF))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Store the calibrations and touches learnt so far, for `restore`."""
        self._person.save(Path(folder), self._screen_cm, self._clock / SECOND)

    def _advance_to(self, time_s: float) -> int:
        """Let everything before this stamp happen, and return it in ticks."""
        if self._calibrations.end <= self._clock:
            raise InputError(
                "This session is closed. Start another, with `restore` to keep its calibrations."
            )
        capture = self._start + tick(self._since_start_s(time_s))
        self._clock = max(self._clock, capture)
        self._run_before(self._clock)
        if isinstance(self._calibrations, RealTimeCalibrations) and (
            fitted := self._calibrations.finished_fit()
        ):
            self._happen_now(fitted.succeed)
        return capture

    def _since_start_s(self, time_s: float) -> float:
        """A stamp over a day ahead may be a slip. If the next one bears it out, the gap counts as a day."""
        if not math.isfinite(time_s):
            raise InputError(f"time_s is {time_s}. Give each sample its time in seconds.")
        if self._first_stamp_s is None:
            self._first_stamp_s = float(time_s)
        step_s = float(time_s) - self._first_stamp_s - (self._clock - self._start) / SECOND
        if step_s > MAX_SECONDS and 0 < time_s - self._refused_stamp_s <= _LATE_BY_AT_MOST_S:
            self._first_stamp_s += step_s - MAX_SECONDS
        elif not -_LATE_BY_AT_MOST_S <= step_s <= MAX_SECONDS:
            self._refused_stamp_s = time_s
            raise InputError(
                f"The stamp {time_s} is {step_s:+g} s from the latest one, so the sample is left out. Stamps must be "
                f"seconds on one clock, at most {_LATE_BY_AT_MOST_S} s late and a day apart. If your clock was "
                "set back, `save` the person and `restore` them in a new session."
            )
        self._refused_stamp_s = math.nan
        return float(time_s) - self._first_stamp_s

    def _run_before(self, time: int) -> None:
        for arrival in self._arrivals.voting.serve_until(time - 1):
            self._wake("vote", arrival)
        try:
            while self._env.peek() < time:
                self._env.step()
        except Exception:
            # A trigger or a fit that has raised is never run again, which must not pass for a quiet policy.
            self._calibrations.end = self._clock
            raise

    def _at(self, time: int, action: Callable[[], object]) -> None:
        def act(_: simpy.Event) -> None:
            action()

        self._env.timeout(time - self._env.now).callbacks.append(act)

    def _happen_now(self, action: Callable[[], object]) -> None:
        self._at(self._clock, action)
        self._run_before(self._clock + 1)

    def _is_new(self, stream: str, history: History, capture: int) -> bool:
        if not (is_new := history.is_before(capture)):
            self.dropped[stream] += 1
        return is_new

    def _arrival(self, history: History, capture: int, latency: Iterator[int]) -> int:
        """First in, first out, and never before the present."""
        return max(capture + next(latency), self._clock, int(history["arrival"][-1]) if len(history) else 0)

    def _wake(self, cause: str, time: int) -> None:
        if self._trigger.wakes_on == cause:
            self._at(time, self._loop.wake)

    def _count_seconds(self) -> Steps:
        imu, wakes_on = self._arrivals.live_imu, self._trigger.wakes_on
        while True:
            yield self._env.timeout(SECOND)
            if wakes_on == "second" or (wakes_on == "vote" and not len(imu.history)):
                self._loop.wake()
            if self._env.now == self._start + _STREAMS_EXPECTED_BY_S * SECOND:
                self._warn_of_missing_streams()

    def _warn_of_missing_streams(self) -> None:
        imu, camera = self._arrivals.live_imu, self._arrivals.camera
        given = {
            "imu": len(imu.history),
            "gyro": imu.has_gyro,
            "head_pose": camera.has_head_pose,
            "gaze": len(camera.seen),
        }
        for need, is_given in given.items():
            if not is_given and (need in self._trigger.needs or (need == "imu" and self.needs_imu)):
                message = f"The policy needs {need}, and has had none in {_STREAMS_EXPECTED_BY_S} s."
                warnings.warn(f"{message} It cannot prompt until it gets some.", stacklevel=1)

    def _learn_again(self, lesson: Lesson) -> None:
        self._person.add(lesson)
        frames, targets, active = lesson.frames, lesson.targets, self._arrivals.active
        if frames is not None and targets is not None:
            (active.learn_from_touch if lesson.outcome is None else active.fit)(frames, targets.copy())
        if lesson.outcome is None or lesson.imu is None:
            return
        imu, camera = self._arrivals.live_imu, self._arrivals.camera
        for row, capture in enumerate(ticks(lesson.imu.time).tolist()):
            if imu.history.is_before(capture):
                imu.add(
                    capture,
                    capture,
                    lesson.imu.accel[row],
                    None if lesson.imu.gyro is None else lesson.imu.gyro[row],
                )
        for row, capture in enumerate([] if frames is None else ticks(frames.time_s).tolist()):
            assert frames is not None
            camera.keep(capture, capture, frames[row : row + 1], None)
        self._trigger.calibration_ended(self._phone, lesson.outcome)
        self._restored |= frames is not None
