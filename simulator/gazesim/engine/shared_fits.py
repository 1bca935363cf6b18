"""Fits, and the estimates that follow from them, shared by the runs of a session.

A built-in calibrator is decided by its settings and the calibrations that it has seen, and predicting does not
change it. So runs that differ only in when a calibration goes live can use the same fitted object.
"""

import hashlib
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gazesim.arrays import Floats
from gazesim.calibrators import Observations
from gazesim.engine.active_calibrator import ActiveCalibrator

MAX_BYTES = 128 << 20
_BLOCK = 1024


@dataclass
class SharedFit:
    """A calibrator that is never changed again. `key` stands for its settings and all that it has seen."""

    key: bytes
    calibrator: ActiveCalibrator
    first_row: int = 0
    size: int = 0
    last_run: object = None
    _blocks: dict[int, Floats] = field(default_factory=dict)

    def estimates(self, frames: Observations, rows: slice) -> Floats:
        """Rounding depends on a block's bounds, so every run uses the same blocks."""
        parts: list[Floats] = [np.empty((0, 2))]
        for start in range(rows.start - (rows.start - self.first_row) % _BLOCK, rows.stop, _BLOCK):
            first = max(start, 0)
            if first not in self._blocks:
                self._blocks[first] = self.calibrator.predict(frames[first : start + _BLOCK])
                self.size += self._blocks[first].nbytes
            parts.append(self._blocks[first][max(rows.start - first, 0) : rows.stop - first])
        return np.concatenate(parts)


class SharedFits:
    """The fits on one camera stream. Past `MAX_BYTES`, those that earlier runs used longest ago make room."""

    def __init__(self) -> None:
        self._fits: dict[bytes, SharedFit] = {}

    def after(self, earlier: SharedFit, frames: Observations, targets: Floats, first_row: int) -> SharedFit:
        """`earlier` with one more calibration, after which the stream goes on at `first_row`."""
        columns = (
            frames.time_s,
            frames.gaze,
            frames.features,
            frames.attitude,
            frames.head_pose,
            frames.activity,
        )
        digest = hashlib.sha256(earlier.key)
        for column in (*columns, targets):
            digest.update(b"" if column is None else np.ascontiguousarray(column).data)
        if (fit := self._fits.pop(digest.digest(), None)) is None:
            copied: dict[int, Any] = {}
            calibrator = deepcopy(earlier.calibrator, copied)
            calibrator.fit(frames, targets)
            size = sum(
                each.nbytes for each in (frames.features, *copied.values()) if isinstance(each, np.ndarray)
            )
            fit = SharedFit(digest.digest(), calibrator, first_row, size)
        fit.last_run = earlier.last_run
        self._keep(fit)
        return fit

    def _keep(self, fit: SharedFit) -> None:
        # A run's own earlier fits stay: the next run needs them first, and would otherwise find none.
        excess = sum(each.size for each in self._fits.values()) + fit.size - MAX_BYTES
        while (
            excess > 0
            and self._fits
            and (oldest := next(iter(self._fits.values()))).last_run is not fit.last_run
        ):
            excess -= self._fits.pop(oldest.key).size
        if excess <= 0:
            self._fits[fit.key] = fit
