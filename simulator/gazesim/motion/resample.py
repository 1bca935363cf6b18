"""Two causal ways from a stream's own stamps to a 50 Hz grid.

In both, the value at a grid time depends on no sample after the first one stamped at or past that time.
`time` and `grid` are nanoseconds from the stream's first sample, and `grid` may be any stretch of the whole.
"""

import numpy as np

from gazesim.arrays import Floats, Ints
from gazesim.clock import SECOND

RATE_HZ = 50
PERIOD = SECOND // RATE_HZ

_OVERSAMPLING = 4
_CUTOFF_HZ = 20
_TAPS = np.sinc(2 * _CUTOFF_HZ / (RATE_HZ * _OVERSAMPLING) * np.arange(-20, 21)) * np.kaiser(41, 3.5)
_TAPS = (_TAPS / _TAPS.sum()).astype(np.float32)


def interpolate(time: Ints, accel: Floats, grid: Ints) -> Floats:
    """Straight lines between samples, for streams too slow to alias. A sample on the grid is kept exactly."""
    # np.interp would read the last of several samples that share a stamp, which arrives after the first.
    after = np.searchsorted(time, grid)
    before = np.maximum(after - 1, 0)
    back = ((time[after] - grid) / np.maximum(time[after] - time[before], 1))[:, None]
    values: Floats = (accel[after] * (1 - back) + accel[before] * back).astype(np.float32)
    return values


def low_pass(time: Ints, accel: Floats, grid: Ints) -> Floats:
    """Remove what would alias, for faster streams. The result trails the stream by 0.1 s.

    Averaging over 5 ms cells evens out the stamps, whatever their rate and jitter. A windowed sinc then
    passes what is under 14 Hz and stops what is over 26 Hz, which a 50 Hz grid would fold onto the gait.
    """
    cell = PERIOD // _OVERSAMPLING
    history = min(grid[0] // cell, len(_TAPS))
    start = grid[0] - history * cell
    edges = np.arange(start, grid[-1] + 1, cell, dtype=np.float64)
    rows = slice(np.searchsorted(time, start, side="right") - 1, np.searchsorted(time, grid[-1]) + 1)
    stamps = time[rows].astype(np.float64)
    half_steps = np.diff(stamps) / (2 * cell)
    area = np.zeros(len(stamps))
    values = np.zeros((3, len(grid)), np.float32)
    for axis, total in zip(accel[rows].T, values, strict=True):
        np.add(axis[1:], axis[:-1], out=area[1:])
        area[1:] *= half_steps
        means = np.diff(np.interp(edges, stamps, np.cumsum(area, out=area)))
        cells = np.concatenate([np.full(len(_TAPS) - history, axis[0]), means], dtype=np.float32)
        phases = [cells[phase::_OVERSAMPLING].copy() for phase in range(_OVERSAMPLING)]
        for index, tap in enumerate(_TAPS):
            shift, phase = divmod(index, _OVERSAMPLING)
            total += tap * phases[phase][shift : shift + len(grid)]
    return values.T
