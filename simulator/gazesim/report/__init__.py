"""Results → figures, tables, a page and exports."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazesim.report.view import select as select
    from gazesim.report.writing import write_report as write_report

# Names load on first use, so that a run without a report never imports Matplotlib.
_HOMES = {"select": "view", "write_report": "writing"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazesim.report' has no attribute '{name}'")
    return getattr(import_module(f"gazesim.report.{_HOMES[name]}"), name)
