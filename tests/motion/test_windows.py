import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazesim.clock import SECOND, ticks
from gazesim.motion import slide

MS = SECOND // 1000
EVERY = slice(None)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 3)).astype(np.float32)


def tone(time, hz):
    return np.sin(2 * np.pi * hz * time / SECOND)[..., None] * [1, 2, -1] + [0, 0, 9.8]


def ragged_stamps(rng, hz, seconds):
    """Jitter, lost samples, repeated stamps and a few gaps, some of them long."""
    steps = rng.uniform(0.5, 1.5, round(hz * seconds)) / hz
    steps[rng.random(len(steps)) < 0.1] = 0
    steps[rng.integers(len(steps), size=3)] = rng.uniform(0.1, 0.35, 3)
    # Whole milliseconds, so that many stamps fall exactly on the grid.
    return ticks(np.cumsum(steps).round(3))


def test_a_50_hz_stream_passes_unchanged():
    accel = noise(320)
    windows = slide(ticks(np.arange(320) / 50), accel, hop=50)
    assert windows.end.tolist() == [3980 * MS, 4980 * MS, 5980 * MS]
    assert windows.last_sample.tolist() == [199, 249, 299]
    assert windows.take(EVERY).dtype == np.float32
    np.testing.assert_array_equal(windows.take(np.array([2, 0])), [accel[100:300], accel[:200]])


@pytest.mark.parametrize(("samples", "expected"), [(0, 0), (1, 0), (199, 0), (200, 1), (249, 1), (250, 2)])
def test_a_window_needs_200_samples(samples, expected):
    windows = slide(np.arange(samples) * 20 * MS, noise(samples), hop=50)
    assert windows.take(EVERY).shape == (expected, 200, 3)


def test_a_slow_stream_waits_for_the_sample_after_the_window():
    time = np.arange(40) * 125 * MS
    windows = slide(time, time[:, None] / SECOND * [1, 2, 3], hop=200)
    assert windows.last_sample.tolist() == [32]
    np.testing.assert_allclose(
        windows.take(EVERY)[0], np.arange(200)[:, None] * [0.02, 0.04, 0.06], atol=1e-5
    )


def test_a_quarter_second_is_bridged_and_more_is_not():
    time, accel = np.arange(500) * 20 * MS, noise(500)
    time[250:] += 230 * MS
    assert slide(time, accel, hop=50).segment.tolist() == [0] * 7
    time[250:] += 1
    windows = slide(time, accel, hop=50)
    assert windows.segment.tolist() == [0, 0, 1, 1]
    assert windows.last_sample.tolist() == [199, 249, 449, 499]
    np.testing.assert_array_equal(windows.take(EVERY)[2], accel[250:450])


def test_stretches_too_short_for_a_window_still_count_their_gaps():
    time = np.concatenate([[0, SECOND], 2 * SECOND + np.arange(200) * 20 * MS])
    windows = slide(time, noise(202), hop=50)
    assert (windows.segment.tolist(), windows.end.tolist()) == ([2], [5980 * MS])


@pytest.mark.parametrize(("hz", "delay_ms"), [(30, 0), (50, 0), (63, 102.5), (100, 102.5), (500, 102.5)])
def test_a_gait_survives_any_rate_and_jitter(hz, delay_ms):
    time = ticks((np.arange(8 * hz) + np.random.default_rng(hz).uniform(-0.2, 0.2, 8 * hz)) / hz)
    windows = slide(time, tone(time, 1.8), hop=50)
    grid = windows.end[2] - np.arange(200)[::-1] * 20 * MS
    np.testing.assert_allclose(windows.take(EVERY)[2], tone(grid - delay_ms * MS, 1.8), atol=0.07)


@pytest.mark.parametrize(
    ("hz", "shake_hz"), [(63, 28), (100, 30), (100, 48), (200, 52), (412, 98), (500, 148)]
)
def test_vibration_above_25_hz_does_not_pose_as_a_gait(hz, shake_hz):
    time = ticks(np.arange(8 * hz) / hz)
    window = slide(time, tone(time, shake_hz), hop=50).take(EVERY)[2]
    np.testing.assert_allclose(window, np.tile([0, 0, 9.8], (200, 1)), atol=0.05)


def test_filtering_follows_a_rate_that_changes():
    time = np.concatenate([np.arange(400) * 20 * MS, 8 * SECOND + np.arange(1600) * 5 * MS])
    accel = tone(time, 48)
    windows = slide(time, accel, hop=200).take(EVERY)
    np.testing.assert_allclose(windows[1], accel[200:400], atol=1e-6)
    assert windows[3].std(axis=0).max() < 0.02


def test_a_still_phone_reads_the_same_from_its_first_window():
    time = ragged_stamps(np.random.default_rng(1), 200, 30)
    windows = slide(time, np.tile([0.5, -3.0, 9.3], (len(time), 1)), hop=50).take(EVERY)
    assert len(windows) > 10
    np.testing.assert_allclose(windows - [0.5, -3.0, 9.3], 0, atol=1e-4)


@given(st.sampled_from([8, 20, 48, 50, 55, 100, 500]), st.integers(1, 300), st.integers(0, 2**32))
def test_a_window_exists_with_its_last_sample_and_never_changes(hz, hop, seed):
    rng = np.random.default_rng(seed)
    time = ragged_stamps(rng, hz, 24)
    accel = noise(len(time), seed)
    whole = slide(time, accel, hop)
    last = whole.last_sample[rng.integers(len(whole))]
    for arrived in (last, last + 1):
        early, due = slide(time[:arrived], accel[:arrived], hop), whole[whole.last_sample < arrived]
        np.testing.assert_array_equal(early.end, due.end)
        np.testing.assert_array_equal(early.segment, due.segment)
        np.testing.assert_array_equal(early.take(EVERY), due.take(EVERY))


@pytest.mark.parametrize(("hz", "delay_ms"), [(40, 0), (130, 102.5)])
def test_a_long_stream_has_no_seams(hz, delay_ms):
    time = ticks(np.arange(700 * hz) / hz)
    rows = slide(time, tone(time, 0.7), hop=200).take(EVERY).reshape(-1, 3)
    grid = np.arange(len(rows)) * 20 * MS
    np.testing.assert_allclose(rows[20:], tone(grid - delay_ms * MS, 0.7)[20:], atol=0.01)
