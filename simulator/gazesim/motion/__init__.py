"""From acceleration to activity: 50 Hz windows, and the models that classify them.

Importing this package does not import torch. Training lives in `gazesim.motion.training`.
"""

from gazesim.motion.model import MotionModel, load_model
from gazesim.motion.resample import RATE_HZ
from gazesim.motion.windows import MAX_GAP_S, WINDOW, Windows, slide

__all__ = ["MAX_GAP_S", "RATE_HZ", "WINDOW", "MotionModel", "Windows", "load_model", "slide"]
