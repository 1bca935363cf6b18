import numpy as np
import pytest

from gazesim.engine import Session, Settings
from gazesim.errors import InputError
from gazesim.study.hindsight import search
from gazesim.triggers import Adaptive, Drift
from tests.sessions import Offset, frames, imu, posture, recording, simulate, times

PLAIN = {"horizon_s": 100, "smoothing_s": 0.01, "floor_share": 1, "noise_cm_s": 0.08, "shortest_s": 1}


class UnsureFrom30(Offset):
    """Unsure by 1 cm from 30 s on, until it has been fitted on frames from after then."""

    def fit(self, frames, targets):
        super().fit(frames, targets)
        self.fitted_s = frames.time_s[0]

    def uncertainty_cm(self, frames):
        return 0.1 + (frames.time_s.max() > 30 > self.fitted_s)


@pytest.mark.parametrize(("weight_cm", "prompts"), [(2, [0, 33]), (23, [0, 33]), (24, [0]), (0, [0, 33])])
def test_it_prompts_when_the_gain_outweighs_the_interruption(weight_cm, prompts):
    # One second of frames removes 1 - 1 / (1 + 1 / 0.08) = 0.926 cm for 100 s, and interrupts for 4 s: 23.1 cm.
    settings = {"interruption": {"weight_cm": weight_cm}}
    replayed = simulate(recording(frames=frames(42)), Adaptive(**PLAIN), UnsureFrom30(), **settings)
    assert times(replayed, "trigger")[:2] == prompts


def test_it_stops_collecting_when_a_second_more_no_longer_pays():
    # sqrt(0.08 * 100 / 2) - 0.08 = 1.92 s, and the frames that have arrived 2.5 s in are the first to span it.
    replayed = simulate(recording(frames=frames()), Adaptive(**PLAIN), UnsureFrom30())
    assert times(replayed, "collect_end") == [6, 36.5]


def test_it_waits_until_the_grip_has_settled():
    def gravity(time):
        angle = np.radians(10 * np.clip(time - 28, 0, 12))
        return 0, 9.81 * np.sin(angle), 9.81 * np.cos(angle)

    replayed = simulate(recording(frames=frames(), imu=imu(60, gravity)), Adaptive(**PLAIN), UnsureFrom30())
    assert times(replayed, "trigger") == [0, 45]


def test_it_needs_gaze_and_a_calibrator_that_knows_its_doubt():
    with pytest.raises(InputError, match="needs gaze"):
        simulate(recording(imu=imu()), Adaptive())
    with pytest.raises(InputError, match="how unsure"):
        simulate(recording(frames=frames()), Adaptive(), Offset())


def test_drift_prompts_once_for_one_shift():
    replayed = simulate(recording(imu=imu(90, posture(sitting=0, lying=40))), Drift())
    # Each second adds nearly 9.81 to the test's sum, so it passes 10 in the second one. Then 2 s to settle.
    assert times(replayed, "trigger") == [0, 44]


def test_hindsight_puts_its_calibration_just_after_the_tracker_shifts():
    session = Session(recording(frames=frames(240, lambda time: (1, 0) if time < 100 else (4, 0))))
    assert search(session, Offset, Settings(), 2) == [pytest.approx(99, abs=2)]
