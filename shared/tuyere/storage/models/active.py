"""A running service's view of which furnaces there are, and of their active models."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from sqlalchemy import Engine, func, select

from tuyere.models.modelfile import ModelFile, ModelKind
from tuyere.storage.models import registry
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.models import activations

ModelT = TypeVar("ModelT")


class ActiveModelCache(Generic[ModelT]):
    """Holds the furnaces' ids. `models` stays one mapping, so a service that is given it sees each change.

    A model is in it only after `open_model`, so that one which cannot be opened stops only its own furnace.
    """

    def __init__(self, database: Engine, opens: tuple[ModelKind, Callable[[ModelFile], ModelT]] | None = None) -> None:
        self.database = database
        self.models: dict[str, ModelT] = {}
        self._opens = opens
        self._furnaces: dict[str, None] = {}
        self._active: dict[str, str] = {}
        self._opened: dict[str, ModelT] = {}
        self._counts: tuple[int, ...] = ()

    def __contains__(self, furnace: object) -> bool:
        return furnace in self._furnaces

    def __iter__(self) -> Iterator[str]:
        return iter(self._furnaces)

    def active_id(self, furnace: str) -> str | None:
        return self._active.get(furnace)

    def open_model(self, furnace: str) -> None:
        """Put the furnace's active model in `models`, if it has one."""
        if furnace in self._active:
            self.models[furnace] = self.stored(self._active[furnace])

    def stored(self, model_id: str) -> ModelT:
        """Any model of its kind, active or not. What an id stands for never changes, so a pure step may ask."""
        assert self._opens
        if model_id not in self._opened:
            with self.database.connect() as connection:
                self._opened[model_id] = self._opens[1](registry.load(connection, model_id))
        return self._opened[model_id]

    def refresh(self) -> None:
        """Both tables only grow, so one cheap query tells that nothing has changed."""
        sizes = (select(func.count()).select_from(table).scalar_subquery() for table in (furnaces, activations))
        with self.database.connect() as connection:
            if (counts := tuple(connection.execute(select(*sizes)).one())) == self._counts:
                return
            self._furnaces = dict.fromkeys(connection.scalars(select(furnaces.c.id).order_by(furnaces.c.id)))
            active = registry.active_ids(connection, self._opens[0]) if self._opens else {}
        self._opened = {key: self._opened[key] for key in self._opened.keys() & set(active.values())}
        self._active = active
        self._counts = counts
