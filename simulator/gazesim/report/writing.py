"""A report's files: the page, `figures/` and `tables/`."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gazesim.folders import output_folder, output_part
from gazesim.progress import track
from gazesim.report.contents import Section, study_sections
from gazesim.report.figures.chart import FORMATS, WIDTH_IN
from gazesim.report.page import Page
from gazesim.report.side_by_side import named, side_by_side_sections
from gazesim.report.text import file_names
from gazesim.spreadsheets import write_csv
from gazesim.study import Results

TIMELINES = 24

_ENTRIES = ("index.html", "figures", "tables")


def write_report(
    results: Results,
    folder: str | os.PathLike[str] | None = None,
    *,
    complete: bool = False,
    timelines: int = TIMELINES,
) -> None:
    """Write the report into the results' own folder, or into another that is new or holds an earlier report.

    A `complete` one has each figure at both widths. Otherwise each has the width that suits it, and the
    timelines after the first are SVG only. Up to `timelines` sessions get one.
    """
    folder = Path(folder or results.folder)
    beside_results = folder.resolve() == results.folder
    with (
        output_part(folder, "results", _ENTRIES) if beside_results else output_folder(folder, "report") as new
    ):
        page = Page(results.name, results.manifest.description, {results.name: results})
        _write(new, page, study_sections(results, timelines), complete=complete)


def write_side_by_side(studies: Sequence[Results], folder: str | os.PathLike[str]) -> None:
    """Write one report that sets several studies next to each other."""
    by_name = named(studies)
    with output_folder(Path(folder), "report") as new:
        page = Page("Side by side", ", ".join(by_name), by_name)
        _write(new, page, side_by_side_sections(by_name), complete=True)


def _write(folder: Path, page: Page, sections: Sequence[Section], *, complete: bool) -> None:
    sections = _with_file_names(sections)
    parts = [part for section in sections for part in section.parts]
    for name in ("figures", "tables"):
        (folder / name).mkdir()
    for chart in track([chart for part in parts for chart in part.charts], "Drawing"):
        write_csv(chart.data, folder / "figures" / f"{chart.name}.csv")
        formats = FORMATS if complete or not chart.one_of_many else ["svg"]
        for columns in WIDTH_IN if complete else [chart.columns]:
            with _one_garbage_collection():
                chart.save(folder / "figures" / f"{chart.name}-{columns}col", columns, formats)
    for table in (table for part in parts for table in part.tables):
        table.save(folder / "tables" / table.name)
    page.write(folder, sections)


@contextmanager
def _one_garbage_collection() -> Iterator[None]:
    """A figure's many objects would set off collections of the whole heap, which take a tenth of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.collect(0)
            gc.enable()


def _with_file_names(sections: Sequence[Section]) -> list[Section]:
    """A figure's name can hold a session's, or a swept key."""
    charts = (chart for section in sections for part in section.parts for chart in part.charts)
    names = iter(file_names(chart.name for chart in charts))
    return [
        replace(
            section,
            parts=[
                replace(part, charts=[replace(chart, name=next(names)) for chart in part.charts])
                for part in section.parts
            ],
        )
        for section in sections
    ]
