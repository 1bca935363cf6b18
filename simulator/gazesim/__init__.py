"""A discrete-event simulator for recalibration policies in mobile gaze tracking."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazesim.calibrators import Calibrator as Calibrator
    from gazesim.errors import InputError as InputError
    from gazesim.recording import load_recording as load_recording
    from gazesim.study import load_results as load_results
    from gazesim.study import run as run
    from gazesim.triggers import Phone as Phone
    from gazesim.triggers import Request as Request
    from gazesim.triggers import Trigger as Trigger

# Names load on first use, so that the command line starts without NumPy.
_HOMES = {
    "Calibrator": "calibrators",
    "InputError": "errors",
    "Phone": "triggers",
    "Request": "triggers",
    "Trigger": "triggers",
    "load_recording": "recording",
    "load_results": "study",
    "run": "study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in ("report", "testing"):
        return import_module(f"gazesim.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'gazesim' has no attribute '{name}'")
    return getattr(import_module(f"gazesim.{_HOMES[name]}"), name)
