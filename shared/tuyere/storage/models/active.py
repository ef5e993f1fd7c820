"""A running service's view of which furnaces there are, and of their active models."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from sqlalchemy import Engine, func, select

from tuyere.models.modelfile import ModelFile
from tuyere.storage.models import registry
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.models import activations

ModelT = TypeVar("ModelT")

# Without a condition, MySQL starts threads to count the rows, which costs ten times as much.
_SIZES = select(
    select(func.count()).where(furnaces.c.id > "").scalar_subquery(),
    select(func.count()).where(activations.c.id > 0).scalar_subquery(),
)


class ActiveModelCache(Generic[ModelT]):
    """Iterates over the ids of the furnaces. Given a kind and how to open its files, it also caches their models.

    `models` is always the same mapping, so a service that holds it sees each change. A model is put in it only by
    `open_model`, so that a model which cannot be opened stops only its own furnace.
    """

    def __init__(
        self, database: Engine, kind: str | None = None, open_file: Callable[[ModelFile], ModelT] | None = None
    ) -> None:
        self.database = database
        self.models: dict[str, ModelT] = {}
        self._kind = kind
        self._open_file = open_file
        self._furnaces: dict[str, None] = {}
        self._active: dict[str, str] = {}
        self._opened: dict[str, ModelT] = {}
        self._counts: tuple[int, ...] = ()

    def __contains__(self, furnace: object) -> bool:
        return furnace in self._furnaces

    def __iter__(self) -> Iterator[str]:
        return iter(self._furnaces)

    @property
    def is_kind_unused(self) -> bool:
        """Whether it was given a kind, and no furnace has an active model of that kind."""
        return bool(self._kind) and not self._active

    @property
    def version(self) -> int:
        """A number that rises when `refresh` finds a new furnace or activation."""
        return sum(self._counts)

    def active_id(self, furnace: str) -> str | None:
        return self._active.get(furnace)

    def open_model(self, furnace: str) -> None:
        """Put the furnace's active model in `models`, if it has one."""
        if furnace in self._active:
            self.models[furnace] = self.load(self._active[furnace])

    def load(self, model_id: str) -> ModelT:
        """Return any model of the kind by its id. A model never changes, so a pure step may call this."""
        assert self._open_file
        if model_id not in self._opened:
            with self.database.connect() as connection:
                self._opened[model_id] = self._open_file(registry.load(connection, model_id))
        return self._opened[model_id]

    def refresh(self) -> None:
        """Notice new furnaces and activations. Both tables only grow, so their sizes show whether there are any."""
        with self.database.connect() as connection:
            if (counts := tuple(connection.execute(_SIZES).one())) == self._counts:
                return
            self._furnaces = dict.fromkeys(connection.scalars(select(furnaces.c.id).order_by(furnaces.c.id)))
            active = registry.active_ids(connection, self._kind) if self._kind else {}
        self._opened = {key: self._opened[key] for key in self._opened.keys() & set(active.values())}
        self._active = active
        self._counts = counts
