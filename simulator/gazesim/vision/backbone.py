"""The interface of a backbone that looks at pixels, and how one is named."""

import runpy
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gazesim.arrays import Floats
from gazesim.digests import file_sha256
from gazesim.errors import InputError, suggest
from gazesim.recording import Head
from gazesim.vision.crops import Crops

LANDMARKS = "landmarks"


class Backbone(ABC):
    """Crops → gaze. Subclass it, and import with `--backbone FILE.py:CLASS`.

    Positions are centimetres from the camera, x to the user's right and y down. `head` may hold the last two
    layers, for the calibrator to start from. `trained_on` lists people as `SessionInfo.person` does. Outputs
    are cached only under a `digest`, which must then change with the weights and any code in other files.
    """

    face_px: int = 224
    eye_px: int = 112
    head: Head | None = None
    trained_on: tuple[str, ...] = ()
    digest: str | None = None

    @abstractmethod
    def estimate(self, crops: Crops) -> tuple[Floats, Floats]:
        """A row of x, y and a row of features for each frame of a batch. Calls never overlap."""


def load_backbone(name: str | None) -> Backbone | None:
    """None stands for the landmark backbone, which needs no pixels."""
    if name is None or name.lower() == LANDMARKS:
        return None
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py"):
        return _plug_in(Path(file), class_name)
    if name.endswith(".py"):
        raise InputError(f"--backbone {name} names no class. Write {name}:CLASS.")
    from gazesim.vision.deep.trained import TrainedBackbone

    return TrainedBackbone(name)


def _plug_in(file: Path, class_name: str) -> Backbone:
    if not file.is_file():
        raise InputError(f"{file} does not exist. Check the path after --backbone.")
    sys.path.append(str(file.resolve().parent))
    with users_code(str(file)):
        defined = runpy.run_path(str(file))
    found = {
        name: value
        for name, value in defined.items()
        if isinstance(value, type) and issubclass(value, Backbone) and not value.__abstractmethods__
    }
    if class_name not in found:
        raise InputError(
            f"{file} has no gazesim.vision.Backbone named '{class_name}' with an estimate method. "
            + suggest(class_name, found)
        )
    with users_code(f"{class_name}()"):
        backbone = found[class_name]()
    if backbone.digest is not None:
        backbone.digest = f"{backbone.digest}-{class_name}-{file_sha256(file)[:32]}"
    return backbone


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """What a backbone raises becomes one message, with the last place outside installed packages."""
    try:
        yield
    except Exception as error:
        places = [
            f" ({Path(frame.filename).name}, line {frame.lineno})"
            for frame in traceback.extract_tb(error.__traceback__)
            if not frame.filename.startswith(("<", sys.prefix, sys.base_prefix, str(Path(__file__).parent)))
        ]
        raise InputError(f"{name} raised {type(error).__name__}: {error}{''.join(places[-1:])}.") from error
