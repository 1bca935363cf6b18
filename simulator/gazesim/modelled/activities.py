"""How each activity holds and shakes the phone.

Walking is set by hand to resemble hand-held recordings, and the distances and head flexion follow
published figures. The rest is assumed. Nothing here says how large the gaze error is.
"""

from dataclasses import dataclass

from gazesim.recording import TRANSITION


@dataclass(frozen=True)
class Gait:
    """Medians over people. `bounce` is the vertical SD in m/s², and the other sizes are relative to it.

    `impact` is the share of each harmonic that is left in the next, and `roughness` is broadband vibration.
    """

    step_hz: float
    bounce: float
    sideways: float
    forward: float
    impact: float
    roughness: float


@dataclass(frozen=True)
class Activity:
    """`tilt_deg` is 0 with the screen facing up and 90 upright. `body_sway` is an SD in m/s².

    `distance` (a ratio) and `head_lift_deg` are relative to sitting. `on_side` is the share of people who
    take this posture on their side.
    """

    tilt_deg: float
    body_sway: float
    distance: float = 1.0
    head_lift_deg: float = 0.0
    on_side: float = 0.0
    gait: Gait | None = None


_UPRIGHT = 37.4 / 36.1

ACTIVITY = {
    "lying": Activity(130, 0.012, distance=0.81, on_side=0.25),
    "sitting": Activity(45, 0.018),
    "standing": Activity(36, 0.08, _UPRIGHT),
    "walking": Activity(27, 0.2, _UPRIGHT, 4, gait=Gait(1.78, 1.8, 0.5, 0.5, 0.45, 0.2)),
    "stairs_up": Activity(38, 0.2, _UPRIGHT, 4, gait=Gait(1.45, 1.6, 0.35, 0.12, 0.25, 0.08)),
    "stairs_down": Activity(22, 0.2, _UPRIGHT, gait=Gait(1.95, 2.8, 0.2, 0.12, 0.5, 0.1)),
    "cycling": Activity(35, 0.3, 1.2, 8, gait=Gait(2.3, 0.35, 1.2, 0.6, 0.2, 3.0)),
    TRANSITION: Activity(55, 0.7),
}
