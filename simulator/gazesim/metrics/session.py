"""Tables that describe a session itself, whatever the policy."""

import numpy as np
import polars as pl

from gazesim.engine import Session
from gazesim.metrics.quality import Quality, assess
from gazesim.recording import GRAVITY, Imu, Labels

_BINS = 1000
_QUANTILES = {"low": 0.005, "q1": 0.25, "median": 0.5, "q3": 0.75, "high": 0.995}


def describe_session(session: Session) -> dict[str, pl.DataFrame]:
    recording = session.recording
    tables = {"quality": _quality(assess(recording))}
    if recording.imu is not None:
        tables["acceleration"] = _envelope(recording.imu, recording.duration_s)
    if recording.labels is not None:
        tables["labels"] = _spans(recording.labels)
    if recording.imu is not None and recording.labels is not None:
        tables["acceleration_spread"] = _spread(recording.imu, recording.labels)
    return tables


def _quality(quality: Quality) -> pl.DataFrame:
    imu, frames, fixations = quality.imu, quality.frames, quality.fixations
    row = {
        "duration_s": quality.duration_s,
        "imu_hz": imu and imu.hz,
        "imu_gaps": imu and imu.gaps,
        "imu_frozen_s": quality.imu_frozen_s,
        "frame_hz": frames and frames.hz,
        **{name: getattr(quality, name) for name in ("data_loss", "label_coverage", "error_cm")},
        **{name: getattr(fixations, name, None) for name in ("accuracy_cm", "rms_s2s_cm", "std_cm")},
        "raw_validation_error": quality.raw_validation_error,
        "validation_error": quality.validation_error,
        "validation_error_cm": quality.validation_error_cm,
        "quality": quality.quality,
    }
    return pl.DataFrame([row], dict.fromkeys(row, pl.Float64) | {"imu_gaps": pl.Int64, "quality": pl.String})


def _spans(labels: Labels) -> pl.DataFrame:
    activity = pl.Series(labels.activity, dtype=pl.String)
    return pl.DataFrame({"start_s": labels.start, "end_s": labels.end, "activity": activity})


def _envelope(imu: Imu, duration_s: float) -> pl.DataFrame:
    """The lowest, mean and highest acceleration per axis in up to 1,000 spans, in m/s². Gaps have no row."""
    width_s = max(duration_s / _BINS, 0.02)
    bins, first, count = np.unique((imu.time / width_s).astype(int), return_index=True, return_counts=True)
    columns = {"start_s": bins * width_s, "end_s": (bins + 1) * width_s}
    for axis, values in zip("xyz", imu.accel.T, strict=True):
        columns[f"{axis}_low"] = np.minimum.reduceat(values, first).astype(np.float32)
        columns[axis] = (np.add.reduceat(values, first, dtype=np.float64) / count).astype(np.float32)
        columns[f"{axis}_high"] = np.maximum.reduceat(values, first).astype(np.float32)
    return pl.DataFrame(columns)


def _spread(imu: Imu, labels: Labels) -> pl.DataFrame:
    """Quartiles and the central 99% of each axis in each activity, in g: the paper's Figure 4."""
    codes = labels.codes_at(imu.time)
    rows = [
        (labels.names[code], axis, *quantiles)
        for code in np.unique(codes[codes >= 0]).tolist()
        for axis, quantiles in zip(
            "xyz",
            np.quantile(imu.accel[codes == code] / GRAVITY, [*_QUANTILES.values()], axis=0).T.tolist(),
            strict=True,
        )
    ]
    schema = {"activity": pl.String, "axis": pl.String} | {f"{name}_g": pl.Float64 for name in _QUANTILES}
    return pl.DataFrame(rows, schema, orient="row")
