"""The furnaces a database knows, and how far their data has come."""

from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any, Self

from sqlalchemy import Connection, select

from tuyere.messages.results import FeedStatus
from tuyere.plant.config import USUAL_SHIFTS, Furnace, Plant
from tuyere.storage.database import upsert
from tuyere.storage.schema.furnaces import feeds, furnaces, seen_tags


class DataOrigin(StrEnum):
    """Where a furnace's data comes from. Screens say so, lest any other be taken for a live plant."""

    PLANT = "plant"
    REPLAY = "replay"
    SIMULATED = "simulated"


@dataclass(frozen=True)
class FurnaceEntry:
    """`tags` and `settings` are the config's tags and its section for this furnace, so that whoever trains needs none.

    `recording` identifies the last replay begun, so that it can be told from another when it is run again.
    `shifts` are the times at which one begins.
    """

    id: str
    name: str
    time_zone: str
    source: DataOrigin
    tags: dict[str, dict[str, Any]] = field(default_factory=dict)
    recording: str | None = None
    shifts: str = " ".join(USUAL_SHIFTS)
    settings: dict[str, Any] | None = None

    @classmethod
    def of(cls, plant: Plant, furnace: str, source: DataOrigin, before: Self | None) -> Self:
        """What the config says, over what was known before."""
        own = plant.furnaces.get(furnace) or (before.furnace if before else Furnace())
        name = own.name or (before.name if before else furnace)
        tags = {
            tag: {"label": plant.tag(tag).label, "unit": plant.tag(tag).unit} | described.model_dump(exclude_none=True)
            for tag, described in plant.tags.items()
        }
        tags = (before.tags if before else {}) | tags
        return cls(
            furnace,
            name,
            plant.time_zone,
            source,
            tags,
            shifts=" ".join(plant.shifts),
            settings=own.model_dump(exclude={"columns"}, exclude_defaults=True),
        )

    @property
    def furnace(self) -> Furnace:
        return Furnace.model_validate(self.settings or {})

    @property
    def plant(self) -> Plant:
        return Plant.model_validate({"time_zone": self.time_zone, "tags": self.tags})


def register(connection: Connection, entry: FurnaceEntry) -> None:
    upsert(connection, furnaces, [asdict(entry)])


def registered(connection: Connection, only: str | None = None) -> dict[str, FurnaceEntry]:
    """Every furnace, or only one, by id, in order."""
    query = select(*(furnaces.c[own.name] for own in fields(FurnaceEntry))).order_by(furnaces.c.id)
    rows = connection.execute(query if only is None else query.filter_by(id=only))
    return {row.id: FurnaceEntry(**{**row._asdict(), "source": DataOrigin(row.source)}) for row in rows}


def find(connection: Connection, furnace: str) -> FurnaceEntry | None:
    return registered(connection, furnace).get(furnace)


def lock(connection: Connection, furnace: str) -> None:
    """Have changes to a furnace take turns. It must come before the transaction reads anything else."""
    connection.execute(select(furnaces.c.id).filter_by(id=furnace).with_for_update())


def feed(connection: Connection, furnace: str) -> FeedStatus | None:
    row = connection.execute(select(feeds).where(feeds.c.furnace == furnace)).first()
    return FeedStatus(**row._asdict()) if row else None


def tags_by_topic(connection: Connection, furnace: str) -> dict[str, list[str]]:
    """By topic."""
    query = select(seen_tags.c.topic, seen_tags.c.tags).where(seen_tags.c.furnace == furnace)
    return dict(connection.execute(query).all())
