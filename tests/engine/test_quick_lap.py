import numpy as np
import pytest

import gazesim
from gazesim.errors import InputError
from gazesim.modelled import PROFILES, Step, generate
from gazesim.triggers import Request, Trigger
from tests.sessions import Offset, frames, recording, simulate, times


class AsksAt20(Trigger):
    wakes_on = "second"

    def __init__(self, duration_s: float = 2):
        self.duration_s = duration_s

    def check(self, phone):
        return phone.time_s == 20 and Request("now", duration_s=self.duration_s)

    def still_wants(self, phone):
        return True


@pytest.mark.parametrize(
    ("asked_s", "task", "end_s"), [(2, "pursuit", 23), (9, "pursuit", 26), (2, "nine-point", 26)]
)
def test_a_request_can_only_shorten_a_pursuit(asked_s, task, end_s):
    replayed = simulate(recording(frames=frames()), AsksAt20(asked_s), calibration={"task": task})
    assert times(replayed, "collect_end") == [6, end_s]


def test_a_marked_phase_keeps_its_length():
    replayed = simulate(recording(frames=frames(calibration=lambda time: time % 30 <= 8)), AsksAt20())
    assert times(replayed, "collect_end")[1] == 38
    assert {event.reason for event in replayed.events if event.kind == "collect_end"} == {""}


def test_a_modelled_person_follows_a_whole_lap():
    class KeepsTargets(Offset):
        def fit(self, frames, targets):
            super().fit(frames, targets)
            self.targets = targets

    calibrator = KeepsTargets()
    person = generate("lap", 1, PROFILES["steady"], [Step(activity="sitting", duration_s=30)], 0)
    simulate(person, AsksAt20(), calibrator)
    assert len(calibrator.targets) <= 61
    # Twice 6.1 cm and twice 14.4 cm, less what falls between frames at the corners and the ends.
    assert np.hypot(*np.diff(calibrator.targets, axis=0).T).sum() == pytest.approx(41, abs=2.5)


def test_live_says_how_long_the_lap_is():
    live, lengths = gazesim.Live({"policies": [{"name": AsksAt20}]}, screen_cm=(7, 15)), {}
    for time in np.arange(300) / 10:
        live.add_frame(time, (1, 2), target=(3, 4) if live.collecting else None)
        if live.prompting:
            lengths[round(time, -1)] = live.collection_s
    assert lengths == {0: 5, 20: 2}


@pytest.mark.parametrize("duration_s", [0, -1, np.nan])
def test_an_impossible_length_is_refused(duration_s):
    with pytest.raises(InputError, match="duration_s must be at least"):
        simulate(recording(frames=frames()), AsksAt20(duration_s))
