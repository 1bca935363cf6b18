"""SimPy processes: delivery, latency, the calibration's life and the event log."""

from gazesim.engine.log import Event, Replay
from gazesim.engine.session import Session
from gazesim.engine.settings import Settings
from gazesim.engine.simulation import check_needs, replay

__all__ = ["Event", "Replay", "Session", "Settings", "check_needs", "replay"]
