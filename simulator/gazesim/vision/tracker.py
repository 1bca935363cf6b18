"""MediaPipe's face landmarker, following every face through consecutive pictures."""

import ctypes
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mediapipe as mp
import numpy as np
from mediapipe.tasks.python.components.containers.landmark_c import NormalizedLandmarkC
from mediapipe.tasks.python.vision.face_landmarker import FaceLandmarkerResultC

from gazesim.arrays import Floats
from gazesim.vision.face_model import FaceModel
from gazesim.vision.mesh import KEPT
from gazesim.vision.pictures import Picture, turned

MAX_FACES = 4
COUNT_EVERY = 15
_SETTLING_LOOKS = 2

# MediaPipe smooths landmarks over time, which delays every saccade, but not between frames an hour apart.
_STEP_MS = 3_600_000
_STDERR = threading.Lock()
_vision = mp.tasks.vision


class Tracker:
    """Finds the landmarks of consecutive pictures.

    While MediaPipe has fewer faces than it was asked for, it searches every picture, which is slower and
    shifts the landmarks. So it is asked for as many as there are, counted every `COUNT_EVERY` pictures and
    whenever one is lost.
    """

    def __init__(self, model: FaceModel) -> None:
        self._model = model
        self._detector = _detector(model)
        self._landmarker = _landmarker(model, faces=1)
        self._asked = 1
        self._pictures = self._followed = self._stamp_ms = 0

    def close(self) -> None:
        self._detector.close()
        self._landmarker.close()

    def reset(self) -> None:
        """Become as new. Making a tracker for every chunk is slower, and fragments the heap."""
        self._ask_for(1)
        # A picture without a face clears all that MediaPipe carries from one to the next.
        self._landmarks(mp.Image(mp.ImageFormat.SRGB, np.zeros((8, 8, 3), np.uint8)))
        self._pictures = self._followed = 0

    def faces(self, picture: Picture) -> Floats:
        """Faces × kept points × 3."""
        image = mp.Image(mp.ImageFormat.SRGB, picture)
        if self._pictures % COUNT_EVERY == 0 or self._followed < self._asked:
            self._ask_for(max(len(self._detector.detect(image).detections), self._followed, 1))
        found = self._landmarks(image)
        if len(found) != self._followed:
            # A face just lost may only have jumped, and a new one settles after a few looks.
            for _ in range(_SETTLING_LOOKS):
                found = self._landmarks(image)
        self._pictures, self._followed = self._pictures + 1, len(found)
        height, width = picture.shape[:2]
        return np.asarray((found - (0.5, 0.5, 0)) * (width, height, width) / max(width, height), np.float32)

    def _ask_for(self, faces: int) -> None:
        if (faces := min(faces, MAX_FACES)) != self._asked:
            self._landmarker.close()
            self._landmarker, self._asked, self._followed = _landmarker(self._model, faces), faces, 0

    def _landmarks(self, image: Any) -> Floats:
        """`detect_for_video` without its 478 Python objects a face, which are slow and hold the GIL.

        This reaches into the binding, whose version is pinned. A test compares it with the public call.
        """
        self._stamp_ms += _STEP_MS
        library, result = self._landmarker._lib, FaceLandmarkerResultC()
        library.MpFaceLandmarkerDetectForVideo(
            self._landmarker._handle, image._image_ptr, None, self._stamp_ms, ctypes.byref(result)
        )
        found = np.empty((result.face_landmarks_count, len(KEPT), 3))
        for row, face in enumerate(result.face_landmarks[: len(found)]):
            raw = ctypes.string_at(face.landmarks, face.landmarks_count * ctypes.sizeof(NormalizedLandmarkC))
            found[row] = np.frombuffer(raw, np.float32).reshape(face.landmarks_count, -1)[KEPT, :3]
        library.MpFaceLandmarkerCloseResult(ctypes.byref(result))
        return found


def upright_turns(model: FaceModel, samples: Iterable[Picture]) -> int:
    """The counterclockwise quarter turns that stand the face upright in the first samples that show one."""
    scores = []
    with _detector(model) as detector:
        for picture in samples:
            images = (mp.Image(mp.ImageFormat.SRGB, turned(picture, turns)) for turns in range(4))
            score = [
                max(map(_upright_score, detector.detect(image).detections), default=0) for image in images
            ]
            if any(score):
                scores.append(score)
            if len(scores) == 5:
                break
    return int(np.sum(scores, axis=0).argmax()) if scores else 0


def _upright_score(face: Any) -> float:
    right_eye, left_eye = face.keypoints[:2]
    level = left_eye.x - right_eye.x > abs(left_eye.y - right_eye.y) / 2
    return float(face.categories[0].score) if level else 0.0


def _detector(model: FaceModel) -> Any:
    options = _vision.FaceDetectorOptions(mp.tasks.BaseOptions(model_asset_buffer=model.detector))
    with _silenced():
        return _vision.FaceDetector.create_from_options(options)


def _landmarker(model: FaceModel, faces: int) -> Any:
    weights = mp.tasks.BaseOptions(model_asset_buffer=model.landmarker)
    options = _vision.FaceLandmarkerOptions(weights, _vision.RunningMode.VIDEO, num_faces=faces)
    with _silenced():
        return _vision.FaceLandmarker.create_from_options(options)


@contextmanager
def _silenced() -> Iterator[None]:
    """MediaPipe's C++ code logs to standard error whenever a task is made, and has no setting against it."""
    with _STDERR, Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
