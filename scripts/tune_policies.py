"""Tune `adaptive` and its rivals with one budget: python scripts/tune_policies.py [POLICY...]

Each gets 20 trials with `bayes`, on the same 20 `eyemu` and 20 `dynamic` people, in the
benchmark's sessions.
"""

import sys
import tempfile
from pathlib import Path

from gazesim.study import open_scenario
from gazesim.study.tuning.search import tune

FIRST_PERSON, PEOPLE, TRIALS = 600_001, 20, 20
LENGTH = {"calibration.duration_s": [2, 8]}
MIXTURE = {"density_threshold": [1e-4, 5], "outlier_ratio": [0.5, 0.99]}
RANGES = {
    "periodic": {"interval_s": [45, 600]} | LENGTH,
    "mac-gaze": {"vote_window_s": [2, 8]} | MIXTURE | LENGTH,
    "novelty": MIXTURE | LENGTH,
    "head-pose": {"distance_deg": [12, 45], "window_s": [0.3, 4]} | LENGTH,
    "adaptive": {"present_s": [5, 40], "edge_weight": [5, 40]} | LENGTH,
}


def winner(name, folder):
    script = open_scenario("benchmark").plain["sessions"][0]["script"]
    # `tune` holds the last person out. The benchmark, not that person, scores the winners.
    sessions = [
        {
            "label": profile,
            "profile": profile,
            "script": script,
            "first_participant": first,
            "participants": count,
        }
        for profile, first, count in (
            ("eyemu", FIRST_PERSON, PEOPLE),
            ("dynamic", FIRST_PERSON + PEOPLE, PEOPLE + 1),
        )
    ]
    search = {"trials": TRIALS, "test_share": 0.01, "ranges": RANGES[name]}
    scenario = {"calibrator": "bayes", "sessions": sessions, "policies": [{"name": name}], "tune": search}
    return tune(open_scenario(scenario), folder / name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or RANGES:
            tuned = winner(name, Path(scratch))
            print(
                f"{name}: {tuned.trials[0].cost_cm:.4f} to {tuned.best.cost_cm:.4f} cm with {tuned.best.settings}",
                flush=True,
            )
