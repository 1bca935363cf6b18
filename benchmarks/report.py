"""What the report adds to a run, and how closely `play` keeps to the clock.

python benchmarks/report.py [SCENARIO]
"""

import io
import sys
import tempfile
import time
from pathlib import Path

from rich.console import Console

import gazesim

PLAYED_S = 20


def time_report(scenario: str, folder: Path) -> None:
    """The first report pays for importing Matplotlib, as it does in `gazesim run`."""
    results = gazesim.run(scenario, folder)
    for command, complete in (("gazesim run", False), ("gazesim report", True)):
        wall, cpu = time.perf_counter(), time.process_time()
        gazesim.report.write_report(results, complete=complete)
        print(
            f"{command}: {time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU) for "
            f"{len(list(folder.glob('figures/*')))} files in figures/ and a page of "
            f"{(folder / 'index.html').stat().st_size / 1e6:.1f} MB, from {results.runs.height} runs"
        )


class Stopwatch(io.StringIO):
    """A terminal that notes when each piece of text reaches it."""

    def __init__(self) -> None:
        super().__init__()
        self.written: list[tuple[float, str]] = []

    def write(self, text: str) -> int:
        self.written.append((time.monotonic(), text))
        return len(text)


def time_play() -> None:
    from gazesim.engine import replay
    from gazesim.report.play import event_line, play
    from gazesim.study import prepare_run

    sessions = [{"participants": 1, "script": [{"activity": "sitting", "duration_s": PLAYED_S}]}]
    scenario = {"sessions": sessions, "policies": [{"name": "periodic", "interval_s": 8}]}
    run, terminal = prepare_run(scenario, "periodic"), Stopwatch()
    events = replay(run.session, run.trigger, run.calibrator, run.settings).events
    play(prepare_run(scenario, "periodic"), 1, Console(file=terminal, force_terminal=True, width=120))
    started = terminal.written[0][0]
    late_ms = [
        1000
        * (next(at for at, text in terminal.written if event_line(event) in text) - started - event.time_s)
        for event in events
    ]
    print(f"play: {len(events)} events in {PLAYED_S} s came {min(late_ms):.0f} to {max(late_ms):.0f} ms late")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_report(sys.argv[1] if len(sys.argv) > 1 else "commute", Path(scratch, "results"))
    time_play()
