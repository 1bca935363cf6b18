"""Results → figures, tables, a page and exports."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazesim.report.plots import plot_acceleration as plot_acceleration
    from gazesim.report.plots import plot_change_to_swap as plot_change_to_swap
    from gazesim.report.plots import plot_clusters as plot_clusters
    from gazesim.report.plots import plot_comparison as plot_comparison
    from gazesim.report.plots import plot_error_by_activity as plot_error_by_activity
    from gazesim.report.plots import plot_error_by_calibration as plot_error_by_calibration
    from gazesim.report.plots import plot_error_by_scenario as plot_error_by_scenario
    from gazesim.report.plots import plot_frontier as plot_frontier
    from gazesim.report.plots import plot_price as plot_price
    from gazesim.report.plots import plot_prompts_by_person as plot_prompts_by_person
    from gazesim.report.plots import plot_prompts_by_scenario as plot_prompts_by_scenario
    from gazesim.report.plots import plot_screen_error as plot_screen_error
    from gazesim.report.plots import plot_sweep as plot_sweep
    from gazesim.report.plots import plot_timeline as plot_timeline
    from gazesim.report.view import select as select
    from gazesim.report.writing import write_report as write_report
    from gazesim.report.writing import write_side_by_side as write_side_by_side

# Names load on first use, so that a run without a report never imports Matplotlib.
_HOMES = {
    "plot_acceleration": "plots",
    "plot_change_to_swap": "plots",
    "plot_clusters": "plots",
    "plot_comparison": "plots",
    "plot_error_by_activity": "plots",
    "plot_error_by_calibration": "plots",
    "plot_error_by_scenario": "plots",
    "plot_frontier": "plots",
    "plot_price": "plots",
    "plot_prompts_by_person": "plots",
    "plot_prompts_by_scenario": "plots",
    "plot_screen_error": "plots",
    "plot_sweep": "plots",
    "plot_timeline": "plots",
    "select": "view",
    "write_report": "writing",
    "write_side_by_side": "writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazesim.report' has no attribute '{name}'")
    return getattr(import_module(f"gazesim.report.{_HOMES[name]}"), name)
