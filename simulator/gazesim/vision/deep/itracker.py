"""iTracker (Krafka et al., 2016), the paper's second backbone."""

import torch
from torch import Tensor, nn

from gazesim.vision.deep.network import GazeNetwork, dense


class ITracker(GazeNetwork):
    """The eyes share a tower. The features are the 320 that it joins: 128 of eyes, 64 of face, 128 of grid.

    The original subtracts its training set's mean picture; this subtracts mid-grey, and needs no such file.
    """

    def __init__(self, side_px: int) -> None:
        super().__init__(features=320)
        self.eye_tower, self.face_tower = _tower(), _tower()
        width = self.eye_tower(torch.zeros(1, 3, side_px, side_px)).numel()
        self.eyes = dense(2 * width, 128)
        self.face = nn.Sequential(dense(width, 128), dense(128, 64))

    def join(self, face: Tensor, eyes: Tensor, grid: Tensor) -> Tensor:
        both = self.eye_tower(eyes - 0.5).reshape(len(face), -1)
        return torch.cat([self.eyes(both), self.face(self.face_tower(face - 0.5)), grid], dim=1)


def _tower() -> nn.Module:
    def pooled(convolution: nn.Module) -> list[nn.Module]:
        return [convolution, nn.ReLU(), nn.MaxPool2d(3, stride=2), nn.LocalResponseNorm(5)]

    return nn.Sequential(
        *pooled(nn.Conv2d(3, 96, 11, stride=4)),
        *pooled(nn.Conv2d(96, 256, 5, padding=2, groups=2)),
        *(nn.Conv2d(256, 384, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(384, 64, 1), nn.ReLU()),
        nn.Flatten(),
    )
