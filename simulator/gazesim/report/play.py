"""One run in the terminal, paced by the clock. It is simulated first, so the pace cannot change what happens."""

import math
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gazesim.calibrators import CALIBRATORS
from gazesim.clock import SECOND
from gazesim.engine import Replay
from gazesim.engine.log import Event
from gazesim.errors import InputError
from gazesim.metrics import measure
from gazesim.report.names import Naming, describe_point
from gazesim.report.terminal import plain_console
from gazesim.report.text import counted
from gazesim.report.view import EVIDENCE, assumptions
from gazesim.study import PreparedRun, Results

_REFRESH_S = 0.1
_SHORTEST_SLEEP_S = 0.001
_VOTES_OF_S = 4
_RECENT_S = 40
_BARS = "▁▂▃▄▅▆▇█"
_STATES = {
    "postponed": ("waiting for calibration frames", "yellow"),
    "trigger": ("prompted", "yellow"),
    "collect_start": ("collecting", "bold yellow"),
    "collect_end": ("fitting", "cyan"),
    "swap": ("calibrated", "green"),
    "declined": ("declined", "red"),
    "withdrawn": ("request withdrawn", "green"),
    "failed": ("failed", "red"),
}


def play(run: PreparedRun, speed: float = 1, console: Console | None = None, *, at_s: float = 0) -> None:
    """Print each event from `at_s` on when it is due. On a terminal, a live panel stands below them."""
    done = run.replay()
    kind = type(run.calibrator)
    calibrator = next((name for name, known in CALIBRATORS.items() if known is kind), kind.__name__)
    name = f"{run.label} [{calibrator}]" if done.outcomes or run.touches else run.label
    _show(done, name, assumptions(run.hindsight, run.touches), speed, at_s, console or plain_console())


def play_saved(results: Results, run: int, speed: float = 1, *, at_s: float = 0) -> None:
    """The same for a run of saved results, by its number."""
    row = results.runs.row(run, named=True)
    point = {key: row[key] for key in results.shared}
    name = Naming(results, point).label(row["variant"], calibrator=True)
    where = describe_point(results, point)
    about = f" Run {run}{f', at {where}' if where else ''}.{assumptions(row['hindsight'], row['touches'])}"
    _show(results.replay(run), name, about, speed, at_s, plain_console())


def _show(done: Replay, name: str, about: str, speed: float, at_s: float, console: Console) -> None:
    recording, dashboard = done.session.recording, Dashboard(done)
    if not 0 < speed < math.inf:
        raise InputError(f"--speed is {speed:g}. Give a number above 0, such as 1 for the true rate.")
    if not 0 <= at_s <= recording.duration_s:
        raise InputError(
            f"--at is {at_s:g}, and {recording.name} lasts from 0 to {recording.duration_s:g} s."
        )
    console.print(Text(f"{name} on {recording.name}. {EVIDENCE[recording.evidence]}.{about}", "bold"))
    events = [event for event in done.events if event.time_s >= at_s]
    live = Live(console=console, auto_refresh=False)
    try:
        if console.is_terminal:
            live.start()
        for now_s, due in paced(events, recording.duration_s, speed, from_s=at_s):
            if due:
                console.print(Text("\n".join(map(event_line, due))), soft_wrap=True)
            if live.is_started:
                live.update(dashboard.at(now_s), refresh=True)
    finally:
        live.stop()
    console.print(Text(dashboard.verdict()))


def paced(
    events: Sequence[Event],
    end_s: float,
    speed: float,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
    from_s: float = 0,
) -> Iterator[tuple[float, Sequence[Event]]]:
    """The session's time and the events that have come due: at each event, and ten times a second between.

    Every wait aims at a time counted from the start, so slow drawing never adds up to drift.
    """
    times_s = [*(event.time_s for event in events), end_s]
    start, shown = clock() - from_s / speed, 0
    while (now_s := (clock() - start) * speed) < end_s:
        due = bisect_right(times_s, now_s, hi=len(events))
        yield now_s, events[shown:due]
        shown = due
        sleep(min(max(start + times_s[shown] / speed - clock(), _SHORTEST_SLEEP_S), _REFRESH_S))
    yield end_s, events[shown:]


def event_line(event: Event) -> str:
    return f"{event.time_s:9.3f} s  {event.kind:<13}  {' '.join(event.reason.split())}".rstrip()


class Dashboard:
    """A finished run as it stood at any moment."""

    def __init__(self, done: Replay) -> None:
        self._done, self._recording = done, done.session.recording
        measured = measure(done)
        self._row = measured.row
        self._error_cm, frames = measured.tables["timeline"]["error_cm", "frames"].to_numpy().T
        self._frames, self._total_cm = np.cumsum(frames), np.nancumsum(self._error_cm * frames)
        # A deferred request can be withdrawn too, but that ends no attempt.
        ended_s = {outcome.ended_s for outcome in done.outcomes if outcome.status == "withdrawn"}
        self._steps = [
            event
            for event in done.events
            if event.kind in _STATES and (event.kind != "withdrawn" or event.time_s in ended_s)
        ]
        self._prompts_s = [event.time_s for event in done.events if event.kind == "trigger"]

    def at(self, now_s: float) -> Panel:
        labels, end_s = self._recording.labels, self._recording.duration_s
        rows = {
            "activity": Text((labels and labels.at(min(now_s, end_s - 0.001))) or "unlabelled"),
            "votes": Text(self._votes(now_s)),
            "novelty": Text(self._score(now_s)),
            "calibration": self._state(now_s),
            "error": Text(self._errors(now_s)),
        }
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim")
        grid.add_column(no_wrap=True)
        for name, text in rows.items():
            grid.add_row(name, text)
        title = Text(f"{now_s:.1f} of {end_s:.0f} s, {self._recording.evidence}")
        return Panel(Group(grid, ProgressBar(end_s, now_s)), title=title, title_align="left")

    def verdict(self) -> str:
        error_cm = self._row["error_cm"]
        error = "No frame was scored" if error_cm is None else f"Mean error {error_cm:.2f} cm"
        return f"{error}; {counted(len(self._prompts_s), 'prompt')}, {self._row['interrupted_s']:.0f} s interrupted."

    def _votes(self, now_s: float) -> str:
        if (stream := self._done.votes) is None:
            return "not used by this policy"
        first, stop = stream.arrival.searchsorted(np.array([now_s - _VOTES_OF_S, now_s]) * SECOND, "right")
        votes = Counter(stream.votes.classes[label] for label in stream.votes.label[first:stop])
        shares = (f"{name} {count / votes.total():.0%}" for name, count in votes.most_common())
        return ", ".join(shares) or f"none in the last {_VOTES_OF_S} s"

    def _score(self, now_s: float) -> str:
        if not (scores := self._done.scores):
            return "not used by this policy"
        if not (checks := bisect_right(scores, now_s, key=lambda score: score[0])):
            return "not tested yet"
        checked_s, score = scores[checks - 1]
        return f"{score:.2f}" + (f", at {checked_s:.0f} s" if now_s - checked_s > 2 else "")

    def _state(self, now_s: float) -> Text:
        if not (steps := bisect_right(self._steps, now_s, key=lambda event: event.time_s)):
            return Text("none yet")
        latest, prompts = self._steps[steps - 1], bisect_right(self._prompts_s, now_s)
        since = f" ({now_s - latest.time_s:.0f} s), {counted(prompts, 'prompt')} so far"
        return Text.assemble(_STATES[latest.kind], since)

    def _errors(self, now_s: float) -> str:
        """Only whole seconds that have passed, until the end brings the last one."""
        seconds = len(self._error_cm) if now_s >= self._recording.duration_s else int(now_s)
        if not seconds or not self._frames[seconds - 1]:
            return "no frame scored yet" if self._frames[-1] else "no frames to score"
        recent = self._error_cm[max(seconds - _RECENT_S, 0) : seconds]
        top_cm = max(float(np.nan_to_num(recent).max()), 0.01)
        bars = "".join(" " if np.isnan(cm) else _BARS[round((len(_BARS) - 1) * cm / top_cm)] for cm in recent)
        now = "   –" if np.isnan(recent[-1]) else f"{recent[-1]:.2f}"
        return f"{now} cm, mean {self._total_cm[seconds - 1] / self._frames[seconds - 1]:.2f}  {bars}"
