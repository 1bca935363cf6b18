"""The model against physics and against the values that its parameters promise."""

from dataclasses import replace

import numpy as np
import pytest

from gazesim.modelled import Step, User, behind_imu, generate
from gazesim.modelled.signals import smooth
from gazesim.recording import GRAVITY, camera_lag

IDEAL = dict.fromkeys(
    ["eye_offset_deg", "eye_gain", "face_size", "head_bias_deg", "head_gain", "appearance_deg", "noise"], 0
)
STILL = dict.fromkeys(["posture_deg", "grip_deg", "drift_deg", "sway_deg"], 0)


def session(participant=1, seed=0, *, script, **parameters):
    steps = [Step(activity=activity, duration_s=duration_s) for activity, duration_s in script.items()]
    return generate("day", participant, User(**parameters), steps, seed)


def offset(frames):
    return np.nanmean(frames.gaze - frames.target, axis=0)


def elevation_deg(pose):
    """How far the eyes are above the normal through the screen's centre."""
    return np.degrees(np.arctan2(7.7 - pose[:, 1], np.hypot(pose[:, 0] - 3.55, pose[:, 2])))


def test_smooth_noise_has_unit_variance():
    assert smooth(np.random.default_rng(0), np.arange(0, 9000, 0.13), 0.5, 3).std() == pytest.approx(
        1, abs=0.02
    )


def test_a_still_phone_reads_gravity_on_androids_axes():
    accel = session(script={"sitting": 30}, **STILL).imu.accel.mean(axis=0)
    np.testing.assert_allclose(accel, [0, GRAVITY * 0.5**0.5, GRAVITY * 0.5**0.5], atol=0.2)


def test_the_gyroscope_explains_the_turning_of_gravity():
    imu = session(script={"lying": 200}, sway_deg=5).imu
    spans = imu.accel[:10_000].reshape(-1, 25, 3).mean(axis=1)
    expected = np.cumsum(np.cross(imu.accel, imu.gyro), axis=0)[:10_000].reshape(-1, 25, 3).mean(axis=1) / 50
    seen, expected = np.diff(spans, axis=0).ravel(), np.diff(expected, axis=0).ravel()
    assert np.corrcoef(seen, expected)[0, 1] > 0.85
    assert np.polyfit(expected, seen, 1)[0] == pytest.approx(1, abs=0.05)


def test_an_average_face_without_noise_is_tracked_well_in_every_posture():
    """What is left is mostly the pull toward the centre that a network learns from noisy people."""
    recording = session(script=dict.fromkeys(["lying", "sitting", "walking"], 40), pursuit_lag_s=0, **IDEAL)
    error = np.linalg.norm(recording.frames.gaze - recording.frames.target, axis=1)
    assert np.nanmean(error.reshape(3, -1), axis=1).max() < 0.9


def test_a_seed_redraws_the_day_and_not_the_person():
    offsets = np.array(
        [
            [
                offset(session(p, seed, script={"sitting": 60}, frame_hz=5, eye_offset_deg=3).frames)
                for seed in (0, 1)
            ]
            for p in range(20)
        ]
    )
    assert 0.85 < np.corrcoef(offsets[:, 0].ravel(), offsets[:, 1].ravel())[0, 1] < 1


def test_without_coupling_the_geometry_owes_nothing_to_the_imu_or_the_script():
    one = session(script={"sitting": 30, "walking": 60}, coupling=0)
    other = session(script={"cycling": 50, "lying": 40}, coupling=0)
    np.testing.assert_array_equal(one.frames.pose, other.frames.pose)
    assert one.frames.pose[:, :6].std(axis=0).min() > 0.1
    seen = one.frames.has_gaze & other.frames.has_gaze
    np.testing.assert_allclose(one.frames.gaze[seen], other.frames.gaze[seen], atol=1e-4)
    behind = [behind_imu(replace(one, imu=imu), User(coupling=0), 0) for imu in (one.imu, other.imu)]
    np.testing.assert_array_equal(behind[0].frames.pose, behind[1].frames.pose)


@pytest.mark.parametrize(("coupling", "expected"), [(0, 0), (0.5, 0.5), (1, 0.5**0.5)])
def test_coupling_sets_how_well_the_tilt_tells_where_the_eyes_are(coupling, expected):
    """Half of the tilt's variance is the wrist's, so the correlation is the root of half the coupling."""
    recording = session(
        script={"sitting": 3000}, imu_hz=5, frame_hz=1, posture_deg=0, grip_change_rate=20, coupling=coupling
    )
    accel = recording.imu.accel[:-1:5]
    tilt = np.arctan2(accel[:, 1], accel[:, 2])
    assert np.corrcoef(tilt, elevation_deg(recording.frames.pose))[0, 1] == pytest.approx(expected, abs=0.1)


def test_behind_a_real_stream_the_eyes_follow_a_tilt_of_the_phone():
    recording = session(script={"sitting": 20})
    tilt = np.radians(np.where(recording.imu.time < 10, 40, 46))
    accel = GRAVITY * np.column_stack([0 * tilt, np.sin(tilt), np.cos(tilt)])
    pose = behind_imu(
        replace(recording, imu=replace(recording.imu, accel=accel)), User(coupling=1), 0
    ).frames.pose
    assert np.diff(elevation_deg(pose[[100, 500]]))[0] == pytest.approx(6, abs=0.15)


def test_viewing_distances_are_the_published_ones():
    distance = []
    for participant in range(150):
        pose = session(participant, script={"sitting": 20, "lying": 8}, imu_hz=5, frame_hz=1).frames.pose
        distance.append(np.linalg.norm(pose[[19, 24], :3] - [3.55, 7.7, 0], axis=1))
    sitting, lying = np.transpose(distance)
    assert sitting.mean() == pytest.approx(36.1, abs=1.5)
    assert sitting.std() == pytest.approx(7.2, abs=1.2)
    assert np.median(lying / sitting) == pytest.approx(0.81, abs=0.03)


@pytest.mark.parametrize(("activity", "per_minute"), [("sitting", 10.7), ("walking", 31.3)])
def test_blinks_come_at_the_published_rates(activity, per_minute):
    seen = session(script={activity: 1800}, frame_hz=10).frames.has_gaze
    assert np.sum(seen[:-1] & ~seen[1:]) / 30 == pytest.approx(per_minute, rel=0.15)


@pytest.mark.parametrize(("offset_cm", "blind", "near"), [(0, 0, 1), (0, 0.3, 0.7), (0.1, 0, 0.39)])
def test_touches_land_where_the_eyes_just_were(offset_cm, blind, near):
    """A round Gaussian has 39% of its mass within one SD."""
    recording = session(
        script={"sitting": 1200},
        frame_hz=8,
        touch_rate=20,
        touch_offset_cm=offset_cm,
        blind_touch_share=blind,
    )
    frames, touches = recording.frames, recording.touches
    looked_at = frames.target[np.searchsorted(frames.time, touches.time - 0.337)]
    assert len(touches.time) == pytest.approx(400, rel=0.12)
    assert np.mean(np.linalg.norm(touches.position - looked_at, axis=1) < 0.1) == pytest.approx(
        near, abs=0.07
    )


def test_the_head_pose_is_the_true_one_as_this_tracker_measures_it():
    """A camera that faces the person sees each turn mirrored. It lies 8 cm above the screen's centre."""
    script = {"sitting": 30, "lying": 30}
    ideal, real = session(script=script, **IDEAL).frames, session(script=script, head_bias_deg=3).frames
    seen = ideal[ideal.has_gaze]
    np.testing.assert_allclose(seen.head_pose[:, :3], -seen.pose[:, 3:6], atol=1e-4)
    distance = np.linalg.norm(seen.pose[:, :3] - [3.55, -0.3, 0], axis=1)
    np.testing.assert_allclose(seen.head_pose[:, 3], distance, rtol=1e-4)
    assert np.isnan(ideal.head_pose[~ideal.has_gaze]).all()
    assert 1 < np.nanmean(np.abs(real.head_pose - ideal.head_pose)[:, :3]) < 6


@pytest.mark.parametrize("coupling", [0, 1])
def test_the_head_pose_turns_when_the_gyroscope_does_as_far_as_they_are_coupled(coupling):
    recording = session(script={"sitting": 120}, grip_change_rate=6, coupling=coupling, noise=0.3)
    frames, imu = recording.frames, recording.imu
    lag = camera_lag(frames.time + 0.1, frames.head_pose, imu.time, imu.gyro)
    assert (lag.reliable and abs(lag.seconds - 0.1) < 0.04) == bool(coupling)


def test_a_person_can_keep_to_regions_of_the_screen_and_look_away():
    def targets(**viewing):
        return session(script={"sitting": 3600}, frame_hz=2, features="none", **viewing).frames.target

    def spread_of_minutes_cm(target):
        return target[: 60 * 120, 1].reshape(60, 120).mean(axis=1).std()

    # A minute holds about 40 places, each uniform over 14.4 cm: 4.16 / √40 = 0.66 cm.
    assert spread_of_minutes_cm(targets()) == pytest.approx(0.66, rel=0.25)
    in_regions = targets(region_s=60)
    assert spread_of_minutes_cm(in_regions) > 1.4
    assert (in_regions > 0).all() and (in_regions < (7.1, 15.4)).all()
    assert 0.08 < np.isnan(targets(look_away_share=0.1)).mean() < 0.15
