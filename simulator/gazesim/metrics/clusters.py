"""Do motion patterns separate better in raw samples or in SEAR-Net's features? The paper's Figure 3."""

import warnings

import numpy as np
import polars as pl

from gazesim.arrays import Floats, Ints
from gazesim.clock import SECOND
from gazesim.engine import Session, Settings
from gazesim.metrics.errors import named
from gazesim.motion import load_model
from gazesim.recording import GRAVITY

_POINTS = 400
_FEWEST_POINTS = 40
_MOST_CLUSTERS = 10


def motion_clusters(session: Session, settings: Settings) -> dict[str, pl.DataFrame]:
    """The table `clusters`: evenly spaced windows as features and as their last sample, laid out by t-SNE."""
    if session.recording.imu is None or len(windows := session.windows(settings)) < _FEWEST_POINTS:
        return {}
    rows = np.unique(np.linspace(0, len(windows) - 1, _POINTS).astype(int))
    labels = session.recording.labels
    codes = np.full(len(rows), -1) if labels is None else labels.codes_at(windows.end[rows] / SECOND)
    activity = named("activity", codes, () if labels is None else labels.names)
    spaces = {
        "features": load_model(settings.motion.model).embed(windows, rows),
        "raw": windows.take(rows)[:, -1] / GRAVITY,
    }
    parts = []
    for space, points in spaces.items():
        cluster, layout = _cluster_and_lay_out(points.astype(np.float64))
        part = pl.DataFrame({"space": space, "x": layout[:, 0], "y": layout[:, 1], "cluster": cluster})
        parts.append(part.with_columns(activity))
    return {"clusters": pl.concat(parts)}


def _cluster_and_lay_out(points: Floats) -> tuple[Ints, Floats]:
    """The mixture has full covariances, as the trigger's has, and as many components as BIC prefers.

    It sees three principal components in either space: in 256 dimensions BIC would never pay for a second one.
    """
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.manifold import TSNE
    from sklearn.mixture import GaussianMixture

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        reduced = PCA(3, random_state=0).fit_transform(points)
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = (
            GaussianMixture(size + 1, reg_covar=1e-4, random_state=0).fit(reduced)
            for size in range(_MOST_CLUSTERS)
        )
        best = min(fits, key=lambda fit: fit.bic(reduced))
    return best.predict(reduced), TSNE(init="random", max_iter=400, random_state=0).fit_transform(points)
