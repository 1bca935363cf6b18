"""Simulated time is a whole number of nanoseconds, so that ties are exact."""

import numpy as np

from gazesim.arrays import Floats, Ints

SECOND = 1_000_000_000


def tick(seconds: float) -> int:
    return round(seconds * SECOND)


def ticks(seconds: Floats) -> Ints:
    whole: Ints = np.rint(np.asarray(seconds, np.float64) * SECOND).astype(np.int64)
    return whole
