"""Draw the frontier in docs/policies.md: python scripts/draw_frontier.py reports/benchmark"""

import sys

import gazesim
from gazesim.report import plot_frontier, select

POLICIES = [
    *("none", "one-off", "mac-gaze", "novelty", "mac-gaze-tuned", "novelty-tuned"),
    *("one-off-bayes", "novelty-bayes", "adaptive"),
]

if __name__ == "__main__":
    results = gazesim.load_results(sys.argv[1])
    axes = plot_frontier(select(results, at={"sessions.people.profile": "dynamic"}, policies=POLICIES))
    axes.figure.savefig("docs/figures/frontier.png", dpi=200)
