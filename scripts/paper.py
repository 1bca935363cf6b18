"""The paper's scenarios on people of our choosing, and the rows that the profiles are fitted to."""

import tomllib
from pathlib import Path

import polars as pl

from gazesim.study import run

SCENARIOS = Path(__file__).parents[1] / "scenarios" / "paper"
TABLE_3 = {"steady": "table-3", "dynamic": "table-3b"}
FITTED_ROWS = {
    "steady": {"none": 1.76, "one-off": 1.74, "oracle": 1.54},
    "dynamic": {"none": 2.81, "one-off": 2.69, "oracle": 2.23},
}


def scenario(name, people: range, **user):
    """A scenario as plain data, on other people and with `user` laid over their profile."""
    loaded = tomllib.loads((SCENARIOS / f"{name}.toml").read_text(encoding="utf-8"))
    for entry in loaded["sessions"]:
        entry.update(first_participant=people.start, participants=len(people), user=entry["user"] | user)
    return loaded


def run_whole(study):
    results = run(study)
    if results.failed:
        raise SystemExit(results.runs["reason"].drop_nulls()[0])
    return results


def fitted_rows(profile, people: range, **user):
    """The summary of the three policies that the fit may see. No other policy is run."""
    study = scenario(TABLE_3[profile], people, **user)
    study["policies"] = [policy for policy in study["policies"] if policy["name"] in FITTED_ROWS[profile]]
    return run_whole(study).summary.filter(pl.col("split") == study["protocol"]["split"])
