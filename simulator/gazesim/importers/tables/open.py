"""Opening a table, whatever its format."""

from pathlib import Path

import polars as pl

from gazesim.errors import InputError
from gazesim.importers.tables.header import find_layout
from gazesim.importers.tables.table import FrameTable, Table
from gazesim.importers.tables.text import SAMPLE_LINES, TextTable

_WORKBOOKS = {".xls", ".xlsx", ".xlsm", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", *_WORKBOOKS}


def read_table(path: Path, name: str | None = None) -> Table:
    """Open a file that holds one table. `name` stands for the file in messages."""
    tables = [table for table in read_sheets(path, name).values() if table.columns]
    filled = [table for table in tables if any(column.numeric for column in table.columns)] or tables
    if not filled:
        raise InputError(f"{name or path} is empty. Export it again.")
    if len(filled) > 1:
        raise InputError(
            f"{name or path} has {len(filled)} sheets with data. Save the one you mean by itself."
        )
    return filled[0]


def read_sheets(path: Path, name: str | None = None) -> dict[str, Table]:
    """The tables of a file: a workbook's by sheet, or a single one under the file's stem."""
    name = name or str(path)
    if not path.is_file():
        raise InputError(f"{name} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    if path.suffix.lower() in _WORKBOOKS:
        return _read_workbook(path, name)
    if path.suffix.lower() != ".parquet":
        return {path.stem: TextTable(path, name)}
    try:
        return {path.stem: FrameTable(name, pl.scan_parquet(path, glob=False, hive_partitioning=False))}
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} is not a whole Parquet file ({error}). Save or copy it again.") from None


def _read_workbook(path: Path, name: str) -> dict[str, Table]:
    import fastexcel

    from gazesim.importers.archive import check_zip

    if path.suffix.lower() != ".xls":
        check_zip(path, name)
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        sheets = {
            sheet: workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for sheet in workbook.sheet_names
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is not a whole workbook ({cause}). Save or copy it again.") from None
    tables: dict[str, Table] = {}
    for sheet, cells in sheets.items():
        rows = [[(cell or "").strip() for cell in row] for row in cells.head(SAMPLE_LINES).iter_rows()]
        tables[sheet] = FrameTable(f"{name}, sheet '{sheet}'", cells.lazy(), find_layout(rows))
    return tables
