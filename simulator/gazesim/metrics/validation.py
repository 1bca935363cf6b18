"""Tobii Sticky's validation error, and the class of a session by it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazesim.arrays import Floats, Ints
from gazesim.calibrators import Linear, Observations, Tracker
from gazesim.recording import Frames, Recording

QualityClass = Literal["high", "moderate", "low"]

HIGH_UP_TO = 0.18
MODERATE_UP_TO = 0.2455
_FEWEST_FRAMES = 10


@dataclass(frozen=True)
class Validation:
    """`error` is a fraction of the screen, None where its size is unknown. `error_cm` is a distance."""

    error: float | None
    error_cm: float


def sticky_error(miss: Floats, screen_cm: tuple[float, float]) -> float:
    """The mean over frames of the larger of |dx| / width and |dy| / height. `miss` is estimate − target."""
    # Axis by axis, because NumPy is many times slower along rows of two.
    across, down = (np.abs(miss[:, at]) / screen_cm[at] for at in (0, 1))
    return float(np.maximum(across, down).mean())


def mean_distance(miss: Floats) -> float:
    return float(np.hypot(*miss.T).mean())


def quality_class(error: float) -> QualityClass:
    """Each class includes its upper limit, whatever a mean's last bit does."""
    error = round(error, 9)
    return "high" if error <= HIGH_UP_TO else "moderate" if error <= MODERATE_UP_TO else "low"


def validate(recording: Recording) -> Validation | None:
    """Calibrate once with `linear`, and score the test frames that follow. None if either part is missing.

    The calibration takes the first calibration block, or else the first third of the labelled frames.
    """
    if (frames := recording.frames) is None:
        return None
    labelled = np.flatnonzero(frames.has_target & frames.has_gaze)
    blocks = (
        labelled[(labelled >= block.start) & (labelled < block.stop)] for block in frames.calibration_blocks
    )
    train = next((rows for rows in blocks if len(rows) >= _FEWEST_FRAMES), labelled[: len(labelled) // 3])
    if len(train) < _FEWEST_FRAMES:
        return None
    test = np.flatnonzero(frames.scorable)
    if not len(test := test[test > train[-1]]):
        return None
    screen_cm = recording.info.screen_cm
    calibrator = Linear()
    calibrator.start(Tracker(recording.head, screen_cm, np.random.default_rng(0)))
    calibrator.fit(_observed(frames, train), frames.target[train])
    miss = calibrator.predict(_observed(frames, test)) - frames.target[test]
    return Validation(None if screen_cm is None else sticky_error(miss, screen_cm), mean_distance(miss))


def _observed(frames: Frames, rows: Ints) -> Observations:
    return Observations(frames.time[rows], frames.gaze[rows], None, frames.features, rows)
