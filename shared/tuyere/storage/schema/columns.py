"""The `metadata` that every table joins, and the column types and helpers that they use."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import BigInteger, Column, Enum, Integer, LargeBinary, MetaData, String, Table, Text, TypeDecorator
from sqlalchemy.dialects import mysql
from sqlalchemy.engine import Dialect

from tuyere.durations import from_microseconds, to_microseconds

metadata = MetaData()

SERIAL = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts up only a column of exactly that type
_LONG_TEXT = Text().with_variant(mysql.LONGTEXT(), "mysql")
LONG_BYTES = LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")


class Instant(TypeDecorator[datetime]):
    """An aware time, kept as microseconds since 1970 so that no database rounds it or shifts its zone."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else to_microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_microseconds(value)


class Json(TypeDecorator[Any]):
    """Kept as text, because MySQL's own JSON type reorders keys and changes the last digit of some numbers."""

    impl = _LONG_TEXT
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return to_json(value, fallback=dict).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and from_json(value)


class Document(TypeDecorator[Any]):
    """JSON that is read back as the type `form`, or as None."""

    impl = Json
    cache_ok = True

    def __init__(self, form: Any) -> None:
        super().__init__()
        self.form = form
        self._adapter = TypeAdapter[Any](form | None)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return self._adapter.validate_python(value)


def table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, *parts, **options)


def enum_type(enum: type[StrEnum]) -> Enum:
    return Enum(enum, native_enum=False, length=16, values_callable=lambda members: [m.value for m in members])


def key_column(name: str, length: int = 32) -> Column[Any]:
    return Column(name, String(length), primary_key=True)


def now_column(name: str) -> Column[Any]:
    return Column(name, Instant, nullable=False, default=lambda: datetime.now(UTC))
