"""The one reader of users' tables: delimited text, Parquet and workbooks."""

from gazesim.importers.tables.header import Column, name_key
from gazesim.importers.tables.open import SUFFIXES, read_sheets, read_table
from gazesim.importers.tables.table import FrameTable, Table

__all__ = ["SUFFIXES", "Column", "FrameTable", "Table", "name_key", "read_sheets", "read_table"]
