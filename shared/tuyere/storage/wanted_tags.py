"""The tags that are stored even if a furnace has reached its limit of tags."""

from collections.abc import Set

from sqlalchemy import Connection, Engine, select

from tuyere.plant import tag_limit
from tuyere.plant.tags import known_tag
from tuyere.storage import furnaces
from tuyere.storage.database import upsert
from tuyere.storage.models import registry
from tuyere.storage.schema.furnaces import reserved_tags


def load(database: Engine, furnace: str, topic: str) -> set[str]:
    """Return the tags that the config or an active model names, and those that the API has reserved."""
    with database.connect() as connection:
        return _named_by_config_or_model(connection, furnace) | _reserved(connection, furnace, topic)


def reserve(connection: Connection, furnace: str, topic: str, tags: list[str]) -> Set[str]:
    """Reserve room for these tags, in order, as far as the limit allows. Returns all the tags that will be stored.

    The furnace must be locked.
    """
    reserved = _reserved(connection, furnace, topic)
    stored = reserved | set(furnaces.tags_by_topic(connection, furnace).get(topic, ()))
    named = _named_by_config_or_model(connection, furnace)
    before = len(reserved)
    for tag in tags:
        if tag not in stored and (len(stored) < tag_limit.MAX_TAGS_KEPT or tag in named or known_tag(tag)):
            stored.add(tag)
            reserved.add(tag)
    if len(reserved) > before:
        upsert(connection, reserved_tags, [{"furnace": furnace, "topic": topic, "tags": sorted(reserved)}])
    return stored


def _named_by_config_or_model(connection: Connection, furnace: str) -> set[str]:
    entry = furnaces.find(connection, furnace)
    modelled = {tag for manifest in registry.active(connection, furnace).values() for tag in manifest.tags}
    return modelled | set(entry.tags if entry else ())


def _reserved(connection: Connection, furnace: str, topic: str) -> set[str]:
    return set(connection.scalar(select(reserved_tags.c.tags).filter_by(furnace=furnace, topic=topic)) or ())
