"""The process that asks the trigger, and decides what becomes of its requests."""

from bisect import bisect_right
from collections.abc import Hashable, MutableSequence, Sequence
from contextlib import suppress

import simpy

from gazesim.clock import SECOND, tick
from gazesim.engine.calibration import Calibrations, Steps
from gazesim.triggers import FIRST, Phone, Request, Trigger

RETRY_EVERY = 10 * SECOND


class TriggerLoop:
    """Checks the trigger at `wakes`, at its alarms, and whenever the engine becomes free, until the end.

    `scores` gets the time and the trigger's own figure at each check that set one. A person who is already
    `calibrated` is spared the first calibration.
    """

    def __init__(
        self,
        env: simpy.Environment,
        trigger: Trigger,
        phone: Phone,
        calibrations: Calibrations,
        wakes: Sequence[int],
        cooldown: int,
        scores: MutableSequence[tuple[float, float]],
        calibrated: bool = False,
    ) -> None:
        self._env, self._trigger, self._phone, self._calibrations = env, trigger, phone, calibrations
        self._wakes, self._cooldown, self._scores = wakes, cooldown, scores
        self._busy = self._deferred = False
        self._asking_since: int | None = None
        self._serving: Hashable = None
        self._just_served: Hashable = None
        self._refused: Request | None = None
        self._retry_at = 0
        if trigger.calibrates_first and not calibrated and self._end > 0:
            self._start(FIRST, FIRST.key)
        self._process = env.process(self._run())

    def wake(self) -> None:
        """Check the trigger at the present instant."""
        if self._env.now < self._end:
            self._process.interrupt()

    @property
    def _end(self) -> int:
        return self._calibrations.end

    def _run(self) -> Steps:
        env = self._env
        due, alarm = env.now, env.timeout(0)
        while True:
            with suppress(simpy.Interrupt):
                yield alarm
            # The trigger comes last at any instant.
            while env.peek() == env.now:
                with suppress(simpy.Interrupt):
                    yield env.timeout(0)
            if env.now >= self._end:
                return
            self._check()
            # An alarm that still stands is kept, or a live session would pile them up.
            if (time := self._next_check(int(env.now))) != due:
                due, alarm = time, env.timeout(time - env.now)

    def _next_check(self, now: int) -> int:
        wake = bisect_right(self._wakes, now)
        time = min(self._wakes[wake], self._end) if wake < len(self._wakes) else self._end
        if (
            alarm_s := self._trigger.next_alarm_s(self._phone)
        ) is not None and now < alarm_s * SECOND < 2 * self._end:
            time = min(time, max(tick(alarm_s), now + 1))
        return min(time, self._retry_at) if self._retry_at > now else time

    def _check(self) -> None:
        request, identity = self._ask()
        # While a request is being served it is not a new one. If it outlasts its swap, it has been waiting too.
        waits = identity != self._serving if self._busy else identity == self._just_served
        self._just_served = None
        if request and waits and not self._deferred:
            self._deferred = True
            self._calibrations.log("deferred", request.reason)
        if self._busy:
            return
        if request and not self._held_back(request):
            self._start(request, identity)
        elif self._deferred and not request:
            self._calibrations.log("withdrawn", "the deferred request is no longer made")
        self._deferred = False

    def _held_back(self, request: Request) -> bool:
        """After a decline or a failure, only a request with another key may prompt at once."""
        return (
            self._refused is not None and request.key == self._refused.key and self._env.now < self._retry_at
        )

    def _ask(self) -> tuple[Request | None, Hashable]:
        """The trigger's request, and what tells it from its other requests."""
        answer = self._trigger.check(self._phone)
        if self._trigger.score is not None:
            self._scores.append((self._phone.time_s, self._trigger.score))
        if not answer:
            self._asking_since = None
            return None, None
        if self._asking_since is None:
            self._asking_since = int(self._env.now)
        if not isinstance(answer, Request):
            answer = Request(answer if isinstance(answer, str) else "asked by the trigger")
        return answer, ("since", self._asking_since) if answer.key is None else answer.key

    def _start(self, request: Request, identity: Hashable) -> None:
        self._busy, self._serving = True, identity
        self._env.process(self._serve(request))

    def _serve(self, request: Request) -> Steps:
        env = self._env
        while True:
            requested = int(env.now)
            outcome = yield from self._calibrations.attempt(request)
            retry_at = requested + RETRY_EVERY * max(1, -((requested - int(env.now)) // RETRY_EVERY))
            if outcome.swapped or request is not FIRST:
                break
            if retry_at >= self._end:
                return
            yield env.timeout(retry_at - env.now)
        if outcome.swapped:
            self._just_served, self._serving, self._refused = self._serving, None, None
        elif outcome.status != "withdrawn":
            self._refused, self._retry_at = request, retry_at
        if self._cooldown and outcome.prompt_s is not None:
            yield env.timeout(self._cooldown)
        self._busy = False
        self.wake()
