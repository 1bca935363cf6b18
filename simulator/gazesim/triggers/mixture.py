"""The Gaussian mixture over known acceleration (MAC-Gaze, section 3.4)."""

import warnings

import numpy as np

from gazesim.arrays import Floats

_MOST_STEPS, _TOLERANCE = 100, 1e-3


class Mixture:
    """Full-covariance components, fitted to samples in g. Densities are per g³.

    The fit is scikit-learn's default one, which a test confirms. Its steps are written out for all components at
    once, because in three dimensions the library's loop over them took over half of a whole replay.
    """

    def __init__(self, samples_g: Floats, components: int, variance_floor_g2: float) -> None:
        self._floor = variance_floor_g2 * np.eye(3)
        squares = (samples_g[:, :, None] * samples_g[:, None, :]).reshape(-1, 9)
        moments = np.column_stack([np.ones(len(samples_g)), samples_g, squares])
        self._maximise(_k_means(samples_g, min(components, len(samples_g))) @ moments)
        previous = -np.inf
        for _ in range(_MOST_STEPS):
            densities = self.log_densities(samples_g)
            peak = densities.max(axis=0)
            shares = np.exp(np.maximum(densities - peak, -100))
            total = shares.sum(axis=0)
            self._maximise(shares / total @ moments)
            likelihood = (peak + np.log(total)).mean()
            if abs(likelihood - previous) < _TOLERANCE:
                break
            previous = likelihood

    def log_densities(self, samples_g: Floats) -> Floats:
        """log(weight × density), with a row per component and a column per sample."""
        whitened = self._whiten @ samples_g.T
        whitened -= self._centres
        whitened *= whitened
        densities: Floats = self._log_peaks - 0.5 * (whitened[0::3] + whitened[1::3] + whitened[2::3])
        return densities

    def _maximise(self, sums: Floats) -> None:
        """From each component's count, sum of samples and sum of their outer products."""
        counts = sums[:, :1] + 10 * np.finfo(float).eps
        means = sums[:, 1:4] / counts
        covariances = (sums[:, 4:] / counts).reshape(-1, 3, 3) - means[:, :, None] * means[:, None, :]
        roots = np.linalg.inv(np.linalg.cholesky(covariances + self._floor))
        self._whiten = roots.reshape(-1, 3)
        self._centres = (roots @ means[:, :, None]).reshape(-1, 1)
        self._log_peaks = np.log(counts / counts.sum() * np.linalg.det(roots)[:, None] / (2 * np.pi) ** 1.5)


def _k_means(samples: Floats, clusters: int) -> Floats:
    """A row per cluster, with 1 for its samples."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # A phone on a table gives fewer distinct samples than clusters, which the floor makes harmless.
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = KMeans(clusters, n_init=1, random_state=0).fit(samples).labels_
    members: Floats = np.eye(clusters)[:, labels]
    return members
