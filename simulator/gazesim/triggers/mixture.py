"""The Gaussian mixture over known acceleration (MAC-Gaze, section 3.4)."""

import warnings

import numpy as np

from gazesim.arrays import Floats


class Mixture:
    """Full-covariance components, fitted to samples in g. Densities are per g³."""

    def __init__(self, samples_g: Floats, components: int, variance_floor_g2: float) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        fit = GaussianMixture(min(components, len(samples_g)), reg_covar=variance_floor_g2, random_state=0)
        with warnings.catch_warnings():
            # A phone on a table gives fewer distinct samples than components, which the floor makes harmless.
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit.fit(samples_g)
        roots = fit.precisions_cholesky_
        self._whiten = roots.transpose(0, 2, 1).reshape(-1, 3)
        self._centres = np.einsum("ki,kij->kj", fit.means_, roots).reshape(-1, 1)
        peaks = fit.weights_ * np.linalg.det(roots) / (2 * np.pi) ** 1.5
        self._log_peaks = np.log(peaks)[:, None]

    def log_densities(self, samples_g: Floats) -> Floats:
        """log(weight × density), with a row per component and a column per sample."""
        whitened = self._whiten @ samples_g.T
        whitened -= self._centres
        whitened *= whitened
        densities: Floats = self._log_peaks - 0.5 * (whitened[0::3] + whitened[1::3] + whitened[2::3])
        return densities
