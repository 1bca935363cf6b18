"""One replay's numbers and tables. docs/results.md defines each column."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gazesim.arrays import Floats
from gazesim.clock import SECOND
from gazesim.engine import Replay
from gazesim.metrics import prompts
from gazesim.metrics.detection import MATCH_WITHIN_S, true_changes
from gazesim.metrics.errors import (
    Scored,
    by_activity,
    by_screen_cell,
    distance,
    errors_by,
    mean,
    named,
    score,
)
from gazesim.metrics.prompts import Row
from gazesim.metrics.timeline import timeline
from gazesim.metrics.validation import sticky_error
from gazesim.motion import RATE_HZ, WINDOW
from gazesim.recording import Labels

_EVENTS = pl.Schema({"time_s": pl.Float64, "kind": pl.String, "reason": pl.String})
_NONE, _NO_POINTS = np.empty(0, int), np.empty((0, 2))
NOTHING_SCORED = Scored(_NONE, np.empty(0), _NONE, _NO_POINTS, _NO_POINTS, np.empty(0))


@dataclass(frozen=True)
class Measured:
    """`row` joins the table of runs. Each of `tables` is stored under its name."""

    row: Row
    tables: dict[str, pl.DataFrame]


def measure(replay: Replay) -> Measured:
    recording, camera, scored = replay.session.recording, replay.camera, NOTHING_SCORED
    if camera is not None and replay.estimates is not None:
        in_time = camera.frames.time_s >= replay.settings.scoring.from_s
        scored = score(camera, replay.estimates, camera.scorable & in_time)
    attempts = prompts.calibrations(replay)
    row = _errors(replay, scored) | prompts.counts(replay, attempts)
    row |= _cost(replay, row["error_cm"]) | prompts.detection(replay, attempts) | _motion(replay)
    row["imu_coverage"] = replay.imu_coverage
    tables = {
        "events": pl.DataFrame(replay.events, _EVENTS, orient="row"),
        "timeline": timeline(replay, scored),
    }
    tables |= _by_live_calibration(replay, scored, attempts)
    if len(scored) and recording.labels is not None:
        tables["activities"] = by_activity(scored, recording.labels.names)
    if len(scored) and recording.info.screen_cm is not None:
        tables["screen"] = by_screen_cell(scored, recording.info.screen_cm)
    return Measured(row, tables)


def _errors(replay: Replay, scored: Scored) -> Row:
    recording, frames = replay.session.recording, len(scored)
    display = validation = after_change = None
    if frames and replay.camera is not None:
        late = scored.target - replay.camera.target_at_arrival[scored.rows]
        late += scored.miss
        display = mean(distance(late))
    if frames and recording.info.screen_cm is not None:
        validation = sticky_error(scored.miss.astype(float), recording.info.screen_cm)
    if recording.labels is not None:
        after_change = mean(_just_after_changes(scored, recording.labels))
    return {
        "frames_scored": frames,
        "error_cm": mean(scored.error_cm),
        "error_sd_cm": float(scored.error_cm.std(ddof=1)) if frames > 1 else None,
        "display_error_cm": display,
        "validation_error": validation,
        "error_after_change_cm": after_change,
    }


def _just_after_changes(scored: Scored, labels: Labels) -> Floats:
    soon = np.zeros(len(scored), bool)
    for change in true_changes(labels):
        soon[slice(*scored.time_s.searchsorted([change.time_s, change.time_s + MATCH_WITHIN_S]))] = True
    return scored.error_cm[soon]


def _cost(replay: Replay, error_cm: float | None) -> Row:
    end_s = replay.session.recording.duration_s
    from_s = min(replay.settings.scoring.from_s, end_s)
    interrupted_s = round(float(np.diff(prompts.interrupted_by(replay, np.array([from_s, end_s])))[0]), 9)
    share = interrupted_s / (end_s - from_s) if end_s > from_s else None
    weight_cm = replay.settings.interruption.weight_cm
    return {
        "duration_s": end_s - from_s,
        "interrupted_s": interrupted_s,
        "interrupted_share": share,
        "cost_cm": None if error_cm is None or share is None else error_cm + weight_cm * share,
    }


def _motion(replay: Replay) -> Row:
    """Accuracy is over the windows that lie within one stretch of an activity that the model knows."""
    stream, labels = replay.votes, replay.session.recording.labels
    if stream is None:
        return dict.fromkeys(("windows", "windows_dropped", "activity_accuracy"))
    accuracy = None
    if labels is not None:
        votes, end_s = stream.votes, stream.votes.time / SECOND
        first, last = labels.codes_at(end_s - (WINDOW - 1) / RATE_HZ), labels.codes_at(end_s)
        classes = {name: number for number, name in enumerate(votes.classes)}
        known = np.array([classes.get(name, -1) for name in labels.names] + [-1])
        judged = (first == last) & (known[last] >= 0)
        accuracy = mean((votes.label == known[last])[judged].astype(float))
    return {"windows": len(stream.arrival), "windows_dropped": stream.dropped, "activity_accuracy": accuracy}


def _by_live_calibration(replay: Replay, scored: Scored, attempts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The error of the stretch that each calibration served, and the calibrated-on by tested-on matrix."""
    swaps = np.flatnonzero([outcome.swapped for outcome in replay.outcomes])
    live = _NONE
    if replay.camera is not None:
        arrival_s = replay.camera.arrival[scored.rows] / SECOND
        live = np.append(-1, swaps)[attempts["ended_s"].to_numpy()[swaps].searchsorted(arrival_s)]
    stretches = errors_by(live, scored.error_cm, len(attempts))
    stretches.columns = [f"stretch_{name}" for name in stretches.columns]
    tables = {"calibrations": attempts.hstack(stretches)}
    if (labels := replay.session.recording.labels) is not None and len(scored):
        names, size = labels.names, len(labels.names)
        collected_in = np.array([names.index(name) if name else -1 for name in attempts["activity"]] + [-1])[
            live
        ]
        cell = np.where(
            (collected_in >= 0) & (scored.activity >= 0), collected_in * size + scored.activity, -1
        )
        calibrated_on, tested_on = np.divmod(np.arange(size * size), size)
        matrix = pl.DataFrame(
            [named("calibrated_on", calibrated_on, names), named("tested_on", tested_on, names)]
        )
        matrix = matrix.hstack(errors_by(cell, scored.error_cm, size * size))
        tables["matrix"] = matrix.filter(matrix["frames"] > 0)
    return tables
