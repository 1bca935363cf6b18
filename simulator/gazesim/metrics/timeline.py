"""A run, second by second."""

from math import ceil

import numpy as np
import polars as pl

from gazesim.arrays import Floats, Ints
from gazesim.clock import SECOND
from gazesim.engine import Replay
from gazesim.metrics.errors import Scored, errors_by, named
from gazesim.metrics.prompts import interrupted_by


def timeline(replay: Replay, scored: Scored) -> pl.DataFrame:
    """A row for each second from `time_s`: the error of the frames captured in it, and the activity at its middle."""
    recording = replay.session.recording
    seconds = max(ceil(recording.duration_s), 1)
    edges = np.arange(seconds + 1, dtype=np.float64)
    errors = errors_by(np.minimum(scored.time_s.astype(int), seconds - 1), scored.error_cm, seconds)
    activity = predicted = named("", np.full(seconds, -1), ())
    if (labels := recording.labels) is not None:
        middles = (edges[:-1] + np.minimum(edges[1:], recording.duration_s)) / 2
        activity = named("", labels.codes_at(middles), labels.names)
    if (stream := replay.votes) is not None:
        latest = _latest(stream.arrival / SECOND, edges[1:], stream.votes.hop / SECOND)
        predicted = named("", np.append(stream.votes.label, -1)[latest], stream.votes.classes)
    checked_s, scores = np.array(replay.scores, np.float64).reshape(-1, 2).T
    columns = {
        "time_s": edges[:-1],
        "error_cm": errors["error_cm"],
        "frames": errors["frames"],
        "activity": activity,
        "predicted_activity": predicted,
        "score": np.append(scores, np.nan)[_latest(checked_s, edges[1:], 1.0)],
        "interrupted_s": np.diff(interrupted_by(replay, edges)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _latest(times_s: Floats, before_s: Floats, every_s: float) -> Ints:
    """The last of `times_s` before each of `before_s`, or -1 if there is none or the series has broken off."""
    usual_s = max(every_s, 1.0, float(np.median(np.diff(times_s))) if len(times_s) > 1 else 0.0)
    latest = times_s.searchsorted(before_s) - 1
    return np.where(before_s - np.append(times_s, -np.inf)[latest] <= 1.5 * usual_s, latest, -1)
