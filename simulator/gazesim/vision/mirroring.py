"""No picture shows whether it is mirrored, but the targets do."""

import numpy as np

from gazesim.arrays import Floats
from gazesim.errors import InputError

# Two slow signals often correlate by chance, so the target must have changed sides this often.
_CROSSINGS = 6
_CORRELATION = -0.5


def check_direction(gaze_x: Floats, target_x: Floats, name: str) -> None:
    """Refuse estimates that go left when the target goes right. Every error would be wrong."""
    known = np.isfinite(gaze_x) & np.isfinite(target_x)
    gaze_x, target_x = gaze_x[known], target_x[known]
    if len(target_x) < 30 or np.count_nonzero(np.diff(target_x > target_x.mean())) < _CROSSINGS:
        return
    # A glance away lands far off the screen, and would outweigh everything else.
    gaze_x = gaze_x.clip(*np.percentile(gaze_x, [5, 95]))
    if np.ptp(gaze_x) and (correlation := np.corrcoef(gaze_x, target_x)[0, 1]) < _CORRELATION:
        raise InputError(
            f"{name}: the eyes go left when the target goes right (correlation {correlation:.2f}), so the "
            "pictures are mirrored. Add --mirror, or leave it out if you gave it."
        )
