"""A report's files."""

from pathlib import Path

from gazesim.report.figures.timeline import timeline
from gazesim.report.text import file_names, write_csv
from gazesim.report.view import views
from gazesim.study import Results


def write_report(results: Results, folder: Path) -> None:
    (folder / "figures").mkdir()
    sessions = [(view, session) for view in views(results) for session in view.sessions][:12]
    charts = [chart for view, session in sessions if (chart := timeline(view, session))]
    for chart, name in zip(charts, file_names(chart.name for chart in charts), strict=True):
        chart.save(folder / "figures" / f"{name}-2col", 2, ["png"])
        write_csv(chart.data, folder / "figures" / f"{name}.csv")
