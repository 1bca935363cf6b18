"""Replay against forgetting (MAC-Gaze, section 3.3)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gazesim.arrays import Floats
from gazesim.calibrators.base import Calibrator
from gazesim.calibrators.buffer import BalancedBuffer


@dataclass(kw_only=True)
class Replaying(Calibrator):
    """A calibrator that trains on each new calibration together with frames kept from earlier ones.

    `replay_ratio` says how much of the training is on old frames. If too few are kept, each weighs more.
    `alpha` multiplies their loss (equation 1). The buffer holds at most `buffer_size` frames.
    """

    replay_ratio: Annotated[float, Field(ge=0, lt=1)] = 0.7
    alpha: Annotated[float, Field(ge=0)] = 1.0
    buffer_size: Annotated[int, Field(ge=1)] = 1000

    def __post_init__(self) -> None:
        self._buffer = BalancedBuffer(self.buffer_size)

    def with_replay(self, new: Floats) -> tuple[Floats, Floats]:
        """The training rows and their weights. The `new` rows are kept for later."""
        rows, weights = new, np.ones(len(new))
        wanted = len(new) * self.replay_ratio / (1 - self.replay_ratio)
        if self._buffer.blocks and wanted * self.alpha > 0:
            replayed = self._buffer.take(max(1, round(wanted)))
            rows = np.concatenate([new, replayed])
            weights = np.append(weights, np.full(len(replayed), self.alpha * wanted / len(replayed)))
        self._buffer.add(new, self.tracker.rng)
        return rows, weights
