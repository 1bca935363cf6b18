"""The modelled walk and gaze beside real ones, through the functions that docs/validation.md reports."""

import numpy as np
import pytest

from scripts.check_against_real import compare_gaze, compare_walks, describe_gaze, describe_walk


def test_a_known_walk_is_measured_right():
    time = np.arange(3000) / 50
    accel = np.outer(9.8 + 2 * np.sin(2 * np.pi * 1.75 * time), [0, 0.5, 0.75**0.5])
    found = describe_walk(time, accel)
    assert found["Tilt from flat (°)"] == pytest.approx(30, abs=0.01)
    assert found["Step frequency (Hz)"] == pytest.approx(1.75)
    assert found["SD of y (m/s²)"] == pytest.approx(0.5**0.5, abs=0.001)


def test_a_known_lag_and_noise_are_measured_right():
    time = np.arange(2400) / 30
    stops = np.repeat(np.random.default_rng(0).uniform(0, 10, (20, 2)), 2, axis=0)
    target, seen = (
        np.column_stack([np.interp(time - lag_s, 2 * np.arange(40), axis) for axis in stops.T])
        for lag_s in (0, 0.12)
    )
    gaze = np.random.default_rng(1).normal(seen + np.array([3, 4]), 0.05)
    found = describe_gaze(time, target, gaze, time % 4 < 2)
    assert found["Lag (ms)"] == pytest.approx(120)
    assert found["RMS step between frames (cm)"] == pytest.approx(0.1, abs=0.005)
    assert found["Error, uncalibrated (cm)"] == pytest.approx(5, abs=0.05)


def test_the_typical_modelled_walk_lies_among_the_real_ones(real_data):
    found = compare_walks(real_data, people=30)
    for real in found["handheld-walks"]:
        assert real.min() < found["dynamic"][real.name].median() < real.max(), real.name


def test_the_typical_modelled_noise_and_lag_lie_among_the_real_ones(real_data):
    found = compare_gaze(real_data, people=20)
    for profile in ("steady", "dynamic"):
        for measure in ("RMS step between frames (cm)", "STD within a rest (cm)"):
            real = found["phone-gaze"][measure]
            assert real.min() < found[profile][measure].median() < real.max(), measure
        assert found[profile]["Lag (ms)"].median() == pytest.approx(140, abs=30)
