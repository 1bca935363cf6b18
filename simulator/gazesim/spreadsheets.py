"""Tables for a spreadsheet, which would run a cell that starts like a formula."""

import re
from pathlib import Path

import polars as pl

_FORMULA = r"^([=+\-@\t\r])"


def as_text(cell: str) -> str:
    """With a leading apostrophe, if it starts like a formula."""
    return re.sub(_FORMULA, r"'\1", cell)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Cells of text and the columns' names go as `as_text` has them."""
    cells = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    cells.rename(as_text).write_csv(path)
