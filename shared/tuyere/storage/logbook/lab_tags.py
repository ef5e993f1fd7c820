"""The tags that a typed analysis may have."""

from sqlalchemy import Connection

from tuyere.plant.tag_types import Kind, Tag
from tuyere.plant.tags import TAGS
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.catalogue import TagCatalogue


def lab_tags(connection: Connection, entry: FurnaceEntry) -> dict[str, Tag]:
    """Return the lab's known tags, those that the config names, and any others that have come in analyses."""
    catalogue = TagCatalogue(connection, entry)
    declared = [name for name in (*TAGS, *entry.plant.tags) if entry.plant.tag(name).kind is Kind.LAB]
    sent = [name for name in catalogue.stored if catalogue.kind(name) is Kind.LAB]
    return {name: entry.plant.tag(name) for name in (*declared, *sent) if not catalogue.describe(name).derived}
