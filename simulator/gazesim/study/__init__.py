"""Scenario → runs → results: the grid, the cache, workers, statistics and tuning."""

from gazesim.study.comparisons import compare
from gazesim.study.intervals import MIN_PEOPLE, mean_interval
from gazesim.study.jobs import Prepared
from gazesim.study.loading import open_scenario, parse_overrides
from gazesim.study.results import Results, load_results
from gazesim.study.running import prepare_run, run
from gazesim.study.summary import summarise

__all__ = [
    "MIN_PEOPLE",
    "Prepared",
    "Results",
    "compare",
    "load_results",
    "mean_interval",
    "open_scenario",
    "parse_overrides",
    "prepare_run",
    "run",
    "summarise",
]
