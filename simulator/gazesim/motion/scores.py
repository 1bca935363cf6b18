"""How well a model names the activities of people it never saw."""

import numpy as np
from pydantic import BaseModel

from gazesim.arrays import Ints


class Scores(BaseModel):
    """Over the test people's windows, pooled. Without test people the figures are None.

    `f1` is 2 TP / (2 TP + FP + FN) for each activity that the test people do, and `macro_f1` its mean.
    `nmi` is 2 I(truth; prediction) / (H(truth) + H(prediction)), the paper's equation 3.
    `confusion` counts windows, with a row for each true class and a column for each predicted one.
    """

    macro_f1: float | None = None
    nmi: float | None = None
    accuracy: float | None = None
    f1: dict[str, float] = {}
    classes: tuple[str, ...]
    confusion: list[list[int]] = []


def score(truth: Ints, predicted: Ints, classes: tuple[str, ...]) -> Scores:
    if not len(truth):
        return Scores(classes=classes)
    from sklearn.metrics import normalized_mutual_info_score

    confusion = np.bincount(truth * len(classes) + predicted, minlength=len(classes) ** 2)
    confusion = confusion.reshape(len(classes), len(classes))
    true, called = confusion.sum(axis=1), confusion.sum(axis=0)
    f1 = {classes[k]: 2 * confusion[k, k] / (true[k] + called[k]) for k in np.flatnonzero(true)}
    return Scores(
        macro_f1=sum(f1.values()) / len(f1),
        nmi=normalized_mutual_info_score(truth, predicted),
        accuracy=confusion.trace() / len(truth),
        f1=f1,
        classes=classes,
        confusion=confusion.tolist(),
    )
