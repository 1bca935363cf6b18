"""What the training loop and the engine need of a network."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from gazesim.motion.networks.layers import DROPOUT, Decoder

RECONSTRUCTION_SHARE = 0.3


class Network(nn.Module, ABC):
    """Windows come as (batch, 200, 3) in m/s².

    They are z-normalised with the training set's `mean` and `sd`, which are stored with the weights.
    A window's own statistics would erase gravity, and with it the difference between postures.
    Whatever has a row per class belongs to `output`, the one part that fine-tuning onto other classes renews.
    """

    encoder: nn.Sequential
    head: nn.Module
    output: nn.Module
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

    def embed(self, windows: Tensor) -> Tensor:
        """A vector for each window."""
        return self.pool(self.encoder(self.signal(windows)))

    def pool(self, maps: Tensor) -> Tensor:
        return maps.mean((2, 3))

    def scores(self, embedding: Tensor) -> Tensor:
        """A logit for each vector and class."""
        logits: Tensor = self.output(self.head(embedding))
        return logits

    def classify(self, embedding: Tensor) -> Tensor:
        return self.scores(embedding).argmax(1)

    @abstractmethod
    def loss(self, windows: Tensor, targets: Tensor) -> Tensor:
        """What training minimises."""


class SupervisedAutoencoder(Network):
    """An encoder of 256 channels by 13 steps, which feeds both a classifier and a decoder.

    The reconstruction error is a mean over elements: the paper's sum over 600 would drown the classifier.
    """

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        self.head = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Dropout(DROPOUT))
        self.output = nn.Linear(512, classes)
        self.decoder = Decoder(256)

    def loss(self, windows: Tensor, targets: Tensor) -> Tensor:
        signal = self.signal(windows)
        maps = self.encoder(signal)
        reconstruction = mse_loss(self.decoder(maps), signal)
        classification = cross_entropy(self.scores(self.pool(maps)), targets)
        return RECONSTRUCTION_SHARE * reconstruction + (1 - RECONSTRUCTION_SHARE) * classification
