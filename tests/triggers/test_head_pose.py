import numpy as np
import pytest

import gazesim
from gazesim.errors import InputError
from gazesim.triggers import HeadPose
from tests.sessions import frames, recording, simulate, times, with_head


def prompts(pose):
    return times(simulate(recording(frames=with_head(frames(), pose)), HeadPose()), "trigger")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((0, 0, 0, 35), (15, 18, 0, 35), [0]),  # 23.4°
        ((0, 0, 0, 35), (15, 20, 0, 35), [0, 30.5]),  # 25°
        ((0, 0, 0, 35), (0, 0, 0, 44), [0, 30.5]),  # 9 cm, which count as 27°
        ((175, 0, 0, 35), (-175, 0, 0, 35), [0]),  # 10°, across the wrap
        ((0, np.nan, np.nan, np.nan), (30, np.nan, np.nan, np.nan), [0, 30.5]),
        ((0, 0, 0, 35), (np.nan,) * 4, [0]),
    ],
)
def test_it_prompts_beyond_24_degrees(before, after, expected):
    assert prompts(lambda time: after if time > 30 else before) == expected


@pytest.mark.parametrize(("until_s", "expected"), [(30, [0]), (60, [0, 39])])
def test_a_postponed_prompt_is_shown_only_if_the_head_is_still_away(until_s, expected):
    marked = frames(calibration=lambda time: time % 40 < 5)
    session = recording(frames=with_head(marked, lambda time: (40 * (20 < time < until_s), 0, 0, 35)))
    assert times(simulate(session, HeadPose()), "trigger") == expected


def test_every_calibrated_pose_counts():
    assert prompts(lambda time: (40 * (time % 30 > 15), 0, 0, 35)) == [0, 15.5]


def test_a_face_that_turns_out_of_view_is_asked_only_once():
    turning = with_head(frames(), lambda time: (40 * (time > 20), 0, 0, 35))
    turning.gaze[turning.time > 21] = np.nan
    assert times(simulate(recording(frames=turning), HeadPose()), "trigger") == [0, 20.5]


def test_it_needs_a_head_pose():
    with pytest.raises(InputError, match="needs the head's pose"):
        simulate(recording(frames=frames()), HeadPose())


def test_a_restored_person_keeps_their_poses(tmp_path):
    def feed(live, yaw):
        for time in np.arange(120) / 10:
            live.add_frame(
                time, (1, 2), head_pose=(yaw, 0, 0, 35), target=(3, 4) if live.collecting else None
            )
        return live.events["kind"].to_list().count("trigger")

    scenario = {"policies": [{"name": "head-pose"}]}
    first = gazesim.Live(scenario, screen_cm=(7, 15))
    assert feed(first, 0) == 1
    first.save(tmp_path / "person")
    restored = [gazesim.Live(scenario, screen_cm=(7, 15), restore=tmp_path / "person") for _ in range(2)]
    assert [feed(restored[0], 5), feed(restored[1], 40)] == [0, 1]
