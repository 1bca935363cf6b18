"""Time the modelled user: python benchmarks/generate_modelled.py"""

import resource

import numpy as np
from timing import fastest

from gazesim.modelled import PROFILES, Step, follow_dot, generate

TEN_MINUTES = [Step(activity=name, duration_s=150) for name in ("lying", "sitting", "standing", "walking")]


def session(hours):
    return generate("benchmark", 1, PROFILES["dynamic"], TEN_MINUTES * 6 * hours, 0)


hour_s, ten_hours_s = fastest(lambda: session(1), 3), fastest(lambda: session(10), 2)
peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
recording, rng = session(1), np.random.default_rng(0)
dot_s = fastest(lambda: follow_dot(recording, 100, 5, "pursuit", rng), 50)
print(f"1 hour: {hour_s:.2f} s")
print(f"10 hours: {ten_hours_s:.2f} s, {ten_hours_s / hour_s:.1f} times as long, in {peak_gb:.2f} GB")
print(f"5 s of calibration frames: {dot_s * 1000:.2f} ms")
