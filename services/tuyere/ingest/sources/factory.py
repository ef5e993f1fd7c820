"""A source from its settings."""

from tuyere import settings as environment
from tuyere.ingest.sources.source import Source
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.plant.config import Plant
from tuyere.plant.sources import FolderSettings, HistorianSettings, OpcUaSettings


def open_source(plant: Plant, name: str) -> Source:
    """It does not connect until it is used. Raises InputError if its variables cannot be used."""
    settings, password = plant.sources[name], environment.SourceCredentials.load(name).secret
    if isinstance(settings, FolderSettings):
        from tuyere.ingest.sources.folder import FolderSource

        return FolderSource(plant, settings)
    tags = TagMap(plant, name)
    if isinstance(settings, OpcUaSettings):
        from tuyere.ingest.sources.opcua.source import OpcUaSource

        return OpcUaSource(settings, tags, password)

    from tuyere.ingest.sources.sql.connection import SqlConnection
    from tuyere.ingest.sources.sql.historian import HistorianTable
    from tuyere.ingest.sources.sql.mixed import table_source
    from tuyere.ingest.sources.sql.table import SqlTable

    link = SqlConnection(settings.url, password, settings.timeout_s)
    if isinstance(settings, HistorianSettings):
        return table_source(HistorianTable(settings, tags, link))
    return table_source(SqlTable(settings, tags, settings.time_zone or plant.time_zone, link))
