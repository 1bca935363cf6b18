"""What the training loop and the engine need of a network."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn


class Network(nn.Module, ABC):
    """Windows come as (batch, 200, 3) in m/s².

    They are z-normalised with the training set's `mean` and `sd`, which are stored with the weights.
    A window's own statistics would erase gravity, and with it the difference between postures.
    """

    mean: Tensor
    sd: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3))
        self.register_buffer("sd", torch.ones(3))

    def signal(self, windows: Tensor) -> Tensor:
        """Normalised windows as (batch, 3, 1, 200).

        As pictures one row high they keep their channels last in memory, where convolutions are fastest.
        """
        return ((windows - self.mean) / self.sd)[:, None].permute(0, 3, 1, 2)

    @abstractmethod
    def embed(self, windows: Tensor) -> Tensor:
        """A vector for each window."""

    @abstractmethod
    def classify(self, embedding: Tensor) -> Tensor:
        """A class for each vector."""

    @abstractmethod
    def loss(self, windows: Tensor, labels: Tensor) -> Tensor:
        """What training minimises."""
