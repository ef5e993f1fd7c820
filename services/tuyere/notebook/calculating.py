"""Derived and calculated tags from a DataFrame, as `tuyere calculate` gives them from files."""

import pandas as pd

from tuyere import tables
from tuyere.errors import Interface, messages_for
from tuyere.notebook.reading import FilePath, PlantReader, warn
from tuyere.tables.file_history import FileHistory


def calculate(
    frame: pd.DataFrame, *, config: FilePath | None = None, furnace: str | None = None, time_zone: str | None = None
) -> pd.DataFrame:
    """Return every derived tag that a table allows, and the config's calculated tags, in the plant's time zone."""
    from tuyere.reports.calculated import CalculatedTable

    with messages_for(Interface.PYTHON):
        reader = PlantReader.from_parameters(config, furnace, time_zone, date_order=None)
        tags = reader.read_frame(frame)
        unmapped = reader.furnace.model_copy(update={"columns": {}})  # its columns are tags already
        with tables.open_history([tags], reader.plant, unmapped) as table:
            calculated = CalculatedTable(FileHistory(table, reader.plant, reader.furnace_id, reader.furnace))
            warn(*calculated.notes())
            result = pd.concat(calculated.pieces(lambda _: None))
    return result.tz_convert(reader.plant.time_zone).rename_axis("time")
