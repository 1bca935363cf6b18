"""The modelled user: a person, a phone and a camera, from whose geometry the tracker's error emerges."""

from gazesim.modelled.script import Step
from gazesim.modelled.session import behind_imu, follow_dot, for_seed, generate
from gazesim.modelled.user import PROFILES, User

__all__ = ["PROFILES", "Step", "User", "behind_imu", "follow_dot", "for_seed", "generate"]
