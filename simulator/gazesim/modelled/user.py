"""The parameters of a population of modelled people. docs/modelled-user.md says where each value is from."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Degrees = Annotated[float, Field(ge=0, le=30)]
Factor = Annotated[float, Field(ge=0, le=20)]
Fraction = Annotated[float, Field(ge=0, le=0.3)]
PerMinute = Annotated[float, Field(ge=0, le=60)]
Share = Annotated[float, Field(ge=0, le=1)]

DEFAULT_COUPLING = 0.5


class User(BaseModel):
    """Sizes in degrees and fractions are standard deviations, over people or over time.

    The defaults are the population that the backbone was trained on. Studies start from one of `PROFILES`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    imu_hz: Annotated[float, Field(ge=5, le=1000)] = 50.0
    frame_hz: Annotated[float, Field(ge=1, le=240)] = 30.0

    # How people differ to the camera.
    eye_offset_deg: Degrees = 1.0
    eye_gain: Fraction = 0.06
    face_size: Fraction = 0.04
    head_bias_deg: Degrees = 0.4
    head_gain: Fraction = 0.04
    appearance_deg: Degrees = 1.5
    fixation_error_deg: Degrees = 1.3
    wander_deg: Degrees = 1.5
    noise: Factor = 1.0

    # How they hold the phone.
    distance_cm: Annotated[float, Field(ge=15, le=80)] = 36.1
    posture_deg: Degrees = 7.0
    grip_deg: Degrees = 4.0
    grip_change_rate: PerMinute = 1.0
    drift_deg: Degrees = 1.5
    sway_deg: Degrees = 0.3
    gait: Factor = 1.0
    transition_s: Annotated[float, Field(ge=0.5, le=30)] = 3.0
    coupling: Share = DEFAULT_COUPLING

    # What their eyes and fingers do.
    pursuit_lag_s: Annotated[float, Field(ge=0, le=0.3)] = 0.15
    blink_rate: PerMinute = 10.7
    moving_blink_rate: PerMinute = 31.3
    touch_rate: Annotated[float, Field(ge=0, le=30)] = 6.0
    touch_lead_s: Annotated[float, Field(ge=0, le=2)] = 0.337
    touch_offset_cm: Annotated[float, Field(ge=0, le=20)] = 0.8
    blind_touch_share: Share = 0.2


# The last three values of each are from scripts/fit_profiles.py.
PROFILES = {
    "steady": User(
        grip_deg=3.0,
        grip_change_rate=0.5,
        gait=0.7,
        eye_gain=0.03,
        face_size=0.02,
        head_bias_deg=0.2,
        head_gain=0.02,
        eye_offset_deg=1.01,
        appearance_deg=0.73,
        wander_deg=1.74,
    ),
    "dynamic": User(
        grip_deg=6.0,
        grip_change_rate=1.5,
        eye_offset_deg=2.86,
        appearance_deg=3.29,
        wander_deg=1.88,
    ),
}
