"""The tags that are stored however many others a furnace has sent."""

from collections.abc import Set

from sqlalchemy import Connection, Engine, select

from tuyere.plant import tag_limit
from tuyere.plant.tags import known_tag
from tuyere.storage import furnaces
from tuyere.storage.database import upsert
from tuyere.storage.models import registry
from tuyere.storage.schema.furnaces import reserved_tags


def load(database: Engine, furnace: str, topic: str) -> set[str]:
    """Those that the config or an active model names, and those that the API has accepted."""
    with database.connect() as connection:
        return _named(connection, furnace) | _promised(connection, furnace, topic)


def reserve(connection: Connection, furnace: str, topic: str, tags: list[str]) -> Set[str]:
    """Make sure that these tags will be stored, in order, as far as the limit allows. Gives all that will be.

    The furnace must be locked.
    """
    promised = _promised(connection, furnace, topic)
    stored = promised | set(furnaces.tags_by_topic(connection, furnace).get(topic, ()))
    named = _named(connection, furnace)
    before = len(promised)
    for tag in tags:
        if tag not in stored and (len(stored) < tag_limit.MAX_TAGS_KEPT or tag in named or known_tag(tag)):
            stored.add(tag)
            promised.add(tag)
    if len(promised) > before:
        upsert(connection, reserved_tags, [{"furnace": furnace, "topic": topic, "tags": sorted(promised)}])
    return stored


def _named(connection: Connection, furnace: str) -> set[str]:
    entry = furnaces.find(connection, furnace)
    modelled = {tag for manifest in registry.active(connection, furnace).values() for tag in manifest.tags}
    return modelled | set(entry.tags if entry else ())


def _promised(connection: Connection, furnace: str, topic: str) -> set[str]:
    return set(connection.scalar(select(reserved_tags.c.tags).filter_by(furnace=furnace, topic=topic)) or ())
