"""Outside files become recordings."""

from gazesim.importers.options import ImportOptions
from gazesim.importers.sources import Imported, import_source, read_source
from gazesim.importers.tables import Table, read_table

__all__ = ["ImportOptions", "Imported", "Table", "import_source", "read_source", "read_table"]
