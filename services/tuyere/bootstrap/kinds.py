"""The model kinds: Tuyere's own, and those of installed packages. Each runs as a consumer of the log."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import Connection, Engine

from tuyere.adviser.app import HearthKind
from tuyere.durations import DAY, MINUTE
from tuyere.errors import first_problem, one_line
from tuyere.models.kind import Kinds, ModelKind, ModelSource, Output, require_kind
from tuyere.models.modelfile import KIND_NAME_PATTERN
from tuyere.models.policy import Policy
from tuyere.monitor.app import MonitorKind
from tuyere.runtime.console import print_note
from tuyere.status.app import StatusKind
from tuyere.storage.furnace_cache import FurnaceCache
from tuyere.storage.models.active import ActiveModelCache
from tuyere.streams.log import MessageLog
from tuyere.streams.recovery import RestartPoint
from tuyere.streams.runner import Runner

ENTRY_POINT_GROUP = "tuyere.model_kinds"
# A kind's name is also that of its consumer and its service.
_RESERVED_NAMES = ("reception", "archiver", "ingest", "trainer", "api")


class _KindAttributes(BaseModel):
    """The types of a kind's attributes. The API serves all kinds together, so one wrong type would fail them all."""

    model_config = ConfigDict(from_attributes=True, strict=True, revalidate_instances="always", allow_inf_nan=False)

    name: str
    title: str = Field(min_length=1)
    description: str
    translations: Mapping[str, Mapping[str, str]]
    policy: Policy
    methods: Sequence[Annotated[str, Field(pattern=KIND_NAME_PATTERN)]] = Field(min_length=1)
    outputs: Sequence[Output]
    required_tags: Sequence[str]
    one_of_tags: Sequence[str]
    training_step: timedelta
    has_fixed_step: bool


@cache
def installed_kinds() -> Kinds:
    """Return every kind by name. One that cannot be loaded is reported and left out, so that it stops no other."""
    kinds: dict[str, ModelKind[Any]] = {kind.name: kind for kind in (MonitorKind(), StatusKind(), HearthKind())}
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            kind = entry_point.load()()
            _check(kind, taken=[*kinds, *_RESERVED_NAMES])
            kinds[kind.name] = kind
        except Exception as error:  # it is another package's code
            print_note(f"the model kind {entry_point.value} is left out: {one_line(error)}")
    return kinds


def build_runner(name: str, log: MessageLog, database: Engine) -> Runner[Any]:
    """Build the consumer that runs one kind's step on the log."""
    kind = require_kind(installed_kinds(), name)
    models = ActiveModelCache(database, name, kind.open)

    def find_restart_point(connection: Connection, furnace: str) -> RestartPoint | None:
        last = kind.last_result(connection, furnace)
        return RestartPoint(last.time, kind.end_open_results(connection, furnace, last)) if last else None

    service = kind.service(ModelSource(models.models, models.load, FurnaceCache(database).find, is_in_service=True))
    return Runner(service, log, models, find_restart_point=find_restart_point, poll_wait_s=kind.poll_wait_s)


def _check(kind: object, taken: Sequence[str]) -> None:
    """Raise an error that says what is wrong with a kind, rather than let it fail later in a store."""
    if not isinstance(kind, ModelKind):
        raise TypeError("its entry point must name a subclass of ModelKind")
    if isinstance(kind.required_tags, str):
        raise TypeError(f'its required_tags must be a tuple; write ("{kind.required_tags}",) with the comma')
    try:
        _KindAttributes.model_validate(kind)
    except ValidationError as error:
        raise TypeError(first_problem(error)) from None
    if not re.fullmatch(KIND_NAME_PATTERN, kind.name) or kind.name in taken:
        raise ValueError("its name must be unused, with up to 16 lower-case letters, digits or underscores")
    if kind.service(ModelSource({}, dict[str, Any]().__getitem__, lambda _: None)).name != kind.name:
        raise ValueError("its service must have the kind's name")
    if kind.has_fixed_step and (kind.training_step % MINUTE or not MINUTE <= kind.training_step <= DAY):
        raise ValueError("its step must be whole minutes, and at most a day")
    names = [output.name for output in kind.outputs]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[a-z0-9_]{1,32}", name) for name in names):
        raise ValueError("its outputs' names must differ, with up to 32 lower-case letters, digits or underscores")
