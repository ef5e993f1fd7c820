"""Reads users' files and DataFrames. `docs/reference/files.md` lists the accepted forms.

The entry points are in `history` (several files as a furnace's tags), `as_written` (one file under its own names)
and `events` (an event log). `file_history` turns a result into messages. There are four stages, each a package:

1. `formats` opens text, a workbook, Parquet or a DataFrame as a `Grid` of cells.
2. `layout` finds the header and the time column, and decides what each other column is for.
3. `scanning` reads every row into times and numbers, and drops the values of bad quality.
4. `sorting` merges the rows of all files by time, into a `DiskTable`.

All stages use `cells`, which says what a single cell or heading means. Rows wait on disk between stages (`spill`).
"""

from tuyere.tables.as_written import open_table, read_numbers, read_table
from tuyere.tables.events import read_events
from tuyere.tables.history import open_history, read_history
from tuyere.tables.sorting.disk_table import DiskTable

__all__ = ["DiskTable", "open_history", "open_table", "read_events", "read_history", "read_numbers", "read_table"]
