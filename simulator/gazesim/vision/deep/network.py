"""What both networks share: the face grid's layers, and the last two, which become a recording's head."""

import numpy as np
import torch
from torch import Tensor, nn

from gazesim.recording import Head
from gazesim.vision.crops import GRID, Crops


class GazeNetwork(nn.Module):
    """Crops → features → 128 → centimetres from the camera."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.grid = nn.Sequential(nn.Flatten(), dense(GRID * GRID, 256), dense(256, 128))
        self.hidden = nn.Linear(features, 128)
        self.out = nn.Linear(128, 2)

    def join(self, face: Tensor, eyes: Tensor, grid: Tensor) -> Tensor:
        """The features. Pixels run from 0 to 1, and `eyes` has each frame's right and left eye in turn."""
        raise NotImplementedError

    def forward(self, crops: Crops) -> tuple[Tensor, Tensor]:
        """Gaze and features."""
        eyes = np.stack([crops.right_eye, crops.left_eye], axis=1).reshape(-1, *crops.left_eye.shape[1:])
        face, both, grid = (
            torch.from_numpy(part).to(self.out.bias.device) for part in (crops.face, eyes, crops.grid)
        )
        features = self.join(_channels_first(face), _channels_first(both), self.grid(grid.float()))
        return self.out(self.hidden(features).relu()), features

    def head(self) -> Head:
        layers = (self.hidden.weight.T, self.hidden.bias, self.out.weight.T, self.out.bias)
        return Head(*(layer.detach().cpu().numpy().copy() for layer in layers))


def dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())


def best_device() -> torch.device:
    return torch.device(
        "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    )


def _channels_first(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2) / 255
