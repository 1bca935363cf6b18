"""What accuracy costs: error against interruption, and each policy's cost as the price of a prompt rises."""

from functools import partial

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from gazesim.report.figures.chart import Chart, Drawn
from gazesim.report.figures.parts import AXIS_LABELS, MOST_LINES, estimates, round_ticks, segments, with_ends
from gazesim.report.figures.style import INK, MUTED, Look, looks, policy_looks
from gazesim.report.view import View
from gazesim.study.frontier import lowest_costs, undominated

_MOST_POINTS = 200


def frontier(view: View) -> Chart | None:
    if (data := _trade_offs(shown := view.at_most(_MOST_POINTS))) is None:
        return None
    caption = (
        "Lower left is better. The frontier joins the policies that no other beats on both counts; "
        "those with hindsight or touches take no part in it."
    )
    few = data.height <= MOST_LINES
    key, styles = ("variant", looks(shown)) if few else ("policy", policy_looks([view.results]))
    rivals = _rivals(data)
    unbeaten = undominated(*rivals["error_cm", "interrupted_share"].to_numpy().T) if rivals.height else []
    data = data.with_columns(
        on_frontier=pl.col("variant").is_in(rivals["variant"].filter(unbeaten).implode())
    )
    grounds = shown.grounds() + (shown.intervals("Lines") if few else " A point per variant.")
    draw = partial(_draw_frontier, data, key, styles)
    return Chart(
        "frontier", "Error against interruption", caption, grounds + view.omissions(shown), data, draw
    )


def price(view: View) -> Chart | None:
    shown = view.at_most(MOST_LINES)
    if (data := _trade_offs(shown)) is None or _rivals(data).height < 2:
        return None
    caption = (
        "Cost is error plus the weight times the share of time interrupted. Where two lines cross, those "
        "policies break even. The weight is an assumption, so read off the one you believe."
    )
    data = data["variant", "hindsight", "touches", "error_cm", "interrupted_share"]
    draw = partial(_draw_price, data, looks(shown), view.weight_cm)
    grounds = shown.grounds() + view.omissions(shown)
    return Chart("price", "Cost by the price of an interruption", caption, grounds, data, draw)


def _trade_offs(view: View) -> pl.DataFrame | None:
    if not (view.has("error_cm") and view.has("interrupted_share")):
        return None
    rows = view.summary.drop_nulls(["error_cm", "interrupted_share"])
    about = ["policy", "variant", "hindsight", "touches", "people"]
    return rows.select(*about, *with_ends("error_cm", "interrupted_share")) if rows.height > 1 else None


def _rivals(data: pl.DataFrame) -> pl.DataFrame:
    return data.filter(hindsight=False, touches=False)


def _draw_frontier(data: pl.DataFrame, key: str, styles: dict[str, Look], ax: Axes, narrow: bool) -> Drawn:
    keys: list[Artist] = []
    for (name,), rows in data.partition_by(key, as_dict=True).items():
        look = styles[name]
        error, *errors = estimates(rows, "error_cm")
        share, *shares = (100 * values for values in estimates(rows, "interrupted_share"))
        if key == "variant":
            faint = {"color": look.colour, "linewidth": 0.7, "alpha": 0.5}
            segments(ax, (share, share), (errors[0], errors[1]), **faint)
            segments(ax, (shares[0], shares[1]), (error, error), **faint)
        ax.plot(share, error, linestyle="", markersize=5, zorder=3, **look.point)
        keys.append(look.key())
    if (best := data.filter("on_frontier").sort("interrupted_share")).height > 1:
        keys += ax.plot(
            100 * best["interrupted_share"], best["error_cm"], INK, linewidth=0.7, label="frontier"
        )
    ax.set(xlabel="Time interrupted (%)", ylabel=AXIS_LABELS["error_cm"])
    return _finish(ax, keys, narrow)


def _draw_price(
    data: pl.DataFrame, styles: dict[str, Look], weight_cm: float | None, ax: Axes, narrow: bool
) -> Drawn:
    error, share = _rivals(data)["error_cm", "interrupted_share"].to_numpy().T
    turns = [start for _, start, _ in lowest_costs(error, share)]
    # A turn far beyond any plausible weight would squeeze the others into a corner.
    usual = max(weight_cm or 0, 1)
    end = 1.25 * max(2 * usual, *(turn for turn in turns if turn <= 10 * usual))
    keys: list[Artist] = []
    for at, (variant, start, slope) in enumerate(data["variant", "error_cm", "interrupted_share"].rows()):
        weights = end * np.array([0, (at + 1) / (data.height + 1), 1])
        look = styles[variant]
        ax.plot(weights, start + slope * weights, markevery=[1], **look.line | look.point)
        keys.append(look.key(line=True))
    if weight_cm is not None:
        keys.append(ax.axvline(weight_cm, color=MUTED, linewidth=0.7, linestyle=":", label="assumed weight"))
    top = max(float((error + share * end).min()), *data["error_cm"])
    bottom = float(data["error_cm"].to_numpy().min())
    spread = max(top - bottom, 0.02 * top, 0.001)
    ax.set(xlim=(0, end), ylim=(max(bottom - 0.08 * spread, 0), top + 0.7 * spread))
    ax.set(xlabel="Weight of an interrupted second (cm)", ylabel=AXIS_LABELS["cost_cm"])
    return _finish(ax, keys, narrow)


def _finish(ax: Axes, keys: list[Artist], narrow: bool) -> Drawn:
    ax.xaxis.set_major_locator(round_ticks(6 if narrow else 10))
    ax.yaxis.set_major_locator(round_ticks(6))
    ax.grid()
    return Drawn(1.75 if narrow else 2.6, keys)
