"""When to calibrate. One algorithm a file."""

from gazesim.triggers.adaptive import Adaptive
from gazesim.triggers.base import Trigger
from gazesim.triggers.classifier import Classifier
from gazesim.triggers.drift import Drift
from gazesim.triggers.mac_gaze import MacGaze
from gazesim.triggers.never import Never, OneOff
from gazesim.triggers.novelty import Novelty
from gazesim.triggers.oracle import Oracle
from gazesim.triggers.phone import Phone
from gazesim.triggers.records import FIRST, Costs, Outcome, Request, Votes
from gazesim.triggers.timers import Periodic, Schedule

TRIGGERS: dict[str, type[Trigger]] = {
    "none": Never,
    "one-off": OneOff,
    "periodic": Periodic,
    "schedule": Schedule,
    "oracle": Oracle,
    "classifier": Classifier,
    "novelty": Novelty,
    "mac-gaze": MacGaze,
    "drift": Drift,
    "adaptive": Adaptive,
}

__all__ = [
    "FIRST",
    "TRIGGERS",
    "Adaptive",
    "Classifier",
    "Costs",
    "Drift",
    "MacGaze",
    "Never",
    "Novelty",
    "OneOff",
    "Oracle",
    "Outcome",
    "Periodic",
    "Phone",
    "Request",
    "Schedule",
    "Trigger",
    "Votes",
]
