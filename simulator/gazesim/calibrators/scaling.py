"""Features come in any unit, and are scaled only by what has been seen."""

import numpy as np

from gazesim.arrays import Floats


def centre_and_scale(features: Floats) -> tuple[Floats, Floats]:
    """The centre and scale of the frames seen.

    The scale comes from each feature's size and not its spread: one that barely moves during a calibration
    would otherwise be magnified, and throw the estimate when it moves later.
    """
    power = np.square(features).mean(axis=0)
    return features.mean(axis=0), np.sqrt(power + (power.mean() or 1))
