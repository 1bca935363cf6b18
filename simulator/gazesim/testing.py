"""Checks for a user's own trigger. The built-in ones pass the same checks."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields, replace
from functools import cache
from typing import TypeVar

import numpy as np

from gazesim.calibrators import CALIBRATORS, Calibrator
from gazesim.engine import Event, Session, Settings, replay
from gazesim.modelled import PROFILES, Step, generate
from gazesim.recording import Frames, Imu, Recording, Touches
from gazesim.triggers import Trigger

Stream = TypeVar("Stream", Imu, Frames, Touches)

_STEP_S = 40
_SCRIPT = ("sitting", "walking", "lying", "standing")
_OTHER_SCRIPT = ("standing", "lying", "stairs_up", "walking")
_CUTS_S = (20.0, 43.5, 70.0, 125.0)


def check_trigger(
    trigger: Trigger | Callable[[], Trigger], calibrator: Callable[[], Calibrator] | None = None
) -> None:
    """Raise AssertionError unless the trigger is repeatable and, without hindsight, sees only the past.

    Pass the class, or an unused instance with its settings. On a modelled session, it must give the same events
    twice, keep its earlier events when the future changes, and keep all of them when the true activities do.
    """

    def new() -> Trigger:
        return deepcopy(trigger) if isinstance(trigger, Trigger) else trigger()

    def events(recording: Recording) -> list[Event]:
        make_calibrator = calibrator or CALIBRATORS[new().calibrator]
        return replay(Session(recording), new(), make_calibrator(), Settings()).events

    session = _session(1, _SCRIPT)
    expected = events(session)
    _compare(expected, events(session), "A second run of the same session")
    if type(new()).hindsight:
        return
    _compare(expected, events(_with_scrambled_labels(session)), "Scrambling the true activities")
    for cut_s in _CUTS_S:
        changed = events(_with_future(session, _session(2, _OTHER_SCRIPT), cut_s))
        before = [[event for event in run if event.time_s < cut_s] for run in (expected, changed)]
        _compare(before[0], before[1], f"Changing the session from {cut_s:g} s on")


def _compare(expected: list[Event], found: list[Event], change: str) -> None:
    if found != expected:
        first = min(set(expected) ^ set(found) or expected)
        raise AssertionError(f"{change} changed the events, from '{first.kind}' at {first.time_s:.3f} s.")


@cache
def _session(participant: int, activities: tuple[str, ...]) -> Recording:
    script = [Step(activity=activity, duration_s=_STEP_S) for activity in activities]
    return generate("check", participant, PROFILES["dynamic"], script, 0)


def _with_scrambled_labels(recording: Recording) -> Recording:
    labels = recording.labels
    return replace(
        recording, labels=labels and replace(labels, activity=labels.activity[1:] + labels.activity[:1])
    )


def _with_future(past: Recording, future: Recording, cut_s: float) -> Recording:
    return replace(
        past,
        imu=_splice(past.imu, future.imu, cut_s),
        frames=_splice(past.frames, future.frames, cut_s),
        touches=_splice(past.touches, future.touches, cut_s),
    )


def _splice(past: Stream | None, future: Stream | None, cut_s: float) -> Stream | None:
    if past is None or future is None:
        return past
    keep, take = past.time < cut_s, future.time >= cut_s
    columns = {
        column.name: np.concatenate([getattr(past, column.name)[keep], getattr(future, column.name)[take]])
        for column in fields(past)
        if getattr(past, column.name) is not None
    }
    return replace(past, **columns)
