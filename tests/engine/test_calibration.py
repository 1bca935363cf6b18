"""A calibration's life, against times and errors worked out by hand."""

import pytest

from gazesim.metrics import measure
from gazesim.triggers import Never, OneOff, Periodic, Schedule, Trigger
from tests.sessions import frames, imu, labels, log, recording, row, simulate, times


def test_event_times_errors_and_interruption():
    session = recording(frames=frames(miss=lambda time: (3, 4) if time < 20 else (3, 2)))
    replayed = simulate(session, Periodic(30))
    # The last frame is captured at 5.9 s and is there by 5.95 s, so the fit starts with the collection's end.
    assert log(replayed) == [
        *[(0, "trigger"), (1, "collect_start"), (6, "collect_end"), (7, "swap")],
        *[(30, "trigger"), (31, "collect_start"), (36, "collect_end"), (37, "swap")],
    ]
    found = measure(replayed).row
    # 70 frames miss by 5 cm before the first swap, and 170 by 2 cm from 20 s to the second.
    assert found["frames_scored"] == 601
    assert found["error_cm"] == pytest.approx((70 * 5 + 170 * 2) / 601)
    assert (found["triggers"], found["calibrations"], found["interrupted_s"]) == (2, 2, 16)
    assert found["cost_cm"] == pytest.approx(690 / 601 + 2 * 16 / 60)


def test_the_swap_waits_for_the_last_frame_and_that_frame_is_scored_first():
    replayed = simulate(recording(frames=frames()), OneOff(), latency={"camera_s": 0.5, "fit_s": 0})
    assert times(replayed, "swap") == [6.4]
    assert measure(replayed).row["error_cm"] == pytest.approx(60 * 5 / 601)


def test_scoring_from_applies_to_error_interruption_and_duration():
    found = row(recording(frames=frames()), Periodic(30), scoring={"from_s": 5})
    assert (found["frames_scored"], found["duration_s"], found["interrupted_s"]) == (551, 55, 3 + 8)
    assert found["cost_cm"] == pytest.approx(20 * 5 / 551 + 2 * 11 / 55)


def test_nothing_scored_is_null():
    found = row(recording(frames=frames()), OneOff(), scoring={"from_s": 100})
    assert (found["frames_scored"], found["error_cm"], found["cost_cm"]) == (0, None, None)


def test_none_never_prompts():
    found = row(recording(frames=frames()), Never())
    assert (found["triggers"], found["interrupted_s"], found["error_cm"]) == (0, 0, 5)


def test_requests_while_busy_are_deferred_once_and_overlaps_charged_once():
    replayed = simulate(recording(frames=frames()), Schedule([3, 4]))
    assert log(replayed, "trigger", "deferred") == [(0, "trigger"), (3, "deferred"), (7, "trigger")]
    assert measure(replayed).row["interrupted_s"] == 15


def test_cooldown_defers():
    replayed = simulate(recording(frames=frames()), Schedule([10]), calibration={"cooldown_s": 20})
    assert log(replayed, "trigger", "deferred") == [(0, "trigger"), (10, "deferred"), (27, "trigger")]


def test_the_swap_comes_before_a_request_of_the_same_instant():
    assert log(simulate(recording(frames=frames()), Schedule([7])))[3:5] == [(7, "swap"), (7, "trigger")]


def test_the_end_of_the_session_cuts_a_calibration_off():
    replayed = simulate(recording(frames=frames()), Schedule([57]))
    assert log(replayed)[4:] == [(57, "trigger"), (58, "collect_start"), (60, "failed")]
    assert measure(replayed).row["interrupted_s"] == 8 + 3


@pytest.mark.parametrize("reaction_s", [0, 1])
def test_a_declined_first_calibration_is_retried_every_ten_seconds(reaction_s):
    settings = {"interruption": {"decline_probability": 1}, "latency": {"reaction_s": reaction_s}}
    replayed = simulate(recording(frames=frames()), OneOff(), **settings)
    assert times(replayed, "trigger") == [0, 10, 20, 30, 40, 50]
    assert measure(replayed).row["interrupted_s"] == 6 * reaction_s


def test_a_declined_request_is_not_pressed_again_for_ten_seconds():
    class Always(Trigger):
        calibrates_first = False

        def check(self, phone):
            return True

    settings = {"interruption": {"decline_probability": 1}, "latency": {"reaction_s": 0}}
    assert times(simulate(recording(frames=frames(35)), Always(), **settings), "trigger") == [0, 10, 20, 30]


@pytest.mark.parametrize(("duration_s", "kind"), [(0.9, "failed"), (1.0, "swap")])
def test_ten_frames_are_needed(duration_s, kind):
    replayed = simulate(recording(frames=frames()), OneOff(), calibration={"duration_s": duration_s})
    assert replayed.events[3].kind == kind


def test_a_prompt_is_put_off_until_labelled_frames_come():
    replayed = simulate(recording(frames=frames(labelled=lambda time: time >= 20)), OneOff())
    assert log(replayed)[:3] == [(0, "postponed"), (19, "trigger"), (20, "collect_start")]
    found = measure(replayed).row
    assert (found["waits"], found["wait_s"], found["interrupted_s"]) == (1, 19, 8)


def test_waiting_too_long_fails_uncharged():
    session = recording(frames=frames(labelled=lambda time: time < 10))
    replayed = simulate(session, Schedule([20]), calibration={"max_wait_s": 15})
    assert log(replayed)[4:] == [(20, "postponed"), (35, "failed")]
    found = measure(replayed).row
    assert (found["triggers"], found["interrupted_s"]) == (1, 8)


def test_phases_give_whole_blocks_and_only_test_frames_are_scored():
    session = recording(frames=frames(calibration=lambda time: time % 20 < 4))
    replayed = simulate(session, Schedule([21]))
    assert log(replayed, "trigger", "collect_end") == [
        *[(0, "trigger"), (4.9, "collect_end"), (39, "trigger"), (43.9, "collect_end")]
    ]
    assert [outcome.frames for outcome in replayed.outcomes] == [40, 40]
    # The swap at 5.9 s comes after the arrival of the 19 test frames from 4.0 to 5.8 s.
    assert measure(replayed).row["error_cm"] == pytest.approx(19 * 5 / 480)


def test_without_gaze_a_calibration_keeps_its_times_and_there_is_no_error():
    replayed = simulate(recording(imu=imu()), Periodic(30))
    assert times(replayed, "swap") == [7, 37]
    found = measure(replayed).row
    assert (found["error_cm"], found["cost_cm"], found["interrupted_s"]) == (None, None, 16)


def test_a_trigger_can_end_a_collection_early():
    class Brief(OneOff):
        def enough(self, phone, frames, targets):
            return len(frames) >= 20

    replayed = simulate(recording(frames=frames()), Brief())
    assert log(replayed)[2:] == [(3, "collect_end"), (4, "swap")]
    assert replayed.outcomes[0].frames == 20


def test_a_calibration_is_stale_when_the_activity_changed_before_its_swap():
    session = recording(frames=frames(), labels=labels((0, 10, "sitting"), (10, 60, "walking")))
    assert [row(session, OneOff(), latency={"fit_s": fit_s})["stale"] for fit_s in (3, 5)] == [0, 1]


def test_a_block_survives_a_blank_phase_and_ends_at_a_pause():
    made = frames(calibration=lambda time: time < 5 or 50 <= time < 55)
    made.calibration[5] = False
    paused = made[(made.time < 5) | (made.time >= 50)]
    replayed = simulate(recording(frames=paused), Schedule([45]))
    assert log(replayed, "collect_end") == [(5.9, "collect_end"), (54.9, "collect_end")]


def test_test_frames_are_never_calibrated_on():
    assert row(recording(frames=frames(calibration=lambda time: False)), OneOff())["calibrations"] == 0


def test_memory_on_a_plug_ins_class_does_not_reach_the_next_run():
    class Once(Trigger):
        done = []  # noqa: RUF012

        def check(self, phone):
            return phone.time_s >= 20 and len(self.done) < 2

        def calibration_ended(self, phone, outcome):
            self.done.append(outcome)

    assert [row(recording(frames=frames()), Once())["triggers"] for _ in range(2)] == [2, 2]


def test_a_postponed_request_that_has_passed_is_withdrawn_and_holds_no_later_one_back():
    class Twice(Trigger):
        wakes_on = "second"

        def check(self, phone):
            return 15 <= phone.time_s < 17 or phone.time_s == 23

    session = recording(frames=frames(40, labelled=lambda time: time < 10 or time >= 22))
    found = log(simulate(session, Twice(), calibration={"duration_s": 2}))
    assert found[4:7] == [(15, "postponed"), (21, "withdrawn"), (23, "trigger")]
