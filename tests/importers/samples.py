"""Small inputs with known values."""

import numpy as np

from gazesim.importers import ImportOptions, read_source

HEADER = "time,accel_x,accel_y,accel_z"
EPOCH_NS = 1_760_000_000_123_456_789


def accel(row):
    return round(0.5 - row % 7 / 8, 3), 2.25, 9.5


def imu_lines(stamps=None, header=HEADER):
    """An IMU table, by default two seconds at 50 Hz."""
    stamps = [f"{row / 50:.2f}" for row in range(100)] if stamps is None else stamps
    return [header, *(",".join(map(str, (stamp, *accel(row)))) for row, stamp in enumerate(stamps))]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def read(source, **options):
    (recording,) = read_source(source, ImportOptions(**options))
    return recording


def assert_clean_imu(recording, rows=100):
    np.testing.assert_allclose(recording.imu.time, np.arange(rows) / 50, atol=1e-12, rtol=0)
    np.testing.assert_allclose(recording.imu.accel, [accel(row) for row in range(rows)], atol=1e-5)
