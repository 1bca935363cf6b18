"""Faces → a backbone's features, and its estimate on the screen, for every picture."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from gazesim.arrays import Floats
from gazesim.errors import InputError
from gazesim.recording import Head
from gazesim.vision.backbone import Backbone
from gazesim.vision.cache import Arrays, cached, content_key
from gazesim.vision.crops import batch, crop
from gazesim.vision.faces import Faces
from gazesim.vision.parallel import in_parallel

EXTREME_POSE_DEG = 40.0
_BATCH = 16
_ONE_CALL = threading.Lock()


@dataclass(frozen=True)
class Estimates:
    """A row per picture, NaN where there is no face or its eyes are closed. `gaze` is in screen centimetres.

    `features` and `head` are None when no picture has an estimate.
    """

    gaze: Floats
    features: Floats | None
    head: Head | None


def estimate(
    takes: Sequence[Faces], backbone: Backbone | None, camera_cm: tuple[float, float], jobs: int | None = None
) -> Estimates:
    """The rows of all takes, one after the other. `camera_cm` is from the screen's top left corner."""
    gaze = np.full((sum(len(faces.pictures) for faces in takes), 2), np.nan, np.float32)
    features, first = None, 0
    for faces in takes:
        for numbers, points, rows in filter(None, _parts(faces, backbone, jobs)):
            if features is None:
                features = np.full((len(gaze), rows.shape[1]), np.nan, np.float32)
            gaze[first + numbers], features[first + numbers] = points + camera_cm, rows
        first += len(faces.pictures)
    if features is None or backbone is None or (head := backbone.head) is None:
        return Estimates(gaze, features, None)
    return Estimates(gaze, features, replace(head, b2=head.b2 + np.array(camera_cm, np.float32)))


def count_losses(faces: Faces) -> dict[str, int]:
    """A blink is one unbroken run of pictures with closed eyes. Extreme poses are counted and kept."""
    closed = faces.numbers[~faces.eyes_open]
    return {
        "no_face_frames": len(faces.pictures) - len(faces.numbers),
        "closed_eye_frames": len(closed),
        "blinks": int(np.sum(np.diff(closed, prepend=-2) > 1)),
        "extreme_pose_frames": int(np.sum(faces.geometry.turned_away_deg > EXTREME_POSE_DEG)),
    }


def _parts(faces: Faces, backbone: Backbone | None, jobs: int | None) -> Iterable[Arrays]:
    if backbone is not None:
        description = f"Estimating gaze in {faces.pictures.name}"
        return in_parallel(partial(_of_chunk, faces, backbone), faces.pictures.chunks, description, jobs)
    usable, geometry = faces.eyes_open, faces.geometry
    return (
        [(faces.numbers[usable], geometry.gaze_cm[usable], geometry.features[usable])] if usable.any() else []
    )


def _of_chunk(faces: Faces, backbone: Backbone, chunk: range) -> Arrays:
    run = partial(_run, faces, backbone, chunk)
    if backbone.digest is None:
        return run()
    return cached(content_key(faces.key, backbone.digest), f"gaze-{chunk.start}", run)


def _run(faces: Faces, backbone: Backbone, chunk: range) -> Arrays:
    """Picture numbers, gaze and features; nothing for a chunk without a usable face."""
    cropped = (
        (row, crop(picture, faces.landmarks[row], backbone.face_px, backbone.eye_px))
        for row, picture in faces.read(chunk, faces.eyes_open)
    )
    parts = []
    while some := dict(islice(cropped, _BATCH)):
        with _ONE_CALL:
            gaze, features = (np.array(out, np.float32) for out in backbone.estimate(batch([*some.values()])))
        if gaze.shape != (len(some), 2) or features.ndim != 2 or len(features) != len(some):
            raise InputError(
                f"{type(backbone).__name__}.estimate returned shapes {gaze.shape} and {features.shape} for "
                f"{len(some)} frames. Return a row of x, y and a row of features for each."
            )
        parts.append((faces.numbers[list(some)], gaze, features))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
