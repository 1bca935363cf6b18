"""Delimited text. It is parsed a block at a time, so that memory does not hold the file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from gazesim.errors import InputError
from gazesim.importers.tables.header import Column, Rows, find_layout, is_value
from gazesim.importers.tables.numbers import MISSING
from gazesim.importers.tables.table import Table

SAMPLE_LINES = 200
_SAMPLE_BYTES = 1 << 20
_PROVING_ROWS = 50
_BLOCK_BYTES = 1 << 24
_SEPARATORS = ("\t", ";", ",", "|", " ")
_ONE_COLUMN = "\x1f"


class TextTable(Table):
    def __init__(self, path: Path, name: str) -> None:
        with path.open("rb") as file:
            head = file.read(_SAMPLE_BYTES)
        if b"\0" in head:
            raise InputError(f"{name} is not a table in UTF-8 text. Give a CSV UTF-8, Parquet or Excel file.")
        written = head.splitlines(keepends=True)[: None if len(head) < _SAMPLE_BYTES else -1][:SAMPLE_LINES]
        lines = [line.decode("utf-8-sig", errors="replace").rstrip("\r\n") for line in written]
        try:
            self._separator = _separator(lines)
            rows = _split(lines, self._separator)
        except csv.Error as error:
            raise InputError(f"{name} is not a table ({error}). Give a CSV, Parquet or Excel file.") from None
        super().__init__(name, find_layout(rows))
        self._path = path
        self._start = sum(map(len, written[: self.layout.first_row]))
        self._narrowest = min((len(row) for row in rows[self.layout.first_row : -1] if any(row)), default=0)
        if head.startswith(b"\xef\xbb\xbf"):
            self._start = max(self._start, 3)

    def _cells(self, numbers: set[Column], times: set[Column], texts: set[Column]) -> Iterator[pl.DataFrame]:
        kinds: dict[int, type[pl.DataType]] = {column.position: pl.Float64 for column in numbers}
        kinds |= {column.position: _time_type(column) for column in times}
        kinds |= {column.position: pl.String for column in texts}
        line = self.layout.first_row + 1
        for block in self._blocks():
            cells = self._parse(block, kinds).with_row_index("line", line)
            line += len(cells)
            self._check_width(cells)
            yield cells
        if self._ends_in_mid_row(block):
            raise InputError(
                f"{self.name} is cut short: it ends in the middle of line {line - 1}. "
                "Copy the file again, or delete that line."
            )

    def _ends_in_mid_row(self, block: bytes) -> bool:
        """Whether a last line without its line break lacks cells, or digits that all the rows above have."""
        *above, last = block[-_SAMPLE_BYTES:].decode(errors="replace").rsplit("\n", SAMPLE_LINES)
        if not last.strip(self._separator + " `"):
            return False
        *rows, cells = _split([*above[1:], last], self._separator)
        shapes = [_shape(row[-1]) for row in rows if row and is_value(row[-1])]
        fixed = shapes[0] if len(set(shapes)) == 1 and len(shapes) == len(rows) >= _PROVING_ROWS else ""
        clipped = fixed != _shape(cells[-1]) and fixed.startswith(_shape(cells[-1]))
        return len(cells) < self._narrowest or clipped

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, each block under a header of positions with one spare, which shows rows too long."""
        header = self._separator.join(map(str, range(len(self.columns) + 1))).encode() + b"\n"
        with self._path.open("rb") as file, ThreadPoolExecutor(1) as ahead:

            def read() -> bytes:
                return self._tidy(b"".join((header, file.read(_BLOCK_BYTES), file.readline())))

            file.seek(self._start)
            block = read()
            # The next block is read while this one is parsed.
            while file.peek(1):
                following = ahead.submit(read)
                yield block
                block = following.result()
            yield block

    def _tidy(self, block: bytes) -> bytes:
        if b"\r" in block and re.search(rb"\r(?!\n)", block):
            block = re.sub(rb"\r\n?", b"\n", block)
        if self._separator == " " and (b"  " in block or b"\n " in block):
            block = re.sub(rb"(?<=[ \n]) +", b"", block)
        return block

    def _parse(self, block: bytes, kinds: dict[int, type[pl.DataType]]) -> pl.DataFrame:
        spare = len(self.columns)
        commas = self.layout.mark == "comma"

        def parse(kinds: dict[int, type[pl.DataType]], wanted: list[int]) -> pl.DataFrame:
            return pl.read_csv(
                block,
                separator=self._separator,
                schema={str(at): kinds.get(at, pl.String) for at in range(spare + 1)},
                columns=wanted,
                decimal_comma=commas and bool(kinds),
                truncate_ragged_lines=True,
                encoding="utf8" if block.isascii() else "utf8-lossy",
            )

        wanted = [*sorted(kinds), spare]
        # Beside decimal commas a point marks thousands, which only the slower reading as text knows.
        for attempt in ({},) if commas and b"." in block else (kinds, {}):
            try:
                return parse(attempt, wanted)
            except pl.exceptions.PolarsError as error:
                cause = str(error).splitlines()[0][:100]
        raise InputError(
            f"{self.name} is damaged or cut short ({cause}). Look for a quote that is not closed."
        )

    def _check_width(self, cells: pl.DataFrame) -> None:
        spare = cells[str(len(self.columns))]
        if spare.null_count() < len(spare) and len(rows := (spare.str.strip_chars() != "").arg_true()):
            raise InputError(
                f"{self.name}, line {cells['line'][rows[0]]}: the row has more values than the table's "
                f"{len(self.columns)} columns. Correct it; if commas mark decimals, separate with semicolons."
            )


def _time_type(column: Column) -> type[pl.DataType]:
    """Floats only where they keep every nanosecond."""
    if all(re.fullmatch(r"-?\d+", cell) for cell in column.sample):
        return pl.Int64
    small = r"-?\d{1,6}([.,]\d*)?([eE](-\d+|\+?0*[0-5]))?"
    return pl.Float64 if all(re.fullmatch(small, cell) for cell in column.sample) else pl.String


def _shape(cell: str) -> str:
    """What follows a value's whole part, with every digit as 0."""
    return re.sub(r"\d", "0", cell.lstrip("-0123456789"))


def _split(lines: list[str], separator: str) -> Rows:
    if separator == " ":
        lines = [line.strip("# ") for line in lines]
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _separator(lines: list[str]) -> str:
    """The first separator that splits most lines. Commas come late, because they also mark decimals."""
    filled = [line for line in lines if line.strip()]
    later = filled[len(filled) // 2 :]
    for separator in _SEPARATORS:
        rows = _split(later, separator)
        split = Counter(len(row) > 1 for row in rows)
        if split[True] < max(split[False], 1):
            continue
        if separator == " " and not all(is_value(row[0]) or MISSING.fullmatch(row[0]) for row in rows if row):
            continue
        if separator == "," and _is_one_column(filled):
            return _ONE_COLUMN
        return separator
    return _ONE_COLUMN


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are one heading over numbers with decimal commas."""
    others = [line for line in lines if not re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line)]
    return bool(others) and not any("," in line for line in others)
