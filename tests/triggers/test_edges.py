"""`adaptive`'s sign of a miss, on a screen of 8 × 16 cm whose lower edge begins at y = 12.8."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazesim.calibrators import Gain
from gazesim.metrics import measure
from gazesim.recording import Frames, Recording
from gazesim.triggers import Adaptive, Trigger
from gazesim.triggers.edges import EdgeWatch
from tests.sessions import INFO, Offset, recording, simulate, times, with_head


class Doubtful(Offset):
    """Always expects 0.09 cm, so `adaptive` values a calibration at 1.8 + 90 × crowding, for a price of 11."""

    def expected_gain(self, here, elsewhere, seconds):
        return Gain(np.full(len(seconds), 0.09), np.zeros(len(seconds)))


class Watching(Trigger):
    wakes_on, calibrates_first = "second", False

    def __init__(self, head_pose=None):
        self.watch, self.head_pose = EdgeWatch(), head_pose

    def check(self, phone):
        self.score = self.watch.crowding(phone, self.head_pose)


def looking(y, miss=lambda time: 0, x=lambda time: 4, duration_s=200):
    time = np.arange(duration_s * 10 + 1) / 10
    target = np.array([(x(at), y(at)) for at in time], float)
    return Frames(time, target, target - [(0, miss(at)) for at in time])


def prompts(frames, **own):
    return times(simulate(recording(frames=frames), Adaptive(**own), Doubtful()), "trigger")


def crowding(frames, at_s, head_pose=None):
    return dict(simulate(recording(frames=frames), Watching(head_pose)).scores)[at_s]


@pytest.mark.parametrize(("y", "excursion"), [(8, 0), (12.8, 0), (14.4, 0.2), (1.6, 0.2), (60, 0.35)])
def test_crowding_is_the_distance_into_an_edge_less_a_share_for_short_evidence(y, excursion):
    # Five seconds, fading over 25, count as 25 (1 - exp(-0.2)) = 4.53, beside the prior's 2.
    assert crowding(looking(lambda time: y), 5) == pytest.approx(excursion * 4.53 / 6.53, rel=0.01)


def test_looks_at_both_edges_cancel():
    assert crowding(looking(lambda time: 15 if time % 3 < 1.5 else 1), 30) < 0.02


def test_frames_from_another_pose_do_not_count():
    frames = with_head(
        looking(lambda time: 15 if time < 20 else 8), lambda time: (30 * (time < 20), 0, 0, 35)
    )
    assert crowding(frames, 22, np.array([0.0, 0, 0, 35])) < 0.001
    assert crowding(frames, 22, np.array([30.0, 0, 0, 35])) > 0.2


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(-20, 30), st.floats(-20, 30))
def test_no_edge_is_special(x, y):
    here, mirrored = (
        crowding(looking(lambda time, b=b: b, x=lambda time, a=a: a, duration_s=10), 9)
        for a, b in ((x, y), (8 - x, 16 - y))
    )
    assert here == pytest.approx(mirrored, abs=1e-6) and 0 <= here < 0.35 * 2**0.5


def test_a_shift_that_no_pose_explains_is_noticed_and_a_second_one_too():
    shifting = looking(lambda time: 8, miss=lambda time: -8 * (time > 40) - 8 * (time > 120))
    _, first_s, second_s = prompts(shifting)
    assert 42 < first_s < 52 and 122 < second_s < 132
    assert prompts(shifting, edge_weight=0) == [0]


@pytest.mark.parametrize("y", [15.5, 60])
def test_reading_at_an_edge_or_looking_away_costs_two_prompts_at_most(y):
    # The frames before the first prompt still include the middle, so they show only part of the habit.
    _, *needless = prompts(looking(lambda time: y if time > 20 else 8, duration_s=600))
    assert len(needless) <= 2 and max(needless) < 100


def test_a_habit_is_forgotten_once_the_person_looks_elsewhere():
    frames = looking(
        lambda time: 15.5 if 20 < time < 60 else 8, lambda time: -8 * (time > 250), duration_s=300
    )
    *_, habit_s, shift_s = prompts(frames)
    assert habit_s < 40 and 250 < shift_s < 275


def test_a_sound_tracker_soon_loses_the_sign_its_trust():
    # Each move to the other edge looks like a new shift, and there are 14 of them.
    found = prompts(looking(lambda time: 15.5 if time % 80 < 40 else 0.5, duration_s=600))
    assert len(found) <= 7 and np.diff(found)[-1] > 70


def test_the_dot_of_a_calibration_is_no_sign_when_the_face_is_lost_after_it():
    class Calibrating(Watching):
        calibrates_first = True

        def calibration_ended(self, phone, outcome):
            self.watch.calibration_ended(phone, outcome)

    frames = looking(lambda time: 16, duration_s=20)
    frames.gaze[frames.time > 6] = np.nan
    scores = dict(simulate(recording(frames=frames), Calibrating()).scores)
    assert scores[6] > 0.2 and scores[12] == 0


def test_without_a_screen_size_the_pose_alone_decides():
    session = Recording("small", INFO.model_copy(update={"screen_cm": None}), frames=looking(lambda time: 30))
    assert times(simulate(session, Adaptive(), Doubtful()), "trigger") == [0]


def test_a_postponed_prompt_is_withdrawn_if_its_reason_has_passed():
    def replayed(until_s):
        frames = looking(lambda time: 8, miss=lambda time: -8 * (20 < time < until_s), duration_s=100)
        marked = (frames.time < 5) | ((frames.time >= 70) & (frames.time < 75))
        session = recording(frames=replace(frames, calibration=marked, test=~marked))
        return simulate(session, Adaptive(), Doubtful())

    passed, lasting = replayed(35), replayed(100)
    assert [outcome.status for outcome in passed.outcomes] == ["swap", "withdrawn"]
    assert times(passed, "withdrawn") == [69] and times(lasting, "trigger") == [0, 69]
    assert measure(passed).row["interrupted_s"] == pytest.approx(7.9)


def test_a_postponed_prompt_stands_while_the_head_moves():
    frames = looking(lambda time: 8, miss=lambda time: -8 * (20 < time < 35), duration_s=100)
    marked = (frames.time < 5) | ((frames.time >= 70) & (frames.time < 75))
    frames = with_head(frames, lambda time: (40 * np.clip(time - 67, 0, 3), 0, 0, 35))
    assert prompts(replace(frames, calibration=marked, test=~marked)) == [0, 69]
