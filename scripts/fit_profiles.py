"""Fit a profile to three rows of the paper's Table 3: python -m scripts.fit_profiles PROFILE

The rows are no calibration, one-off and oracle. Three parameters are free, and none of them touches the IMU.
Independent errors add in squares, so the squared rows are close to linear in the squared parameters: the
slopes are measured once, on a few people, and Newton's steps follow on more. Every evaluation meets the same
random draws. Copy the result into `PROFILES`.
"""

import sys

import numpy as np
from scipy.optimize import nnls

from scripts.paper import FITTED_ROWS, fitted_rows

FREE = ("eye_offset_deg", "appearance_deg", "wander_deg")
START = {"steady": (0.8, 0.8, 1.8), "dynamic": (2.8, 2.4, 2.2)}
FIRST_PERSON = 700_001
PEOPLE_BY_STEP = (30, 60, 200)
NUDGE = 0.5


def squared_rows(profile, squares, people):
    values = dict(zip(FREE, np.sqrt(squares).round(2).tolist(), strict=True))
    rows = fitted_rows(profile, range(FIRST_PERSON, FIRST_PERSON + people), **values)["error_cm"].to_numpy()
    print(f"{people} people, {values}: {rows.round(3)} cm", flush=True)
    return rows**2


def fit(profile):
    wanted = np.square(list(FITTED_ROWS[profile].values()))
    squares, few = np.square(START[profile]), PEOPLE_BY_STEP[0]
    base = squared_rows(profile, squares, few)
    nudged = [squared_rows(profile, squares + nudge, few) for nudge in np.diag(NUDGE * squares)]
    slopes = (np.array(nudged) - base).T / (NUDGE * squares)
    for people in PEOPLE_BY_STEP:
        goal = wanted - squared_rows(profile, squares, people) + slopes @ squares
        squares = nnls(slopes / wanted[:, None], goal / wanted)[0]
    return dict(zip(FREE, np.sqrt(squares).round(2).tolist(), strict=True))


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in FITTED_ROWS:
        sys.exit(__doc__)
    print(f"{sys.argv[1]}: {fit(sys.argv[1])}")
