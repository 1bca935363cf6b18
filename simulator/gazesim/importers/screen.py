"""Positions as centimetres from the screen's top left corner."""

import numpy as np
import polars as pl

from gazesim.arrays import Floats
from gazesim.errors import InputError
from gazesim.importers.options import MAX_SCREEN_CM, ImportOptions
from gazesim.importers.streams import Changes, Stream
from gazesim.recording.store import GAZE, TARGET

_TOUCH = ("x", "y")


def to_centimetres(stream: Stream, options: ImportOptions, changes: Changes) -> Stream:
    """Convert a stream's positions, and refuse those that cannot be centimetres on this screen."""
    pairs = [pair for pair in (TARGET, GAZE, _TOUCH) if pair[0] in stream.rows]
    if not pairs:
        return stream
    scale = None
    if options.screen_px is not None and stream.unit not in ("cm", "mm"):
        if options.screen_cm is None:
            raise InputError(
                "--screen-px needs --screen-cm too: the screen's width and height, such as 7.1x15.4."
            )
        scale, origin = np.divide(options.screen_cm, options.screen_px), "pixels"
    elif stream.unit == "mm":
        scale, origin = np.array([0.1, 0.1]), "mm"
    if scale is not None:
        scaled = (pl.col(name) * factor for pair in pairs for name, factor in zip(pair, scale, strict=True))
        stream = stream.with_rows(stream.rows.with_columns(scaled))
        changes[f"{stream.name}: positions converted from {origin}"] += len(stream.rows)
    for pair in pairs:
        points = stream.values(pair)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) and (doubt := _doubt(points, stream.unit, options, estimates=pair == GAZE)):
            low, high = points.min(axis=0), points.max(axis=0)
            raise InputError(
                f"{stream.where}: {pair[0]} runs from {low[0]:.4g} to {high[0]:.4g} and {pair[1]} from "
                f"{low[1]:.4g} to {high[1]:.4g}{'' if scale is None else ' cm once converted'}. {doubt}"
            )
    return stream


def _doubt(points: Floats, unit: str, options: ImportOptions, *, estimates: bool) -> str | None:
    """Why these cannot be centimetres on the screen. Estimates may stray far from it, and targets may not."""
    screen = np.array(options.screen_cm or (MAX_SCREEN_CM, MAX_SCREEN_CM))
    converted = options.screen_px is not None
    usual = np.quantile(np.abs(points), 0.5 if estimates else 0.9, axis=0)
    if not converted and (unit == "px" or (usual > np.minimum(5 * screen.max(), MAX_SCREEN_CM)).any()):
        return "They look like pixels, not centimetres. Give --screen-px WxH and --screen-cm WxH."
    if (np.quantile(np.abs(points), 0.9, axis=0) <= 1).all() and len(np.unique(points, axis=0)) > 4:
        if converted:
            return "They do not look like pixels. If they are centimetres, leave --screen-px out."
        return (
            "They look like fractions of the screen. If they are, give --screen-px 1x1 and --screen-cm WxH."
        )
    outside = ((points < -0.1 * screen) | (points > 1.1 * screen)).any(axis=1)
    if not estimates and options.screen_cm is not None and outside.mean() > 0.05:
        return (
            f"That is off a screen of {screen[0]:g}x{screen[1]:g} cm. Positions count from its top left "
            "corner: check --screen-cm and --screen-px, which are width by height."
        )
    return None
