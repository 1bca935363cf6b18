"""Users' labels as they go into figures, file names and spreadsheets."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

import polars as pl

_FORMULA = r"^([=+\-@\t\r])"
_LONGEST_FILE_NAME = 60


def fold(label: str, width: int, lines: int = 3) -> str:
    """A label on up to `lines` lines. One too long for that loses its middle, since labels differ at their ends."""
    label = " ".join(label.split())
    for keep in range(min(len(label), width * lines), 0, -1):
        head, tail = label[: (keep + 1) // 2], label[len(label) - keep // 2 :]
        short = label if keep == len(label) else f"{head}…{tail}"
        # A no-break space keeps a footnote mark with its word.
        if len(folded := textwrap.wrap(re.sub(" ([†‡])", "\xa0\\1", short), width)) <= lines:
            return "\n".join(folded)
    return label


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def file_names(labels: Iterable[str]) -> list[str]:
    """A name for each label that is safe in any folder, and distinct even where letter case is ignored."""
    names: dict[str, None] = {}
    for label in labels:
        name = stem = re.sub(r"[^a-z0-9_]+", "-", label.lower()).strip("-")[:_LONGEST_FILE_NAME] or "unnamed"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}-{copy}"
        names[name] = None
    return list(names)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """A spreadsheet would run a cell that starts like a formula, so such text gets a leading apostrophe."""
    cells = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    cells.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv(path)
