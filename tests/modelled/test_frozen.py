"""Published results rest on these profiles. A change here means a new `origin.VERSION` and a new fit."""

import numpy as np
import pytest

from gazesim.modelled import PROFILES, Step, behind_imu, follow_dot, generate
from gazesim.recording import ACTIVITIES
from scripts.paper import fitted_rows

SCRIPT = [Step(activity=activity, duration_s=15) for activity in ACTIVITIES]


def fingerprint(profile):
    user = PROFILES[profile]
    session = generate("frozen", 1, user, SCRIPT, 0)
    frames = [
        session.frames,
        generate("frozen", 1, user, SCRIPT, 0, phases=True).frames,
        behind_imu(session, user, 0).frames,
        *(follow_dot(session, 50, 5, task, np.random.default_rng(0)) for task in ("pursuit", "nine-point")),
    ]
    return [
        *session.imu.accel.std(axis=0),
        session.imu.gyro.std(),
        session.touches.position.mean(),
        session.frames.has_gaze.mean(),
        *(np.nanmean(np.linalg.norm(one.gaze - one.target, axis=1)) for one in frames),
    ]


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ("steady", [1.2752, 1.6105, 4.6754, 0.1281, 5.6058, 0.9453, 1.9489, 2.1832, 1.907, 2.0444, 2.3777]),
        ("dynamic", [1.5754, 1.7537, 4.8607, 0.1749, 5.6058, 0.9453, 2.6157, 2.6371, 2.5746, 2.1627, 2.2975]),
    ],
)
def test_the_profiles_generate_what_they_did_when_fitted(profile, expected):
    assert fingerprint(profile) == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize(
    ("profile", "expected"), [("steady", [1.735, 1.718, 1.541]), ("dynamic", [2.852, 2.44, 2.15])]
)
def test_the_fitted_rows_hold_for_two_of_the_fits_people(profile, expected):
    """The fit also rests on the `mlp` calibrator and the offline protocol."""
    assert fitted_rows(profile, range(700_001, 700_003))["error_cm"].to_list() == pytest.approx(
        expected, abs=0.02
    )
