"""Operators' decisions on the hearth's advice. A piece of advice is known by its furnace and its time."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select

from tuyere.storage.schema.advice import advice_decisions

AdviceKey = tuple[str, datetime]


@dataclass(frozen=True)
class Decision:
    accepted: bool
    reason: str
    by: str
    at: datetime


def add(connection: Connection, furnace: str, time: datetime, decision: Decision) -> None:
    connection.execute(insert(advice_decisions).values(furnace=furnace, time=time, **asdict(decision)))


def find_all(connection: Connection, advice: Collection[AdviceKey]) -> dict[AdviceKey, Decision]:
    """Return the decisions that have been made on some pieces of advice."""
    if not advice:
        return {}
    furnaces, times = map(set, zip(*advice, strict=True))
    column = advice_decisions.c
    rows = connection.execute(select(advice_decisions).where(column.furnace.in_(furnaces), column.time.in_(times)))
    return {(furnace, time): Decision(*values) for furnace, time, *values in rows if (furnace, time) in advice}
