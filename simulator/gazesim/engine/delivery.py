"""From capture to arrival: latency, lost samples and clock offset. Times here are ticks."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gazesim.arrays import Bools, Floats, Ints
from gazesim.clock import SECOND, tick, ticks
from gazesim.draws import keyed_rng
from gazesim.engine.settings import Delay, draw
from gazesim.motion import MAX_GAP_S, RATE_HZ, WINDOW
from gazesim.recording import Imu

MAX_GAP = tick(MAX_GAP_S)
_ATTITUDE_SPAN = SECOND // 2


@dataclass(frozen=True)
class Delivery:
    """The samples of a stream that reach the phone: their rows in the recording, and both of their times."""

    rows: Ints
    capture: Ints
    arrival: Ints


def deliver(
    time_s: Floats, latency: Delay, loss: float, key: tuple[str | int, ...], offset_s: float = 0
) -> Delivery:
    """Draws go by each sample's number in the recording. The stream stays first in, first out."""
    capture = ticks(time_s) + tick(offset_s)
    kept: Bools = capture >= 0
    if loss:
        kept &= keyed_rng(*key, "loss").random(len(capture)) >= loss
    rows = np.flatnonzero(kept)
    arrival = (capture + draw(latency, keyed_rng(*key, "latency"), len(capture)))[rows]
    return Delivery(rows, capture[rows], np.maximum.accumulate(arrival))


class ImuStream:
    def __init__(self, recorded: Imu, delivery: Delivery) -> None:
        self.capture, self.arrival = delivery.capture, delivery.arrival
        gyro = None if recorded.gyro is None else read_only(recorded.gyro[delivery.rows])
        self.samples = Imu(read_only(self.capture / SECOND), read_only(recorded.accel[delivery.rows]), gyro)
        self.windowed_time = windowed_time(self.capture)
        self._starts: list[int] = _stretch_starts(self.capture).tolist()

    def unbroken(self, now: int) -> slice:
        """The rows that have arrived since the last long gap. There are none while the stream is silent that long."""
        stop = int(self.arrival.searchsorted(now, side="right"))
        if stop == 0 or now - self.arrival[stop - 1] > MAX_GAP:
            return slice(stop, stop)
        return slice(self._starts[bisect_left(self._starts, stop) - 1], stop)

    def attitude(self, capture: Ints, arrival: Ints) -> Floats:
        """The direction of gravity for frames with these times, from the samples that were there by then."""
        stop = np.minimum(
            self.capture.searchsorted(capture, "right"), self.arrival.searchsorted(arrival, "right")
        )
        newest = self.capture[stop - 1] if len(self.capture) else stop
        start = np.minimum(self.capture.searchsorted(newest - _ATTITUDE_SPAN, "right"), stop)
        total = self._running_sum[stop] - self._running_sum[start]
        direction: Floats = total / np.maximum(np.sqrt(np.einsum("ij,ij->i", total, total)), 1e-9)[:, None]
        return direction

    @cached_property
    def _running_sum(self) -> Floats:
        return np.vstack([np.zeros(3), self.samples.accel.cumsum(axis=0, dtype=np.float64)])


def windowed_time(capture: Ints) -> int:
    """The total length of the IMU's unbroken stretches that are long enough for a window."""
    if not len(capture):
        return 0
    first = _stretch_starts(capture)
    lengths = capture[np.append(first[1:], 0) - 1] - capture[first]
    return int(lengths[lengths >= (WINDOW - 1) * SECOND // RATE_HZ].sum())


def _stretch_starts(capture: Ints) -> Ints:
    return np.append(0, np.flatnonzero(np.diff(capture) > MAX_GAP) + 1)


def read_only(array: Floats) -> Floats:
    """Runs share their streams, so a plug-in must not be able to change them."""
    view = array.view()
    view.flags.writeable = False
    return view
