"""A robust affine correction of the estimate, in closed form."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.calibrators.base import Observations
from gazesim.calibrators.replay import Replaying

_REWEIGHTINGS = 8
_HUBER_CM = 1.0


@dataclass(kw_only=True)
class Linear(Replaying):
    """estimate + offset + slopes @ (estimate − centre), fitted with Huber's loss.

    A few seconds cover little of the screen, and free slopes then do harm. So the slopes are shrunk toward
    zero by a ridge of `shrinkage` cm² × frames. The default is the prior of slopes within ±0.2, for errors
    of 1.5 cm that are independent once in 30 frames: 30 × (1.5 / 0.2)².
    """

    shrinkage: Annotated[float, Field(gt=0)] = 1700.0

    def fit(self, frames: Observations, targets: Floats) -> None:
        rows, weights = self.with_replay(np.hstack([frames.gaze, targets], dtype=np.float64))
        gaze, miss = rows[:, :2], rows[:, 2:] - rows[:, :2]
        centre = np.average(gaze, axis=0, weights=weights)
        design = np.column_stack([gaze - centre, np.ones(len(gaze))])
        ridge = np.diag([self.shrinkage, self.shrinkage, 0.0])
        residual = miss - np.median(miss, axis=0)
        for _ in range(_REWEIGHTINGS):
            trust = weights * _HUBER_CM / np.maximum(np.hypot(*residual.T), _HUBER_CM)
            solution = np.linalg.solve(design.T * trust @ design + ridge, design.T * trust @ miss)
            residual = miss - design @ solution
        self._matrix = np.eye(2) + solution[:2]
        self._offset = solution[2] - centre @ solution[:2]

    def predict(self, frames: Observations) -> Floats:
        estimate: Floats = frames.gaze @ self._matrix + self._offset
        return estimate
