import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gazesim
from gazesim.calibrators import Bayes, Gain
from gazesim.engine import Session, Settings, replay
from gazesim.errors import InputError
from gazesim.importers import read_source
from gazesim.metrics import measure
from gazesim.modelled import PROFILES, Step, generate
from gazesim.recording import Frames
from gazesim.triggers import Adaptive
from tests.sessions import Offset, frames, imu, recording, simulate, times, with_head

PLAIN = {"present_s": 10, "future_s": 90, "shortest_s": 1}


class KnowsItsYaws(Offset):
    """Expects t / (t + 1) cm from t seconds at a yaw that is over 20° from those calibrated, and else nothing."""

    yaws = ()

    def fit(self, frames, targets):
        super().fit(frames, targets)
        self.yaws = (*self.yaws, frames.head_pose[:, 0].mean())

    def expected_gain(self, here, elsewhere, seconds):
        new = min(abs(here.head_pose[:, 0].mean() - yaw) for yaw in self.yaws) > 20
        return Gain(*[new * seconds / (seconds + 1)] * 2)


def run(yaw, motion=None, weight_cm=2, **settings):
    session = recording(frames=with_head(frames(), lambda time: (yaw(time), 0, 0, 35)), imu=motion)
    return simulate(
        session, Adaptive(**PLAIN), KnowsItsYaws(), interruption={"weight_cm": weight_cm}, **settings
    )


@pytest.mark.parametrize(("weight_cm", "prompts"), [(0, [0, 31]), (13, [0, 31]), (14, [0])])
def test_it_prompts_when_the_gain_outweighs_the_interruption(weight_cm, prompts):
    # At best, 100 t / (t + 1) cm·s for 3 + t seconds is 13.3 cm, at t = 1.5 or 2.
    assert times(run(lambda time: 30 * (time > 30), weight_cm=weight_cm), "trigger") == prompts


def test_it_collects_until_a_second_more_no_longer_pays():
    # The slope of 100 t / (t + 1) falls to 4 cm at t = 4.
    assert times(run(lambda time: 30 * (time > 30), weight_cm=4), "collect_end") == [6, 36]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(10, 45))
def test_a_new_pose_is_noticed_within_about_a_second(turn_s):
    _, prompt_s = times(run(lambda time: 40 * (time > turn_s)), "trigger")
    assert 0.4 < prompt_s - turn_s < 1.2


def test_a_glance_aside_and_a_pose_that_it_has_seen_raise_no_prompt():
    assert times(run(lambda time: 40 * (20 < time < 20.4)), "trigger") == [0]
    assert times(run(lambda time: 40 * (time % 30 > 15)), "trigger") == [0, 16]


def test_it_waits_for_the_head_to_come_to_rest():
    _, prompt_s = times(run(lambda time: 25 * np.clip(time - 30, 0, 4)), "trigger")
    assert 34 <= prompt_s <= 35


def test_it_waits_while_the_imu_shows_that_the_phone_still_turns():
    def gravity(time):
        angle = np.radians(15 * np.clip(time - 28, 0, 8))
        return 0, 9.81 * np.sin(angle), 9.81 * np.cos(angle)

    _, prompt_s = times(run(lambda time: 30 * (time > 30), imu(60, gravity)), "trigger")
    assert 36.5 <= prompt_s <= 38


def test_it_works_at_one_frame_a_second():
    time = np.arange(91.0)
    slow = with_head(Frames(time, np.ones((91, 2)), np.zeros((91, 2))), lambda at: (40 * (at > 40), 0, 0, 35))
    replayed = simulate(
        recording(frames=slow), Adaptive(**PLAIN), KnowsItsYaws(), calibration={"duration_s": 15}
    )
    assert times(replayed, "trigger")[:2] == [0, 42.5]


def turning_at_40_s(frame_hz):
    time = np.arange(int(90 * frame_hz)) / frame_hz
    still = Frames(time, np.ones((len(time), 2)), np.zeros((len(time), 2)))
    return recording(frames=with_head(still, lambda at: (40 * (at > 40), 0, 0, 35)))


@pytest.mark.parametrize("frame_hz", [2.1, 2.3, 2.5, 3, 3.7, 5])
def test_a_slow_camera_gets_a_lap_with_enough_frames(frame_hz):
    # At this weight, the lap that pays best is the shortest.
    replayed = simulate(turning_at_40_s(frame_hz), Adaptive(), KnowsItsYaws(), interruption={"weight_cm": 4})
    assert [outcome.status for outcome in replayed.outcomes] == ["swap", "swap"]


def test_a_collection_may_be_set_shorter_than_any_quick_lap():
    replayed = simulate(
        turning_at_40_s(60), Adaptive(**PLAIN), KnowsItsYaws(), calibration={"duration_s": 0.4}
    )
    assert times(replayed, "collect_end") == [1.4, 42.4]


def test_a_late_camera_only_delays_the_prompt():
    assert times(run(lambda time: 30 * (time > 30), latency={"camera_s": 5.05}), "trigger") == [0, 36]


@pytest.mark.parametrize(("weight_cm", "prompts"), [(4, [0, 31]), (4.2, [0])])
def test_a_task_that_cannot_be_shortened_is_priced_whole(weight_cm, prompts):
    # 100 × 20 / 21 cm·s for 3 + 20 seconds is 4.14 cm.
    nine_dots = {"task": "nine-point", "duration_s": 20}
    replayed = run(lambda time: 30 * (time > 30), weight_cm=weight_cm, calibration=nine_dots)
    assert times(replayed, "trigger") == prompts


def test_it_needs_gaze_and_a_calibrator_that_knows_its_doubt():
    with pytest.raises(InputError, match="needs gaze"):
        simulate(recording(imu=imu()), Adaptive())
    with pytest.raises(InputError, match="expects to gain"):
        simulate(recording(frames=frames()), Adaptive(), Offset())


def test_its_matched_timer_collects_for_as_long():
    script = [{"activity": name, "duration_s": 45} for name in ("sitting", "lying", "walking", "standing")]
    scenario = {
        "sessions": [{"profile": "eyemu", "participants": 2, "script": script}],
        "policies": [{"name": "adaptive"}, {"name": "matched-timer", "match": "adaptive"}],
        "interruption": {"weight_cm": 1},
    }
    events = gazesim.run(scenario, jobs=1).events.sort("run", "time_s")
    started_s = pl.when(kind="collect_start").then("time_s").forward_fill()
    ended = events.with_columns(length_s=pl.col("time_s") - started_s).filter(kind="collect_end")
    lengths = ended.group_by("run", maintain_order=True).agg(pl.mean("length_s"))["length_s"].to_list()
    own, timer = lengths[::2], lengths[1::2]
    assert max(own) < 4.5 and timer == pytest.approx(own, abs=0.01)


def test_it_beats_its_matched_timer_on_modelled_people():
    # With steps of one length, an evenly spaced timer would often meet the changes by luck.
    steps = {"sitting": 187, "lying": 71, "walking": 183, "standing": 119}
    script = [{"activity": name, "duration_s": duration_s} for name, duration_s in steps.items()]
    scenario = {
        "sessions": [{"profile": "eyemu", "participants": 24, "script": script}],
        "policies": [{"name": "adaptive"}, {"name": "matched-timer", "match": "adaptive"}],
    }
    errors = dict(gazesim.run(scenario, jobs=1).summary["policy", "error_cm"].rows())
    assert errors["adaptive"] < errors["matched-timer"] - 0.03


def test_a_dearer_interruption_gives_fewer_prompts():
    script = [Step(activity=name, duration_s=60) for name in ("sitting", "lying", "walking", "standing")]
    session = Session(generate("knob", 1, PROFILES["eyemu"], script, 0))
    prompts = [
        len(replay(session, Adaptive(), Bayes(), Settings(interruption={"weight_cm": weight_cm})).outcomes)
        for weight_cm in (0.2, 1, 20)
    ]
    assert prompts[0] > prompts[1] > prompts[2] == 1


def test_three_prompts_do_for_five_real_poses(real_data):
    chosen = Settings(latency={"reaction_s": 0, "fit_s": 0}, interruption={"weight_cm": 1.05})
    laps = [each for each in read_source(real_data / "eyemu") if each.name.startswith("laps")]
    rows = [measure(replay(Session(each), Adaptive(), Bayes(), chosen)).row for each in laps]
    assert len(rows) == 10
    assert np.mean([row["error_cm"] for row in rows]) <= 2.2
    assert np.mean([row["triggers"] for row in rows]) <= 3
