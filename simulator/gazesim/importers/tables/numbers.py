"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from typing import Literal

import polars as pl

Mark = Literal["point", "comma", "both", "unknown"]

MISSING = re.compile(r"(?i)(?:[-–—]?|[-+]?(?:nan|inf|infinity|∞)|n/?a|null|none|#n/a|#[a-z/0]+[!?])")
_SPACES = r"[ \u00a0\u202f\u2009']"
_THOUSANDS = {
    "point": r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$",
    "comma": r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(rf"[-+−]?(?:\d|{_SPACES})*([.,])\d+(?:[eE][-+−]?\d+)?")


def decimal_mark(cells: Iterable[str]) -> Mark:
    """The decimal mark that these cells prove. One such as 1,234 proves nothing."""
    marks: set[str] = set()
    for cell in cells:
        if (fraction := _FRACTION.fullmatch(cell)) and not _EITHER.fullmatch(cell):
            marks.add(fraction[1])
        elif not fraction:
            grouped = {
                "." if mark == "point" else "," for mark in _THOUSANDS if re.match(_THOUSANDS[mark], cell)
            }
            marks |= grouped
    if len(marks) == 1:
        return "point" if "." in marks else "comma"
    return "both" if marks else "unknown"


def respell(cells: pl.Series, mark: Mark) -> pl.Series:
    """Cells with numbers in the plain spelling, and null where one is missing. Other text stays as it is.

    Where the mark is unknown, 1,234 stays too: it can be a thousand or one.
    """
    if mark != "comma" and cells.cast(pl.Float64, strict=False).is_finite().sum() == cells.count():
        return cells
    cells = cells.str.strip_chars(' \t\u00a0"').str.replace_all("−", "-", literal=True)
    cell = pl.first()
    spaced = cell.str.contains(rf"^[-+]?\d{{1,3}}({_SPACES}\d{{3}})+([.,]\d*)?$")
    spelled = (
        pl.when(cell.str.contains(f"^{MISSING.pattern}$"))
        .then(None)
        .when(spaced)
        .then(cell.str.replace_all(_SPACES, "").str.replace(",", ".", literal=True))
    )
    if mark in _THOUSANDS:
        grouping = "," if mark == "point" else "."
        whole = cell.str.replace_all(grouping, "", literal=True).str.replace(",", ".", literal=True)
        spelled = spelled.when(cell.str.contains(_THOUSANDS[mark])).then(whole)
    elif mark == "unknown":
        spelled = spelled.when(cell.str.contains(f"^{_EITHER.pattern}$")).then(cell)
    return cells.to_frame().select(spelled.otherwise(cell.str.replace(",", ".", literal=True))).to_series()


def why_not_a_number(cell: str) -> str:
    if _EITHER.fullmatch(cell.strip()):
        return "whose comma may mark decimals or thousands. Save the table with decimal points."
    return "which is not a number. Correct the cell, or empty it."
