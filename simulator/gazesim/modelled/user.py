"""The parameters of a population of modelled people. docs/modelled-user.md says where each value is from."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Centimetres = Annotated[float, Field(ge=-15, le=15)]
Degrees = Annotated[float, Field(ge=0, le=30)]
Factor = Annotated[float, Field(ge=0, le=20)]
Fraction = Annotated[float, Field(ge=0, le=0.3)]
Gain = Annotated[float, Field(ge=0.05, le=3)]
PerMinute = Annotated[float, Field(ge=0, le=60)]
Ratio = Annotated[float, Field(ge=0, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]

DEFAULT_COUPLING = 0.5
MAX_COMPACT_FEATURES = 64


class User(BaseModel):
    """Sizes in degrees and fractions are standard deviations, over people or over time.

    The defaults are the population that the backbone was trained on. Studies start from one of `PROFILES`.
    A stored recording names only the parameters that existed when it was made, so a default never changes,
    and a new parameter's default is the value at which it has no effect.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    imu_hz: Annotated[float, Field(ge=5, le=1000)] = 50.0
    frame_hz: Annotated[float, Field(ge=1, le=240)] = 30.0

    # What the tracker gets wrong for everyone.
    gain_x: Gain = 1.0
    gain_y: Gain = 1.0
    bias_x_cm: Centimetres = 0.0
    bias_y_cm: Centimetres = 0.0

    # How people differ to the camera.
    gain_spread: Share = 0.0
    gain_by_pose: Share = 0.0
    eye_offset_deg: Degrees = 1.0
    eye_offset_y_ratio: Ratio = 1.0
    appearance_deg: Degrees = 1.5
    appearance_y_ratio: Ratio = 1.0
    eye_gain: Fraction = 0.06
    face_size: Fraction = 0.04
    head_bias_deg: Degrees = 0.4
    head_gain: Fraction = 0.04

    # The tracker's noise.
    jitter_x_deg: Degrees = 0.7
    jitter_y_deg: Degrees = 0.7
    wander_deg: Degrees = 1.5
    fixation_error_deg: Degrees = 1.3
    outlier_rate: PerMinute = 0.0
    outlier_deg: Degrees = 10.0
    noise: Factor = 1.0
    tracker_drift_deg: Degrees = 0.0

    # The features that it gives a calibrator.
    features: Literal["backbone", "compact", "none"] = "backbone"
    feature_count: Annotated[int, Field(ge=1, le=MAX_COMPACT_FEATURES)] = 26
    pose_feature_share: Share = 0.5
    feature_insight: Share = 0.3
    feature_drift_deg: Degrees = 0.0

    # How they hold the phone.
    distance_cm: Annotated[float, Field(ge=15, le=80)] = 36.1
    posture_deg: Degrees = 7.0
    grip_deg: Degrees = 4.0
    grip_change_rate: PerMinute = 1.0
    drift_deg: Degrees = 1.5
    sway_deg: Degrees = 0.3
    sweep_deg: Degrees = 10.0
    gait: Factor = 1.0
    transition_s: Annotated[float, Field(ge=0.5, le=30)] = 3.0
    coupling: Share = DEFAULT_COUPLING

    # What their eyes and fingers do.
    pursuit_lag_s: Annotated[float, Field(ge=0, le=0.3)] = 0.15
    region_s: Annotated[float, Field(ge=0, le=86_400)] = 0.0
    look_away_share: Annotated[float, Field(ge=0, le=0.15)] = 0.0
    blink_rate: PerMinute = 10.7
    moving_blink_rate: PerMinute = 31.3
    touch_rate: Annotated[float, Field(ge=0, le=30)] = 6.0
    touch_lead_s: Annotated[float, Field(ge=0, le=2)] = 0.337
    touch_offset_cm: Annotated[float, Field(ge=0, le=20)] = 0.8
    blind_touch_share: Share = 0.2


def x_part(y_ratio: float) -> float:
    """How much of a size, which is an RMS over both axes, lies across the screen."""
    return float((2 / (1 + y_ratio**2)) ** 0.5)
