"""The engine's rules once more, the plain way: one event for every sample, and a queue ordered by hand.

It shares the triggers, the calibrators, the random draws and SEAR-Net with the engine, and none of its processes.
It covers sessions whose calibration frames are the recording's own, all labelled.
"""

import heapq
import itertools

import numpy as np

from gazesim.calibrators import Observations, Tracker
from gazesim.clock import SECOND, tick
from gazesim.engine.delivery import deliver
from gazesim.engine.settings import draw
from gazesim.engine.simulation import costs
from gazesim.motion import slide
from gazesim.recording import Imu
from gazesim.triggers import FIRST, Outcome, Phone, Request, Votes

ARRIVAL, LIFE, VOTE, CHECK = range(4)
GAP = SECOND // 4


class Driver:
    def __init__(self, session, trigger, calibrator, settings, model):
        self.session, self.trigger, self.calibrator, self.settings = session, trigger, calibrator, settings
        self.recording, self.model = session.recording, model
        self.phone = Phone(
            self,
            costs(settings),
            session.rng("trigger"),
            self.recording.labels if trigger.hindsight else None,
            self.recording.info.screen_cm,
        )
        self.now, self.queue, self.order, self.events, self.errors = 0, [], itertools.count(), [], []
        self.samples = self.segment_start = self.arrived = self.prompts = 0
        self.vote_list, self.waiting, self.model_busy, self.fitted = [], None, False, False
        self.busy = self.deferred = False
        self.serving = self.served = self.refused = self.since = self.checked = self.alarm = None
        self.retry_at = 0
        calibrator.start(
            Tracker(self.recording.head, self.recording.info.screen_cm, session.rng("calibrator"))
        )
        self.load()

    def load(self):
        imu, frames, latency, faults = (
            self.recording.imu,
            self.recording.frames,
            self.settings.latency,
            self.settings.faults,
        )
        key = (self.session.seed, self.recording.name)
        self.sent = deliver(imu.time, latency.imu_s, faults.imu_loss, (*key, "imu"), faults.clock_offset_s)
        self.shot = deliver(frames.time, latency.camera_s, faults.frame_loss, (*key, "camera"))
        self.time, self.accel = (
            np.full(len(self.sent.rows), np.nan),
            np.full((len(self.sent.rows), 3), np.nan),
        )
        self.accel = self.accel.astype(imu.accel.dtype)
        self.rows, self.attitude = np.zeros(len(frames), int), np.zeros((len(frames), 3))
        self.windows = slide(self.sent.capture, imu.accel[self.sent.rows], self.settings.motion.hop)
        self.labels = self.model.classify(self.windows)
        self.model_time = draw(latency.motion_model_s, self.session.rng("motion model"), len(self.windows))
        self.completes = {}
        for window, sample in enumerate(self.windows.last_sample):
            self.completes.setdefault(sample, []).append(window)
        for number, arrival in enumerate(self.sent.arrival):
            self.at(arrival, ARRIVAL, self.on_sample, number)
        for number, arrival in enumerate(self.shot.arrival):
            self.at(arrival, ARRIVAL, self.on_frame, number)

    def at(self, time, rank, action, *arguments):
        heapq.heappush(self.queue, (int(time), rank, next(self.order), action, arguments))

    def run(self):
        if self.trigger.calibrates_first:
            self.begin(FIRST, FIRST.key)
        for time in range(0, self.session.end if self.trigger.wakes_on == "second" else 1, SECOND):
            self.at(time, CHECK, self.check)
        while self.queue:
            self.now, _, _, action, arguments = heapq.heappop(self.queue)
            action(*arguments)
        return self

    # Arrivals.

    def on_sample(self, number):
        if number and self.sent.capture[number] - self.sent.capture[number - 1] > GAP:
            self.segment_start = number
        self.time[number] = self.sent.capture[number] / SECOND
        self.accel[number] = self.recording.imu.accel[self.sent.rows[number]]
        self.samples = number + 1
        for window in self.completes.get(number, []):
            self.waiting = window
            self.start_model()
            self.wake("window")
        self.wake("sample")

    def start_model(self):
        if self.waiting is not None and not self.model_busy:
            self.at(self.now + self.model_time[self.waiting], VOTE, self.on_vote, self.waiting)
            self.waiting, self.model_busy = None, True

    def on_vote(self, window):
        self.vote_list.append(window)
        self.model_busy = False
        self.start_model()
        self.wake("vote")

    def on_frame(self, number):
        row, frames = self.shot.rows[number], self.recording.frames
        if not frames.has_gaze[row]:
            return
        captured = self.sent.capture[: self.samples]
        if len(captured := captured[captured <= self.shot.capture[number]]):
            total = self.accel[np.flatnonzero(captured > captured[-1] - SECOND // 2)].sum(axis=0, dtype=float)
            self.attitude[self.arrived] = total / np.linalg.norm(total)
        self.rows[self.arrived] = row
        self.arrived += 1
        estimate = self.estimates(self.observe(np.array([self.arrived - 1])))
        self.errors.append(np.linalg.norm(estimate[0] - frames.target[row]))
        self.wake("frame")

    def wake(self, cause):
        if self.trigger.wakes_on == cause:
            self.at(self.now, CHECK, self.check)

    # What the phone asks for.

    def in_gap(self):
        return self.samples and self.now - self.sent.arrival[self.samples - 1] > GAP

    def imu(self, unbroken):
        first = 0 if not unbroken else self.samples if self.in_gap() else self.segment_start
        return Imu(self.time[first : self.samples], self.accel[first : self.samples])

    def votes(self):
        kept = [
            w
            for w in self.vote_list
            if self.windows.last_sample[w] >= self.segment_start and not self.in_gap()
        ]
        hop = self.settings.motion.hop * SECOND // 50
        return Votes(self.windows.end[kept], self.labels[kept], self.model.classes, hop)

    def frames(self):
        return self.observe(np.arange(self.arrived))

    def observe(self, numbers, activity=None):
        frames, rows, labels = self.recording.frames, self.rows[numbers], self.recording.labels
        tasks = None
        if self.calibrator.hindsight:
            names = [activity or labels.at(time) for time in frames.time[rows]]
            tasks = np.array(
                [-1 if name in (None, "transition") else labels.names.index(name) for name in names]
            )
        time = np.round(frames.time[rows] * SECOND) / SECOND
        head_pose = None if frames.head_pose is None else frames.head_pose[rows].astype(float)
        return Observations(
            time, frames.gaze[rows], self.attitude[numbers], frames.features, rows, tasks, head_pose
        )

    def estimates(self, frames):
        return self.calibrator.predict(frames) if self.fitted else frames.gaze

    def estimates_of_rows(self, rows):
        return self.estimates(self.frames()[rows])

    def expected_gain(self, *question):
        return self.calibrator.expected_gain(*question)

    # The trigger and the calibration.

    def log(self, kind):
        self.events.append((self.now / SECOND, kind))

    def on_alarm(self):
        if self.alarm == self.now:
            self.check()

    def check(self):
        if self.now >= self.session.end or self.checked == (self.now, self.busy):
            return
        answer = self.trigger.check(self.phone)
        request = answer if isinstance(answer, Request) or not answer else Request(str(answer))
        self.since = None if not request else self.now if self.since is None else self.since
        identity = request and (("since", self.since) if request.key is None else request.key)
        if self.busy:
            if request and identity != self.serving and not self.deferred:
                self.deferred = True
                self.log("deferred")
        else:
            if request and identity == self.served and not self.deferred:
                self.log("deferred")
            if request and not (
                self.refused and request.key == self.refused.key and self.now < self.retry_at
            ):
                self.begin(request, identity)
            elif self.deferred and not request:
                self.log("withdrawn")
            self.deferred = False
        self.checked, self.served = (self.now, self.busy), None
        if (alarm_s := self.trigger.next_alarm_s(self.phone)) is not None:
            self.alarm = tick(alarm_s)
            self.at(self.alarm, CHECK, self.on_alarm)

    def begin(self, request, identity):
        self.busy, self.serving = True, identity
        self.advance(self.life(request))

    def advance(self, life):
        if (time := next(life, None)) is not None:
            self.at(time, LIFE, self.advance, life)

    def life(self, request):
        while True:
            asked, self.reached = self.now, {}
            status = "failed"
            steps = self.attempt(request)
            try:
                while (time := next(steps)) <= self.session.end:
                    yield time
                yield self.session.end
            except StopIteration as done:
                status = done.value
            self.log(status)
            spans = self.reached.get("start"), self.reached.get("end")
            times = asked / SECOND, asked / SECOND, *spans, self.now / SECOND
            outcome = Outcome(request, status, *times, self.reached.get("frames", 0))
            self.trigger.calibration_ended(self.phone, outcome)
            retry = next(
                time for time in itertools.count(asked + 10 * SECOND, 10 * SECOND) if time >= self.now
            )
            if status == "swap" or request is not FIRST:
                break
            if retry >= self.session.end:
                return
            yield retry
        if status == "swap":
            self.served, self.serving, self.refused = self.serving, None, None
        else:
            self.refused, self.retry_at = request, retry
            self.at(retry, CHECK, self.check)
        yield self.now + tick(self.settings.calibration.cooldown_s)
        self.busy = False
        self.at(self.now, CHECK, self.check)

    def attempt(self, request):
        latency, rng = self.settings.latency, self.session.rng
        self.prompts += 1
        self.log("trigger")
        yield self.now + draw(latency.reaction_s, rng("reaction", self.prompts), 1)[0]
        if rng("decline", self.prompts).random() < self.settings.interruption.decline_probability:
            return "declined"
        start, end = (
            self.now,
            self.now + tick(min(self.settings.calibration.duration_s, request.duration_s or 1e9)),
        )
        self.log("collect_start")
        self.reached["start"] = start / SECOND
        while self.now < end:
            yield min(self.now + SECOND // 2, end)
            taken = self.captured(start, end)
            if self.now < end and len(taken) >= 10:
                targets = self.recording.frames.target[self.rows[taken]]
                end = self.now if self.trigger.enough(self.phone, self.observe(taken), targets) else end
        self.log("collect_end")
        self.reached["end"] = end / SECOND
        yield max([self.now, *self.shot.arrival[self.shot.capture < end]])
        self.reached["frames"] = len(taken := self.captured(start, end))
        if len(taken) < 10:
            return "failed"
        yield self.now + draw(latency.fit_s, rng("fit", self.prompts), 1)[0]
        activity = self.recording.labels.task_during(start / SECOND, end / SECOND)
        self.calibrator.fit(self.observe(taken, activity), self.recording.frames.target[self.rows[taken]])
        self.fitted = True
        return "swap"

    def captured(self, start, end):
        time = np.round(self.recording.frames.time[self.rows[: self.arrived]] * SECOND)
        return np.flatnonzero((time >= start) & (time < end))
