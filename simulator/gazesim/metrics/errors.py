"""Gaze error: the Euclidean distance from estimate to target, overall and broken down."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazesim.arrays import Bools, Floats, Ints
from gazesim.engine.camera import CameraStream

_SCREEN_CELL_CM = 2.0
_MOST_CELLS = 12


@dataclass(frozen=True)
class Scored:
    """The frames that count. `rows` index the camera stream's frames, and `miss` is estimate − target."""

    rows: Ints | slice
    time_s: Floats
    activity: Ints
    target: Floats
    miss: Floats
    error_cm: Floats

    def __len__(self) -> int:
        return len(self.error_cm)


def score(camera: CameraStream, estimates: Floats, counted: Bools) -> Scored:
    rows = slice(None) if counted.all() else np.flatnonzero(counted)
    target = camera.target[rows]
    miss = estimates[rows] - target
    return Scored(rows, camera.frames.time_s[rows], camera.activity[rows], target, miss, distance(miss))


def distance(miss: Floats) -> Floats:
    lengths: Floats = np.sqrt(miss[:, 0] ** 2 + miss[:, 1] ** 2)
    return lengths


def mean(values: Floats | Sequence[float]) -> float | None:
    """None for no values: nothing measured is never a zero."""
    return float(np.mean(values)) if len(values) else None


def errors_by(group: Ints, error_cm: Floats, groups: int) -> pl.DataFrame:
    """A row for each group from 0: its frames, and their mean error and sample SD. Group -1 is left out."""
    count, total, squares = (
        np.bincount(group + 1, weights, minlength=groups + 1)[1:] for weights in (None, error_cm, error_cm**2)
    )
    average = total / np.where(count > 0, count, np.nan)
    variance = np.maximum(squares - total * average, 0) / np.where(count > 1, count - 1, np.nan)
    columns = {"frames": count, "error_cm": average, "error_sd_cm": np.sqrt(variance)}
    return pl.DataFrame(columns, nan_to_null=True)


def by_activity(scored: Scored, names: tuple[str, ...]) -> pl.DataFrame:
    table = errors_by(scored.activity, scored.error_cm, len(names))
    return table.insert_column(0, pl.Series("activity", names, pl.String)).filter(table["frames"] > 0)


def by_screen_cell(scored: Scored, screen_cm: tuple[float, float]) -> pl.DataFrame:
    """Errors on a grid of cells of about 2 cm, by the target's position. Cells count from the top left."""
    columns, rows = (min(max(round(side / _SCREEN_CELL_CM), 1), _MOST_CELLS) for side in screen_cm)
    width, height = screen_cm[0] / columns, screen_cm[1] / rows
    column = np.clip(scored.target[:, 0] / width, 0, columns - 1).astype(int)
    row = np.clip(scored.target[:, 1] / height, 0, rows - 1).astype(int)
    top, left = np.divmod(np.arange(rows * columns), columns)
    edges = {"left_cm": left * width, "right_cm": (left + 1) * width, "top_cm": top * height}
    cells = pl.DataFrame(edges | {"bottom_cm": (top + 1) * height})
    return cells.hstack(errors_by(row * columns + column, scored.error_cm, rows * columns))


def named(name: str, codes: Ints, names: Sequence[str | None]) -> pl.Series:
    """A column of the names at `codes`, null for -1."""
    return pl.Series(name, [None, *names], pl.String).gather(codes + 1)
