"""Arrays worked out from pictures, kept by content so that no picture is processed twice."""

import hashlib
import os
import shutil
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazesim.folders import cache_folder, output_file
from gazesim.vision.pictures import Pictures

Arrays = tuple[NDArray[Any], ...]

# NumPy reads a file's header with `ast`, which in Python 3.11 can fail when two threads use it at once.
_READING = threading.Lock()


def content_key(*parts: object) -> str:
    """A name for `parts`, this package's code, and the libraries that read pictures."""
    return hashlib.sha256(repr((_code_version(), parts)).encode()).hexdigest()[:32]


def cached(pictures: Pictures, key: str, part: str, compute: Callable[[], Arrays]) -> Arrays:
    """The stored arrays, or else those of `compute`, which are then stored. A damaged entry is recomputed."""
    path = cache_folder("vision") / pictures.digest / key / f"{part}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file, _READING:
        arrays = tuple(np.lib.npyio.NpzFile(file).values())
        # The cache drops what was used longest ago, and many disks do not record reads.
        os.utime(path)
        return arrays
    arrays = compute()
    # Landmarks show the shape of a face, so they are as private as its pictures.
    path.parents[1].mkdir(0o700, exist_ok=True)
    with output_file(path) as partial:
        np.savez(partial, *arrays)
    return arrays


def location_file(digest: str) -> Path:
    """Where the paths of the pictures with this digest are noted."""
    return cache_folder("pictures") / f"{Path(digest).name}.json"


def forget(pictures: Pictures) -> None:
    """Delete all that the cache holds of these pictures. Call it while their files still exist.

    An interrupted training that used them is deleted too, because it holds crops of the face.
    """
    trainings = [mark.parent for mark in cache_folder("gaze-training").glob(f"*/{pictures.digest}")]
    for folder in (cache_folder("vision") / pictures.digest, *trainings):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    location_file(pictures.digest).unlink(missing_ok=True)


@cache
def _code_version() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    libraries = map(version, ("ai-edge-litert", "av", "mediapipe"))
    return " ".join([hashlib.sha256(sources).hexdigest(), cv2.__version__, *libraries])
