"""Real recordings, from import to results."""

import polars as pl
import pytest

import gazesim

PHONE_GAZE = [
    *("--screen-cm", "7.4x15.343", "--screen-px", "1080x2249", "--time-unit", "ns"),
    *("--column=target_x=gtX", "--column=target_y=gtY", "--column=gaze_x=rawX", "--column=gaze_y=rawY"),
]
WALK = ["--column=time=1", "--column=accel_x=3", "--column=accel_y=4", "--column=accel_z=5"]


@pytest.fixture
def replayed(cli, real_data, tmp_path):
    def replay(source, options, *policies, **settings):
        assert cli("import", real_data / source, "--out", tmp_path / "in", *options).returncode == 0
        return gazesim.run(
            {"sessions": [{"recording": str(tmp_path / "in/*")}], "policies": policies, **settings}
        )

    return replay


def test_none_gives_the_trackers_own_errors(replayed):
    errors = replayed("phone-gaze", PHONE_GAZE, {"name": "none"}).runs["error_cm"]
    assert [*errors[:3], errors.mean()] == pytest.approx([3.8102, 3.2817, 2.6844, 3.0843], abs=1e-4)


def test_five_seconds_of_calibration_help_real_people(replayed):
    policies = [{"name": "one-off", "label": name, "calibrator": name} for name in ("linear", "mlp", "bayes")]
    settings = {"latency": {"reaction_s": 0}, "scoring": {"from_s": 30}}
    summary = replayed("phone-gaze", PHONE_GAZE, {"name": "none"}, *policies, **settings).summary
    errors = dict(summary["policy", "error_cm"].rows())
    assert errors["none"] == pytest.approx(3.03, abs=0.005)
    assert errors["bayes"] < errors["linear"] <= 2.15
    assert errors["mlp"] <= 2.3


def test_a_steady_walk_is_called_walking_and_hardly_prompts(replayed):
    results = replayed("handheld-walks", WALK, {"name": "mac-gaze"})
    assert len(results.runs) == 5
    assert results.runs.select((pl.col("calibrations") >= 1) & (pl.col("triggers") <= 4)).to_series().all()
    assert (results.timeline["predicted_activity"].drop_nulls() == "walking").mean() >= 0.95
