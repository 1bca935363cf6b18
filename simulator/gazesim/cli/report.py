from pathlib import Path
from typing import Annotated

import typer


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULTS...", help="A folder from `gazesim run`. Several are set side by side."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where the report goes.  [default: the results' folder; for several, reports/side-by-side]",
        ),
    ] = None,
    timelines: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="How many sessions get a timeline.  [default: 24]")
    ] = None,
) -> None:
    """Draw the report again from saved results, with every figure at one- and two-column width."""
    from gazesim.report.writing import TIMELINES, write_report, write_side_by_side
    from gazesim.study import load_results

    studies = [load_results(folder) for folder in folders]
    if len(studies) == 1:
        out = out or folders[0]
        write_report(studies[0], out, complete=True, timelines=TIMELINES if timelines is None else timelines)
    else:
        out = out or Path("reports", "side-by-side")
        write_side_by_side(studies, out)
    print(f"Report: {out / 'index.html'}")
