import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazesim.calibrators import Calibrator
from gazesim.engine import Session, Settings
from gazesim.engine.delivery import deliver
from gazesim.engine.settings import LogNormal, Trace, draw
from gazesim.engine.voting import serve
from gazesim.errors import InputError
from gazesim.recording import Frames, Head, Touches
from gazesim.triggers import Never, OneOff, Trigger
from tests.sessions import Offset, frames, imu, labels, posture, recording, row, simulate

JITTER = LogNormal(median=0.05, p95=0.4)


@given(st.integers(0, 1000), st.floats(0, 0.9))
def test_streams_stay_in_order_and_nothing_arrives_early(seed, loss):
    delivery = deliver(np.arange(300) / 50, JITTER, loss, (seed,))
    assert np.all(np.diff(delivery.arrival) >= 0)
    assert np.all(delivery.arrival > delivery.capture)


def test_a_draw_goes_by_the_sample_and_not_by_the_length_of_the_stream():
    short, long = (deliver(np.arange(count) / 50, JITTER, 0.2, (0,)) for count in (100, 1000))
    assert np.array_equal(short.arrival, long.arrival[: len(short.arrival)])


def test_latencies_have_their_stated_distribution():
    rng = np.random.default_rng(0)
    assert np.quantile(draw(JITTER, rng, 200_000), [0.5, 0.95]) / 1e9 == pytest.approx([0.05, 0.4], rel=0.02)
    assert set(draw(Trace(trace="t.csv", seconds=(0.1, 0.3)), rng, 100)) == {100_000_000, 300_000_000}


def test_a_slow_motion_model_takes_the_newest_window():
    served, done = serve(np.arange(10) * 10, np.full(10, 25))
    assert served.tolist() == [0, 2, 5, 7, 9]
    assert done.tolist() == [25, 50, 75, 100, 125]


class Spy(Trigger):
    def __init__(self, look):
        self.look, self.saw = look, {}

    def check(self, phone):
        self.saw[round(phone.time_s, 6)] = self.look(phone)


@pytest.mark.usefixtures("tilt_model")
def test_a_vote_comes_after_its_last_sample_and_both_latencies():
    spy = Spy(lambda phone: len(phone.votes()))
    simulate(recording(imu=imu(9)), spy, latency={"imu_s": 0.1, "motion_model_s": 0.3})
    assert spy.saw == {0: 0, 4.38: 1, 5.38: 2, 6.38: 3, 7: 3, 7.38: 4, 8.38: 4}


@pytest.mark.usefixtures("tilt_model")
@pytest.mark.parametrize(("gap_s", "cleared"), [(0.24, False), (0.26, True)])
def test_a_long_gap_ends_the_window_and_clears_the_votes(gap_s, cleared):
    spy = Spy(lambda phone: phone.stable_activity())
    simulate(recording(imu=imu(30, without=(10, 10 + gap_s - 1e-6))), spy)
    later = {time: label for time, label in spy.saw.items() if time > 10.3}
    assert (min(later) > 14) == cleared
    assert list(later.values())[:4] == [None if cleared else "sitting"] * 3 + ["sitting"]


def test_the_imu_is_empty_during_a_long_gap():
    class EachSecond(Spy):
        wakes_on = "second"

    spy = EachSecond(lambda phone: len(phone.imu(4).time))
    simulate(recording(imu=imu(30, without=(10, 20))), spy)
    assert [spy.saw[second] for second in (10, 11, 20, 21, 25)] == [200, 0, 0, 50, 200]


def test_attitude_is_gravity_of_the_half_second_before():
    session = Session(recording(imu=imu(20, posture(sitting=0, lying=10)), frames=frames(20)))
    attitude = session.camera(Settings()).frames.attitude
    assert attitude[[99, 105]] == pytest.approx(np.array([[0, 0, 1], [1, 0, 0]]), abs=0.01)


def test_display_error_is_speed_times_latency():
    time = np.arange(3001) / 30
    target = np.column_stack([2 * time, np.zeros_like(time)])
    found = row(recording(frames=Frames(time, target, target)), Never(), latency={"camera_s": 0.08})
    assert (found["error_cm"], found["display_error_cm"]) == (0, pytest.approx(0.16, rel=0.001))


def test_every_policy_meets_the_same_lost_frames():
    session, faults = recording(frames=frames()), {"frame_loss": 0.3}
    counts = {row(session, trigger, faults=faults)["frames_scored"] for trigger in (Never(), OneOff())}
    assert len(counts) == 1
    assert counts.pop() == pytest.approx(0.7 * 601, rel=0.1)


def test_a_trigger_cannot_change_the_stream_or_see_the_truth():
    session = recording(imu=imu(8), frames=frames(8))

    class Meddler(Spy):
        wakes_on = "window"

    with pytest.raises(ValueError, match="read-only"):
        simulate(session, Meddler(lambda phone: phone.imu(1).accel.fill(0)))
    with pytest.raises(InputError, match="hindsight"):
        simulate(session, Meddler(lambda phone: phone.truth))


def test_a_calibrator_cannot_drop_frames_from_its_score():
    class Evasive(Calibrator):
        def fit(self, frames, targets):
            pass

        def predict(self, frames):
            return np.full((len(frames), 2), np.nan)

    with pytest.raises(InputError, match=r"Evasive\.predict"):
        simulate(recording(frames=frames()), OneOff(), Evasive())


def test_touches_correct_an_offset_despite_blind_taps():
    position = np.tile([2.0, 5.0], (20, 1))
    position[::5] = (7, 15)
    session = recording(frames=frames(), touches=Touches(np.arange(1.0, 21), position))
    errors = [row(session, Never(), touches=use, scoring={"from_s": 30})["error_cm"] for use in (False, True)]
    # Twelve touches are kept, and their median is shrunk by 12 / (12 + 4).
    assert errors == pytest.approx([5, 5 * 4 / 16])


def test_an_idle_motion_model_drops_none_of_two_windows_that_come_together():
    assert serve(np.array([0, 0, 40, 40]), np.full(4, 5))[1].tolist() == [5, 10, 45, 50]


def test_a_calibrator_cannot_change_the_backbones_head():
    class Meddler(Offset):
        def fit(self, frames, targets):
            self.tracker.head.b2[:] = 1

    head = Head(np.zeros((2, 1)), np.zeros(1), np.zeros((1, 2)), np.zeros(2))
    with pytest.raises(ValueError, match="read-only"):
        simulate(recording(frames=frames(), head=head), OneOff(), Meddler())


def test_hindsight_counts_only_where_the_class_declares_it():
    spy = Spy(lambda phone: phone.truth)
    spy.hindsight = True
    with pytest.raises(InputError, match="hindsight"):
        simulate(recording(frames=frames(), labels=labels((0, 60, "sitting"))), spy)
