"""The one training loop of every motion model."""

import copy
import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import OneCycleLR

from gazesim.arrays import Ints
from gazesim.errors import InputError
from gazesim.motion.examples import Examples
from gazesim.motion.networks import Clusterer, Network
from gazesim.motion.schedule import Schedule
from gazesim.progress import track


def fit(
    network: Network, training: Examples, validation: Examples, schedule: Schedule, rng: np.random.Generator
) -> list[float]:
    """Train in place, on a GPU where there is one, and return each epoch's loss."""
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    epochs = schedule.epochs_for(len(training))
    if not isinstance(network, Clusterer):
        return _run(network, training, validation, schedule, epochs, rng)
    # Clusters of an untrained encoder mean nothing, so it first learns to reconstruct.
    losses = _run(network, training, validation, schedule, max(epochs // 2, 1), rng)
    network.regroup(_embed(network, training))
    losses += _run(network, training, validation, schedule, max(epochs - epochs // 2, 1), rng)
    network.name_clusters(_embed(network, training), training.label)
    return losses


class Plateau:
    """Lowers the rate when the validation loss stalls, says when to stop, and keeps the best weights."""

    def __init__(self, optimiser: torch.optim.Optimizer, patience: int, min_delta: float) -> None:
        self.optimiser, self.patience, self.min_delta = optimiser, patience, min_delta
        self.best_loss, self.stalled = math.inf, 0
        self.best_weights: dict[str, Tensor] = {}

    def is_over(self, network: torch.nn.Module, loss: float) -> bool:
        self.stalled += 1
        if loss < self.best_loss - self.min_delta:
            self.best_loss, self.stalled = loss, 0
            self.best_weights = copy.deepcopy(network.state_dict())
        if self.stalled == self.patience:
            for group in self.optimiser.param_groups:
                group["lr"] *= 0.1
        return self.stalled == 2 * self.patience


def _run(
    network: Network,
    training: Examples,
    validation: Examples,
    schedule: Schedule,
    epochs: int,
    rng: np.random.Generator,
) -> list[float]:
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = math.ceil(len(training) / schedule.batch)
    plateau = Plateau(optimiser, schedule.patience, schedule.min_delta) if schedule.patience else None
    cycle = (
        None if plateau else OneCycleLR(optimiser, schedule.learning_rate, epochs * steps + 1, pct_start=0.15)
    )
    losses = []
    for _ in track(range(epochs), "Training"):
        targets, total = _targets(network, training, regroup=True), 0.0
        network.train()
        for rows in np.array_split(rng.permutation(len(training)), steps):
            vary = schedule.augmentation
            windows = vary(training, rows, rng) if vary else training.windows.take(rows)
            loss = network.loss(torch.as_tensor(windows, device=targets.device), targets[rows])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
            optimiser.step()
            if cycle:
                cycle.step()
            total += loss.item()
        if not math.isfinite(total):
            raise InputError("Training diverged. Look for wild acceleration values with `gazesim inspect`.")
        losses.append(total / steps)
        if plateau and plateau.is_over(network, _loss(network, validation)):
            break
    if plateau:
        network.load_state_dict(plateau.best_weights)
    return losses


def _targets(network: Network, examples: Examples, *, regroup: bool = False) -> Tensor:
    """A clusterer is given its own groups, so that no true label reaches its loss."""
    if not isinstance(network, Clusterer):
        return torch.as_tensor(examples.label, device=network.mean.device)
    if not network.clustering:
        return torch.zeros(len(examples), dtype=torch.int64, device=network.mean.device)
    embedding = _embed(network, examples)
    if regroup:
        network.regroup(embedding)
    return network.classify(embedding)


@torch.no_grad()
def _embed(network: Network, examples: Examples) -> Tensor:
    return torch.cat([network.embed(windows) for _, windows in _in_order(network, examples)])


@torch.no_grad()
def _loss(network: Network, examples: Examples) -> float:
    targets = _targets(network, examples)
    sums = (
        len(rows) * network.loss(windows, targets[rows]).item()
        for rows, windows in _in_order(network, examples)
    )
    return sum(sums) / len(examples)


def _in_order(network: Network, examples: Examples) -> Iterator[tuple[Ints, Tensor]]:
    network.eval()
    for rows in np.array_split(np.arange(len(examples)), math.ceil(len(examples) / 128)):
        yield rows, torch.as_tensor(examples.windows.take(rows), device=network.mean.device)
