from pathlib import Path
from typing import Annotated

import typer

Scenario = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A scenario file, or the name of a ready one such as commute."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting, as in latency.fit_s=5. May be repeated."
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


def command(
    scenario: Scenario,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the results go.  [default: reports/NAME]")
    ] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write the results' tables only.")] = False,
) -> None:
    """Run a scenario, print the policies side by side, and write results and a report."""
    from gazesim import report, study
    from gazesim.report.terminal import print_results

    document = study.open_scenario(scenario, study.parse_overrides(assignments or []))
    out = out or Path("reports", document.name)
    write_report = None if no_report else report.write_report
    results = study.run(document, out, jobs=jobs, scheduler=scheduler, report=write_report)
    print_results(results)
    print(f"\nResults: {out}" if no_report else f"\nReport: {out / 'index.html'}")
    if results.failed:
        raise typer.Exit(1)
