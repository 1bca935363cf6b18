import itertools

import pytest

from gazesim.testing import check_trigger
from gazesim.triggers import TRIGGERS, Schedule, Trigger


@pytest.mark.parametrize("name", TRIGGERS)
def test_every_built_in_trigger_passes(name):
    check_trigger(Schedule([30, 90]) if name == "schedule" else TRIGGERS[name])


def test_a_trigger_that_reads_ahead_is_caught():
    class Peeking(Trigger):
        wakes_on = "window"

        def check(self, phone):
            seen = phone.imu_between(-1, phone.time_s).accel
            return seen.base[len(seen) :][:1000].std(axis=0).max() > 0.5 if len(seen) < 7000 else False

    with pytest.raises(AssertionError, match="Changing the session from"):
        check_trigger(Peeking)


def test_a_trigger_that_remembers_earlier_runs_is_caught():
    class Leaky(Trigger):
        wakes_on = "second"
        calls = itertools.count()

        def check(self, phone):
            return next(self.calls) % 97 == 0

    with pytest.raises(AssertionError, match="second run"):
        check_trigger(Leaky)
