"""`index.html`: one file, with no script and nothing to fetch."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from gazesim.report.contents import Section
from gazesim.report.tables.table import Best
from gazesim.study import Results

# As base64 they grow by a third, which leaves the page under 10 MB.
_MOST_FIGURE_BYTES = 6_000_000
_MOST_ROWS = 60


def write_page(
    folder: Path,
    title: str,
    description: str,
    sections: Sequence[Section],
    studies: Mapping[str, Results],
    formats: Sequence[str],
    widths: Sequence[int] | None,
) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["best"] = lambda cell: isinstance(cell, Best)
    environment.filters["json"] = lambda value: json.dumps(value, indent=2, ensure_ascii=False)
    here = files("gazesim.report")
    page = environment.from_string((here / "page.html").read_text(encoding="utf-8")).render(
        title=title,
        description=description,
        sections=sections,
        studies=studies,
        formats=formats,
        widths=widths,
        pictures=_pictures(folder, sections),
        most_rows=_MOST_ROWS,
        css=(here / "page.css").read_text(encoding="utf-8"),
    )
    (folder / "index.html").write_text(page, encoding="utf-8")


def _pictures(folder: Path, sections: Sequence[Section]) -> dict[str, str]:
    """Each figure as base64, in the page's order for as long as there is room. The others are linked."""
    pictures, room = {}, _MOST_FIGURE_BYTES
    for chart in (chart for section in sections for part in section.parts for chart in part.charts):
        svg = (folder / "figures" / f"{chart.name}-{chart.columns}col.svg").read_bytes()
        if len(svg) <= room:
            pictures[chart.name], room = b64encode(svg).decode(), room - len(svg)
    return pictures
