"""Runs of one session share their fits, and get exactly what they would get alone."""

from dataclasses import fields
from functools import cache

import numpy as np
import pytest

from gazesim.calibrators import CALIBRATORS, Linear
from gazesim.engine import Session, Settings, replay, shared_fits
from gazesim.modelled import PROFILES, Step, generate
from gazesim.triggers import Periodic, Schedule
from tests import sessions


@cache
def recording():
    script = [Step(activity=name, duration_s=50) for name in ("sitting", "lying")]
    return generate("shared", 2, PROFILES["dynamic"], script, 0)


def estimates(session, calibrator, fit_s=1, **settings):
    return replay(session, Periodic(40), calibrator, Settings(latency={"fit_s": fit_s}, **settings)).estimates


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], Linear.fit
    monkeypatch.setattr(Linear, "fit", lambda *arguments: calls.append(fit(*arguments)))
    return calls


@pytest.mark.parametrize("kind", CALIBRATORS.values())
def test_sharing_changes_no_bit(kind):
    session = Session(recording())
    for fit_s in (9, 0, 37):
        np.testing.assert_array_equal(
            estimates(session, kind(), fit_s), estimates(Session(recording()), kind(), fit_s)
        )


@pytest.mark.parametrize("kind", CALIBRATORS.values())
def test_every_setting_is_in_the_key(kind):
    assert all(f"{setting.name}=" in repr(kind()) for setting in fields(kind))


def test_only_the_same_settings_and_frames_are_fitted_once(fits):
    session = Session(recording())
    for fit_s in (0, 1, 5):
        estimates(session, Linear(), fit_s)
    assert len(fits) == 3
    estimates(session, Linear(replay_ratio=0))
    estimates(session, Linear(), calibration={"duration_s": 4})
    assert len(fits) == 9


def test_a_plug_in_is_always_fitted(fits):
    class Mine(Linear):
        pass

    session = Session(recording())
    np.testing.assert_allclose(estimates(session, Mine()), estimates(session, Linear()), atol=1e-9)
    estimates(session, Mine())
    assert len(fits) == 9


def test_without_room_for_all_the_first_fits_are_kept(fits, monkeypatch):
    monkeypatch.setattr(shared_fits, "MAX_BYTES", 400_000)
    session = Session(recording())
    np.testing.assert_array_equal(estimates(session, Linear()), estimates(session, Linear()))
    assert len(fits) == 3 + 2


@pytest.mark.parametrize(("last_s", "most", "count"), [(0.05, 9, 1), (3, 7, 6), (3, 99, 30), (500, 64, 64)])
def test_a_trigger_gets_the_same_estimates_from_shared_blocks(last_s, most, count):
    class Asking(Schedule):
        wakes_on = "second"

        def check(self, phone):
            seen, positions = phone.estimated_frames(last_s, most)
            np.testing.assert_allclose(positions, phone.estimates(seen), atol=1e-9)
            self.seen, self.newest_s = seen, phone.frames(1).time_s[-1:]
            return super().check(phone)

    drifting = sessions.frames(250, miss=lambda time: (time / 10, 4))
    sessions.simulate(sessions.recording(frames=drifting), trigger := Asking([120]), Linear())
    assert len(trigger.seen) == count and trigger.seen.time_s[-1] == trigger.newest_s
