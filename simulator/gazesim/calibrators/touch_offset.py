"""Implicit calibration from touches, for calibrators that have no way of their own."""

from collections import deque

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators.base import Calibrator, Gain, Observations, Tracker

_RECENT_TOUCHES = 12
_PRIOR_TOUCHES = 4


class TouchOffset(Calibrator):
    """Adds the median miss at the recent touches to another calibrator's estimates.

    The median ignores taps made without looking. It is shrunk while there are few touches, and starts again
    after each calibration.
    """

    def __init__(self, inner: Calibrator) -> None:
        self._inner = inner
        self._fitted = False
        self._misses: deque[Floats] = deque(maxlen=_RECENT_TOUCHES)
        self._offset: Floats = np.zeros(2)

    def start(self, tracker: Tracker) -> None:
        self._inner.start(tracker)

    def fit(self, frames: Observations, targets: Floats) -> None:
        self._inner.fit(frames, targets)
        self._fitted = True
        self._misses.clear()
        self._offset = np.zeros(2)

    def predict(self, frames: Observations) -> Floats:
        return self._without_offset(frames) + self._offset

    def learn_from_touch(self, frames: Observations, position: Floats) -> None:
        self._misses.append(position - np.median(self._without_offset(frames), axis=0))
        count = len(self._misses)
        # One or two touches cannot outvote a blind tap.
        if count > 2:
            self._offset = np.median(self._misses, axis=0) * count / (count + _PRIOR_TOUCHES)

    def expected_gain(self, here: Observations, elsewhere: Observations, seconds: Floats) -> Gain | None:
        return self._inner.expected_gain(here, elsewhere, seconds)

    def _without_offset(self, frames: Observations) -> Floats:
        return self._inner.predict(frames) if self._fitted else frames.gaze
