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
    assert errors["bayes"] <= 2.0
    assert max(errors["mlp"], errors["linear"]) <= 2.2


def test_five_seconds_do_not_harm_a_tracker_that_is_already_calibrated(replayed):
    policies = [{"name": "one-off", "label": name, "calibrator": name} for name in ("linear", "mlp", "bayes")]
    settings = {"latency": {"reaction_s": 0}, "scoring": {"from_s": 17}}
    assert (
        replayed("phone-drift", PHONE_GAZE[:2], *policies, **settings).summary["error_cm"].max()
        <= 0.762 + 0.03
    )


def test_adaptive_leaves_people_with_a_sound_tracker_alone_though_they_stare_at_its_edges(replayed):
    assert (
        replayed("phone-drift", PHONE_GAZE[:2], {"name": "adaptive"}).runs["triggers"].to_list() == [1] * 30
    )


def test_calibrating_across_head_poses(replayed):
    once, each = {"name": "one-off"}, {"name": "schedule", "at_s": [18, 38, 59, 80]}
    settings = {"latency": {"reaction_s": 0, "fit_s": 0}, "sweep": {"calibrator": ["bayes", "mlp"]}}
    runs = replayed("eyemu", [], once, each, **settings).runs
    layout = pl.col("session").str.extract("(laps|ahead)")
    errors = {
        row[:3]: row[3]
        for row in runs.group_by(layout, "policy", "calibrator").agg(pl.mean("error_cm")).rows()
    }
    assert errors["laps", "schedule", "bayes"] <= 1.6
    assert errors["laps", "schedule", "mlp"] <= 2.0
    assert errors["ahead", "schedule", "bayes"] <= 3.1
    assert max(errors["laps", "one-off", "bayes"], errors["laps", "one-off", "mlp"]) <= 3.2


def test_a_steady_walk_is_called_walking_and_hardly_prompts(replayed):
    results = replayed("handheld-walks", WALK, {"name": "mac-gaze"})
    assert len(results.runs) == 5
    assert results.runs.select((pl.col("calibrations") >= 1) & (pl.col("triggers") <= 4)).to_series().all()
    assert (results.timeline["predicted_activity"].drop_nulls() == "walking").mean() >= 0.95
