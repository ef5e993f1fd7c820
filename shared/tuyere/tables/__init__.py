"""Reading users' tables as they really save them. `docs/reference/files.md` lists the accepted forms."""

from tuyere.plant.date_order import DateOrder
from tuyere.plant.read_options import ReadOptions
from tuyere.tables.events import EventLog, read_events
from tuyere.tables.formats import SUFFIXES
from tuyere.tables.frames import row_times
from tuyere.tables.history import conversions_under_own_names, open_history, read_history
from tuyere.tables.spool import DiskTable, LoadedTable
from tuyere.tables.table import open_table, read_numbers, read_table
from tuyere.tables.values import parse_number

__all__ = [
    "SUFFIXES",
    "DateOrder",
    "DiskTable",
    "EventLog",
    "LoadedTable",
    "ReadOptions",
    "conversions_under_own_names",
    "open_history",
    "open_table",
    "parse_number",
    "read_events",
    "read_history",
    "read_numbers",
    "read_table",
    "row_times",
]
