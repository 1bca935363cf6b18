"""The life cycle of a calibration, from request to swap. A replay and a live session share it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np
import simpy

from gazesim.clock import SECOND, tick
from gazesim.engine.collection import MIN_FRAMES, Collected, Span
from gazesim.engine.log import Event
from gazesim.engine.settings import Calibration, Delay, Settings, draw
from gazesim.errors import InputError
from gazesim.triggers import FIRST, Outcome, Phone, Request, Trigger
from gazesim.triggers.records import Status

Steps = Generator[simpy.Event, None, None]
KeyedRng = Callable[..., np.random.Generator]

CUT_OFF = "cut off by the session's end"
_SHORTEST_S = 0.5
_ASK_IF_ENOUGH_EVERY = SECOND // 2


class _Failure(Exception):
    """Ends a calibration. Its text is the reason in the log."""


class _Withdrawn(Exception):
    """Ends an attempt whose postponed prompt the trigger no longer wants."""


def as_requested(calibration: Calibration, request: Request) -> Calibration:
    if (
        request.duration_s is None
        or not calibration.can_shorten
        or request.duration_s >= calibration.duration_s
    ):
        return calibration
    if not request.duration_s >= _SHORTEST_S:
        raise InputError(
            f"A request's duration_s must be at least {_SHORTEST_S}, and one is {request.duration_s}."
        )
    return calibration.model_copy(update={"duration_s": float(request.duration_s)})


class Calibrations(ABC):
    """Carries out calibrations, one at a time, and keeps their log. Times here are ticks.

    A subclass says where the frames come from. Interrupting an attempt ends it, with the status and reason in
    the interrupt's cause. `span` is the collection under way, and `swap_at` is known once that has ended.
    `calibration` has the settings of the latest attempt, whose request may have shortened it.
    """

    def __init__(
        self,
        env: simpy.Environment,
        settings: Settings,
        trigger: Trigger,
        phone: Phone,
        rng: KeyedRng,
        end: int,
    ) -> None:
        self._env, self._settings, self._trigger, self._phone, self._rng = env, settings, trigger, phone, rng
        self.end, self.calibration = end, settings.calibration
        self.events: list[Event] = []
        self.outcomes: list[Outcome] = []
        self.span: Span | None = None
        self.swap_at: int | None = None
        self._prompts = 0
        self._reached: dict[str, float] = {}
        self._frames = 0

    @abstractmethod
    def _next_span(self, ready: int, first_attempt: bool) -> Span | None:
        """The next collection for a person who is ready at `ready`. None if there are no more frames for one."""

    @abstractmethod
    def _frames_of(self, span: Span) -> Collected | None:
        """The usable frames of a collection, as far as they are known. None in a session without gaze."""

    @abstractmethod
    def _last_arrival(self, stop: int) -> int:
        """When the last frame that was captured before `stop` arrives."""

    @abstractmethod
    def _fit(self, collected: Collected, swap_at: int) -> Steps:
        """Put a calibrator that has learnt from these frames in use, at `swap_at`."""

    @property
    def now(self) -> int:
        return int(self._env.now)

    def log(self, kind: str, reason: str = "") -> None:
        self.events.append(Event(self._phone.time_s, kind, reason))
        self._reached[kind] = self._phone.time_s

    def attempt(self, request: Request) -> Generator[simpy.Event, None, Outcome]:
        requested_s, self._reached, self._frames = self._phone.time_s, {}, 0
        self.calibration = as_requested(self._settings.calibration, request)
        status: Status = "declined"
        reason = ""
        try:
            self.span, reaction = yield from self._prompt(request)
            if span := (yield from self._answer(self.span, reaction)):
                status, reason = "swap", (yield from self._calibrate(span))
        except _Failure as failure:
            status, reason = "failed", str(failure)
        except _Withdrawn:
            status, reason = "withdrawn", "the postponed prompt is no longer wanted"
        except simpy.Interrupt as interrupt:
            status, reason = interrupt.args[0]
        self.span = self.swap_at = None
        self.log(status, reason)
        prompt_s, start_s, end_s = map(self._reached.get, ("trigger", "collect_start", "collect_end"))
        outcome = Outcome(
            request, status, requested_s, prompt_s, start_s, end_s, self._phone.time_s, self._frames
        )
        self.outcomes.append(outcome)
        self._trigger.calibration_ended(self._phone, outcome)
        return outcome

    def _prompt(self, request: Request) -> Generator[simpy.Event, None, tuple[Span, int]]:
        """Prompt as soon as there are frames to be had."""
        now, calibration = self.now, self._settings.calibration
        reaction = self._draw(self._settings.latency.reaction_s, "reaction", self._prompts + 1)
        span = self._next_span(now + reaction, first_attempt=request is FIRST and not self.outcomes)
        if span is None or span.start - reaction > now:
            self.log("postponed", f"{request.reason}; the recording has no calibration frames here")
        if span is None or span.start - reaction > now + tick(calibration.max_wait_s):
            yield from self._wait_until(now + tick(calibration.max_wait_s))
            raise _Failure(f"no calibration frames within {calibration.max_wait_s:g} s")
        yield from self._wait_until(span.start - reaction)
        if self.now > now and request is not FIRST and not self._trigger.still_wants(self._phone):
            raise _Withdrawn
        self._prompts += 1
        self.log("trigger", request.reason)
        return span, reaction

    def _answer(self, span: Span, reaction: int) -> Generator[simpy.Event, None, Span | None]:
        """Wait for the person. Returns the collection that they agree to, or None if they decline."""
        yield from self._wait_until(self.now + reaction)
        chance = self._settings.interruption.decline_probability
        return None if chance > 0 and self._rng("decline", self._prompts).random() < chance else span

    def _calibrate(self, span: Span) -> Generator[simpy.Event, None, str]:
        self.span = span
        self.log("collect_start")
        stop = yield from self._collect(span)
        quick = (
            span.stop - span.first
            == tick(self.calibration.duration_s)
            < tick(self._settings.calibration.duration_s)
        )
        self.log("collect_end", "ended early by the trigger" if quick or stop < span.stop else "")
        self.span = replace(span, end=self.now, stop=stop)
        arrived = max(self.now, self._last_arrival(stop))
        self.swap_at = arrived + self._draw(self._settings.latency.fit_s, "fit", self._prompts)
        yield from self._wait_until(arrived)
        if (collected := self._frames_of(self.span)) is None:
            yield from self._wait_until(self.swap_at)
            return "no gaze to fit"
        self._frames = len(collected.frames)
        if self._frames < MIN_FRAMES:
            raise _Failure(f"{self._frames} usable frames, and {MIN_FRAMES} are needed")
        yield from self._fit(collected, self.swap_at)
        return f"{self._frames} frames"

    def _collect(self, span: Span) -> Generator[simpy.Event, None, int]:
        """Wait out the collection, and return the time before which its frames were captured."""
        if type(self._trigger).enough is not Trigger.enough:
            for time in range(span.start + _ASK_IF_ENOUGH_EVERY, span.end, _ASK_IF_ENOUGH_EVERY):
                yield from self._wait_until(time)
                if (collected := self._frames_of(span)) is None:
                    continue
                so_far = collected[: collected.arrival.searchsorted(time, side="right")]
                if len(so_far.frames) >= MIN_FRAMES and self._trigger.enough(
                    self._phone, so_far.frames, so_far.targets.copy()
                ):
                    return time
        yield from self._wait_until(span.end)
        return span.stop

    def _wait_until(self, time: int) -> Steps:
        # No event for a wait of zero: steps of one instant run together, ahead of the trigger's check.
        if (delay := min(time, self.end) - self.now) > 0:
            yield self._env.timeout(delay)
        if time > self.end:
            raise _Failure(CUT_OFF)

    def _draw(self, delay: Delay, purpose: str, prompt: int) -> int:
        return int(draw(delay, self._rng(purpose, prompt), 1)[0])
