"""One session through one policy."""

from copy import deepcopy
from inspect import getmembers
from typing import get_args

import numpy as np
import simpy

from gazesim.arrays import Ints
from gazesim.calibrators import Calibrator
from gazesim.clock import SECOND, tick, ticks
from gazesim.engine.delivery import windowed_time
from gazesim.engine.log import Replay
from gazesim.engine.replayed import ReplayedArrivals, ReplayedCalibrations
from gazesim.engine.session import Session
from gazesim.engine.settings import Settings, typical_s
from gazesim.engine.trigger_loop import TriggerLoop
from gazesim.errors import InputError, suggest
from gazesim.motion import MAX_GAP_S, RATE_HZ, WINDOW
from gazesim.recording import Recording
from gazesim.triggers import Costs, Phone, Trigger
from gazesim.triggers.base import Need, Wake


def check_declarations(trigger: type[Trigger]) -> None:
    """Refuse a trigger whose `wakes_on` or `needs` holds an unknown name."""
    if trigger.wakes_on not in get_args(Wake):
        valid = suggest(str(trigger.wakes_on), get_args(Wake))
        raise InputError(f"{trigger.__name__}.wakes_on is '{trigger.wakes_on}'. {valid}")
    names = {trigger.needs} if isinstance(trigger.needs, str) else set(trigger.needs)
    if unknown := sorted(names - set(get_args(Need))):
        raise InputError(
            f"{trigger.__name__}.needs holds '{unknown[0]}'. {suggest(unknown[0], get_args(Need))}"
        )


def needs_imu(trigger: type[Trigger]) -> bool:
    return "imu" in trigger.needs or "gyro" in trigger.needs or trigger.wakes_on in ("window", "sample")


def check_needs(recording: Recording, trigger: type[Trigger]) -> None:
    """Refuse a recording that lacks what the trigger works from."""
    check_declarations(trigger)
    if recording.imu is None and needs_imu(trigger):
        raise InputError(
            f"The policy needs an IMU stream, and {recording.name} has none. "
            "Import one with it, or use a policy that needs none, such as one-off or periodic."
        )
    by_window = trigger.wakes_on == "window" or (trigger.wakes_on == "vote" and "imu" in trigger.needs)
    # Such a trigger would never be asked, and would pass for one that saw no reason to prompt.
    if by_window and recording.imu is not None and not windowed_time(ticks(recording.imu.time)):
        raise InputError(
            f"The policy needs {WINDOW / RATE_HZ:g} s of IMU without a gap over {MAX_GAP_S} s for a window, and "
            f"{recording.name} is too short or too broken to give one. See `gazesim inspect`, or leave it out."
        )
    if "gaze" in trigger.needs and not recording.has_labelled_gaze:
        raise InputError(
            f"The policy needs gaze estimates and targets, and {recording.name} has none. "
            'Import them with it, or put a modelled user behind it with gaze = "modelled".'
        )
    if "gyro" in trigger.needs and not recording.has_gyro:
        raise InputError(
            f"The policy needs a gyroscope, and {recording.name} has none. "
            "Import it with the recording, or leave this policy out."
        )
    if "head_pose" in trigger.needs and not recording.has_head_pose:
        raise InputError(
            f"The policy needs the head's pose, and {recording.name} has none. "
            "Import head_yaw, head_pitch, head_roll or head_distance with its frames, or leave this policy out."
        )
    if recording.labels is None and "labels" in trigger.needs:
        raise InputError(
            f"The policy needs true activities, and {recording.name} has no labels. "
            "Import them with it, or leave this policy out."
        )


def replay(
    session: Session, trigger: Trigger, calibrator: Calibrator, settings: Settings, *, touches: bool = False
) -> Replay:
    """Simulate the session. The trigger and the calibrator must be new: both keep what they learn."""
    check_needs(session.recording, type(trigger))
    unshare(trigger)
    unshare(calibrator)
    env = simpy.Environment()
    arrivals = ReplayedArrivals(env, session, settings, calibrator, touches)
    truth = session.recording.labels if type(trigger).hindsight else None
    phone = Phone(arrivals, costs(settings), session.rng("trigger"), truth, session.recording.info.screen_cm)
    calibrations = ReplayedCalibrations(env, trigger, phone, arrivals)
    wakes = _wakes(trigger, session, settings, arrivals).tolist()
    scores: list[tuple[float, float]] = []
    TriggerLoop(env, trigger, phone, calibrations, wakes, tick(settings.calibration.cooldown_s), scores)
    env.run()
    estimates = None
    if arrivals.tracking is not None:
        arrivals.tracking.catch_up(np.iinfo(np.int64).max)
        estimates = arrivals.tracking.estimates
    coverage = None
    if "imu" in trigger.needs and session.end:
        coverage = min(arrivals.imu_stream.windowed_time / session.end, 1.0)
    log = (calibrations.events, calibrations.outcomes)
    return Replay(session, settings, *log, arrivals.camera, estimates, arrivals.votes_used, scores, coverage)


def unshare(algorithm: Trigger | Calibrator) -> None:
    """A list, set or dict written on a plug-in's class would carry one run's memory into the next."""
    for name, value in getmembers(type(algorithm), lambda value: isinstance(value, list | set | dict)):
        if not name.startswith("__") and name not in vars(algorithm):
            setattr(algorithm, name, deepcopy(value))


def costs(settings: Settings) -> Costs:
    overhead_s = typical_s(settings.latency.reaction_s) + settings.interruption.resumption_s
    calibration = settings.calibration
    return Costs(settings.interruption.weight_cm, overhead_s, calibration.duration_s, calibration.can_shorten)


def _wakes(trigger: Trigger, session: Session, settings: Settings, arrivals: ReplayedArrivals) -> Ints:
    match trigger.wakes_on:
        case "vote" if session.recording.imu is not None and len(session.windows(settings)):
            return arrivals.vote_stream.arrival
        case "vote" | "second":
            return np.arange(0, session.end, SECOND)
        case "window":
            return session.window_arrivals(settings)
        case "sample":
            return arrivals.imu_stream.arrival
        case "frame":
            return arrivals.gaze_stream.arrival
        case "alarm":
            return np.empty(0, int)
