"""What is on the screen, where the eyes go, and where the finger lands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazesim.arrays import Bools, Floats
from gazesim.modelled.script import TimedStep
from gazesim.modelled.signals import Draws
from gazesim.modelled.user import User
from gazesim.recording import Touches

SCREEN_CM = (7.1, 15.4)
PURSUIT_S, FIXATION_S = 5.0, 27.0

_MARGIN_CM = 0.5
_LOW, _SPAN = np.full(2, _MARGIN_CM), np.array(SCREEN_CM) - 2 * _MARGIN_CM
_CORNERS = _LOW + _SPAN * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
_ALONG_EDGE_CM = np.cumsum([0, *_SPAN, *_SPAN])
_NINE_POINTS = _LOW + _SPAN * np.array([(x, y) for y in (0, 0.5, 1) for x in (0, 0.5, 1)])
_SACCADE_S, _SACCADE_LATENCY_S = 0.04, 0.2
_REST_S, _GLIDE_S, _GLIDE_SHARE = (0.4, 1.4), (1.0, 3.0), 0.3
_MEAN_MOVE_S = np.mean(_REST_S) + _GLIDE_SHARE * np.mean(_GLIDE_S) + (1 - _GLIDE_SHARE) * _SACCADE_S
_CATCH_UP_S = 0.25
_PAUSE_S = 0.22
_LEAST_REGION, _OVERHANG, _AWAY_CM = np.array([0.5, 0.25]), 0.2, 14.0


@dataclass(frozen=True)
class Viewing:
    """A row per frame: the `target`, NaN while there is none, and the point that is really `looked_at`."""

    target: Floats
    looked_at: Floats
    calibration: Bools | None = None
    test: Bools | None = None
    touches: Touches | None = None


def browse(time: Floats, user: User, draws: Draws) -> Viewing:
    """Ordinary use: the eyes rest on something, then jump to the next thing or follow one that moves."""
    count = int(time[-1] / _REST_S[0]) + 2
    x, y, rest, glide, kind, touched = draws("viewing").random((count, 6)).T
    glides = kind < _GLIDE_SHARE
    rest_s = np.interp(rest, (0, 1), _REST_S)
    move_s = np.where(glides, np.interp(glide, (0, 1), _GLIDE_S), _SACCADE_S)
    knots = np.append(0, np.cumsum(np.column_stack([rest_s, move_s])))[:-1]
    places = _LOW + _SPAN * _in_regions(np.column_stack([x, y]), user, draws)
    away = draws("looks away").random(count) < user.look_away_share
    places[away] += _AWAY_CM * draws("places away").standard_normal((count, 2))[away]
    lag_s = np.append(0, np.repeat(glides * user.pursuit_lag_s, 2))[:-1]

    touch_time = knots[::2] + rest_s / 2 + user.touch_lead_s
    taps = np.flatnonzero((touched < user.touch_rate / 60 * _MEAN_MOVE_S) & (touch_time <= time[-1]) & ~away)
    path = np.repeat(places, 2, axis=0)
    target = _along(time, knots, path)
    if user.look_away_share:
        target[((target < 0) | (target > SCREEN_CM)).any(axis=1)] = np.nan
    return Viewing(
        target,
        _along(time, knots + lag_s, path),
        touches=_touch(touch_time[taps], places[taps], user, draws) if len(taps) else None,
    )


def pursuit(since: Floats, duration_s: float, user: User) -> Viewing:
    """A dot that runs clockwise round the screen's edge in whole laps, of about 5 s where there is time."""
    lap_cm = _ALONG_EDGE_CM[-1]
    speed = lap_cm * max(round(duration_s / PURSUIT_S), 1) / duration_s
    # Eyes that are slower than the dot fall further behind, until a saccade catches up.
    gain = np.interp(np.degrees(speed / user.distance_cm), (10, 60), (0.98, 0.75))
    lag_s = user.pursuit_lag_s + (1 - gain) * _CATCH_UP_S / 2
    return Viewing(
        _along(since * speed % lap_cm, _ALONG_EDGE_CM, _CORNERS),
        _along(np.maximum(since - lag_s, 0) * speed % lap_cm, _ALONG_EDGE_CM, _CORNERS),
    )


def nine_point(since: Floats, duration_s: float, rng: np.random.Generator) -> Viewing:
    return _in_turn(rng.permutation(_NINE_POINTS), since, duration_s)


def five_point(since: Floats, duration_s: float, rng: np.random.Generator) -> Viewing:
    """The corners and the centre."""
    return _in_turn(rng.permutation(_NINE_POINTS[::2]), since, duration_s)


def watch(time: Floats, target: Floats, lag_s: float) -> Viewing:
    """Recorded targets, which the eyes trail. A target that appears after a pause has been found already."""
    known = np.isfinite(target).all(axis=1)
    steps = np.diff(time[known], prepend=-np.inf)
    appears = (steps > max(_PAUSE_S, 2 * float(np.median(steps)))) | (
        np.diff(np.flatnonzero(known), prepend=-1) > 1
    )
    appeared = np.maximum.accumulate(np.where(appears, time[known], -np.inf))
    seen_at = time.copy()
    seen_at[known] = np.maximum(time[known] - lag_s, appeared)
    return Viewing(target, _along(seen_at, time[known], target[known]))


def _in_regions(shares: Floats, user: User, draws: Draws) -> Floats:
    """Moves places, given as shares of the screen, into a region that changes about every `region_s`.

    Regions stand for apps. They are drawn a little beyond the screen and pushed back, so many lie against an edge.
    """
    if not user.region_s:
        return shares
    region = np.cumsum(draws("region times").random(len(shares)) < _MEAN_MOVE_S / user.region_s)
    size, place = draws("regions").random((region[-1] + 1, 2, 2)).transpose(1, 0, 2)
    size = _LEAST_REGION + (1 - _LEAST_REGION) * size
    corner = (place * (1 + 2 * _OVERHANG) - _OVERHANG).clip(0, 1) * (1 - size)
    moved: Floats = corner[region] + size[region] * shares
    return moved


def _in_turn(dots: Floats, since: Floats, duration_s: float) -> Viewing:
    """A frame has no target until the eyes have landed on the new dot."""
    each_s = duration_s / len(dots)

    def shown(at: Floats) -> Floats:
        return dots.take((at / each_s).astype(np.intp), axis=0, mode="clip")

    target = shown(since)
    target[since % each_s < _SACCADE_LATENCY_S + _SACCADE_S] = np.nan
    return Viewing(target, shown(since - _SACCADE_LATENCY_S))


def phased(time: Floats, stretches: Sequence[TimedStep], user: User, draws: Draws) -> Viewing:
    """MotionGaze's tasks, repeated in each stretch: a pursuit to calibrate on, then nine dots to test on."""
    target = np.full((len(time), 2), np.nan)
    looked_at = np.tile(_LOW + _SPAN / 2, (len(time), 1))
    calibration, test = np.zeros((2, len(time)), bool)
    for number, stretch in enumerate(stretches):
        starts = np.arange(stretch.settled, stretch.end - PURSUIT_S, PURSUIT_S + FIXATION_S)
        for cycle, start in enumerate(starts):
            edges = [start, start + PURSUIT_S, min(start + PURSUIT_S + FIXATION_S, stretch.end)]
            first, middle, stop = np.searchsorted(time, edges)
            chase = pursuit(time[first:middle] - start, PURSUIT_S, user)
            stare = nine_point(time[middle:stop] - edges[1], FIXATION_S, draws("dots", number, cycle))
            target[first:stop] = np.vstack([chase.target, stare.target])
            looked_at[first:stop] = np.vstack([chase.looked_at, stare.looked_at])
            calibration[first:middle] = test[middle:stop] = True
    return Viewing(target, looked_at, calibration, test)


def _along(at: Floats, knots: Floats, path: Floats) -> Floats:
    return np.column_stack([np.interp(at, knots, axis) for axis in path.T])


def _touch(time: Floats, looked_at: Floats, user: User, draws: Draws) -> Touches:
    """A tap lands near what was just looked at, or anywhere when it is made without looking."""
    aimed = looked_at + user.touch_offset_cm * draws("touch offsets").standard_normal(looked_at.shape)
    chance = draws("blind touches").random((len(time), 3))
    position = np.where(chance[:, :1] < user.blind_touch_share, _LOW + _SPAN * chance[:, 1:], aimed)
    return Touches(time, np.clip(position, 0, SCREEN_CM))
