"""The queries on a plant's table, long or wide."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Select, case, column, false, literal_column, or_, select, text
from sqlalchemy.sql.elements import TextClause

from tuyere.errors import listing, suggestion
from tuyere.ingest.sources.source import BATCH_VALUES, SourceError, SourceProbe
from tuyere.ingest.sources.sql.connection import SqlConnection
from tuyere.ingest.sources.sql.rows import Cells, QueryResult, interpret
from tuyere.ingest.sources.sql.timestamps import TimestampCodec
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.plant.sources import SqlSettings

# A repeated hour cannot be read in parts.
MAX_VALUES_AT_ONCE = 5_000_000
SURVEYED_VALUES = 10_000
_ROLES = ("time", "changed", "tag", "value", "id", "quality", "event", "text")
_ORACLE_LIST, _CELLS_JUDGED = 1000, 100


class SqlTable:
    """Any method may raise SourceError. Columns may be named in any letter case, and tags as the database allows."""

    def __init__(self, settings: SqlSettings, tags: TagMap, zone: str, link: SqlConnection) -> None:
        self.settings, self.tags, self.link = settings, tags, link
        self._zone = ZoneInfo(zone)
        self._headings: dict[str, str] = {}
        self._clocks: dict[str, TimestampCodec] = {}

    def between(self, start: datetime, end: datetime, *, changed: bool = False) -> QueryResult | None:
        """The rows dated, or else last changed, from `start` to `end` inclusive. None if they are too many for once."""
        role = "changed" if changed else "time"
        if not (clock := self._clock(role)):
            return QueryResult()
        low, high = clock.bounds(start, end)
        is_whole = clock.is_repeated(clock.local(start)) or clock.is_repeated(clock.local(end))
        most = self._rows_for(MAX_VALUES_AT_ONCE if is_whole else BATCH_VALUES)
        rows = self.link.rows(self.query(role, low, high).limit(most + 1))
        if len(rows) > most:
            return None
        found = self._interpret(rows)
        return found if changed else found.within(start, end)

    def last_before(self, time: datetime, names: Collection[str]) -> QueryResult:
        """The newest earlier row of each name."""
        if not names or not (clock := self._clock("time")):
            return QueryResult()
        earlier = [self._column("time") < clock.write(clock.local(time).replace(microsecond=0)), *self._recent(time)]
        groups = [[name] for name in names] if self.settings.tag else [[]]
        return self._interpret([row for group in groups for row in self._newest(group, 1, *earlier)])

    def probe(self, now: datetime) -> SourceProbe:
        if not self._clock("time"):
            return SourceProbe([], skew_s=self.link.skew_s(), notes=["it has no rows"])
        most = self._rows_for(SURVEYED_VALUES)
        found = self._interpret(self._newest(list(self.tags), most)[::-1])
        if self.settings.tag:
            matched = {sample.name for sample in found.samples}
            others = sorted({str(row.tag) for row in self._newest([], most) if self.tags.named(row.tag) not in matched})
        else:
            used = {self._heading(name) for name in [*self._named().values(), *self._values()]}
            others = [heading for heading in self._headings.values() if heading not in used]
        return self._surveyed(found, now, others, {})

    def only(self, names: Iterable[str]) -> Self:
        """The same table, for some of its tags."""
        part = copy(self)
        part.tags = self.tags.only(names)
        return part

    def close(self) -> None:
        """Forget its shape too, which may be what was wrong."""
        self._headings, self._clocks = {}, {}
        self.link.close()

    def query(self, role: str, low: Any, high: Any) -> Select[Any]:
        return self._select(list(self.tags)).where(self._column(role) >= low, self._column(role) < high)

    def is_good(self, cells: Cells) -> bool:
        return not self.settings.good or _plain(cells["quality"]) in map(_plain, self.settings.good)

    def _surveyed(
        self, found: QueryResult, now: datetime, others: Sequence[str], units: Mapping[str, str]
    ) -> SourceProbe:
        silent = self.tags.keys() - {sample.name for sample in found.samples}
        older = self.last_before(now, silent if self.settings.tag else ())
        samples = sorted([*older.samples, *found.samples], key=lambda sample: sample.time)
        return SourceProbe(samples, others, units, self.link.skew_s(), sorted(found.notes | older.notes))

    def _newest(self, names: list[str], most: int, *conditions: ColumnElement[bool]) -> list[Any]:
        time = self._column("time")
        return self.link.rows(
            self._select(names).where(*conditions or [time.is_not(None)]).order_by(time.desc()).limit(most)
        )

    def _recent(self, time: datetime) -> list[ColumnElement[bool]]:
        """How far back a value may be looked for."""
        return []

    def _select(self, names: list[str]) -> Select[Any]:
        columns = [self._column(role).label(role) for role in self._named()]
        columns += [column(self._heading(name)).label(f"v{n}") for n, name in enumerate(self._values())]
        query = self._from(select(*columns))
        if self.settings.tag and names:
            size = _ORACLE_LIST if self.settings.url.startswith("oracle") else len(names)
            lists = (self._column("tag").in_(names[at : at + size]) for at in range(0, len(names), size))
            query = query.where(or_(*lists))
        return query

    def _from(self, query: Select[Any]) -> Select[Any]:
        """As a subquery, a statement that is not a SELECT cannot run."""
        settings = self.settings
        origin = _verbatim(settings.table or f"({str(settings.query).rstrip().rstrip(';')}\n) source_rows")
        query = query.select_from(origin)
        return query.where(_verbatim(f"({settings.where}\n)")) if settings.where else query

    def _interpret(self, rows: Sequence[Any]) -> QueryResult:
        clocks = {role: clock for role in self._named() if role in ("time", "changed") and (clock := self._clock(role))}
        fields = [*self._named(), *(f"v{n}" for n in range(len(self._values())))]
        found = interpret(
            [dict(zip(fields, row, strict=True)) for row in rows], self.tags, self._values(), clocks, self.is_good
        )
        if not self.settings.tag and (absent := [name for name in self.tags if name not in self._values()]):
            found.notes.add(f"it has no column {listing(absent)}; correct the tag map")
        return found

    def _clock(self, role: str) -> TimestampCodec | None:
        """None while there are no rows to show it."""
        if role not in self._clocks:
            cell = self._column(role)
            some = self._from(select(cell)).where(cell.is_not(None)).limit(_CELLS_JUDGED)
            if rows := self.link.rows(some.order_by(cell.desc())) + self.link.rows(some):
                self._clocks[role] = TimestampCodec.like([row[0] for row in rows], self._zone)
        return self._clocks.get(role)

    def _rows_for(self, values: int) -> int:
        return max(200, values // max(1, len(self._values())))

    def _named(self) -> dict[str, str]:
        return {role: name for role in _ROLES if (name := getattr(self.settings, role))}

    def _values(self) -> list[str]:
        """The mapped columns of a wide table. One that is not there costs only itself."""
        return [] if self.settings.tag else [name for name in self.tags if name.casefold() in self._probe()]

    def _column(self, role: str) -> ColumnElement[Any]:
        own: ColumnElement[Any] = column(self._heading(self._named()[role]))
        if role != "changed":
            return own
        # A row that was never changed may have NULL there, or a zero date.
        return case((own > self._column("time"), own), else_=self._column("time"))

    def _heading(self, name: str) -> str:
        if name.casefold() not in self._probe():
            raise SourceError(f"it has no column {name!r}; {suggestion(name, self._headings.values())}")
        return self._headings[name.casefold()]

    def _probe(self) -> dict[str, str]:
        if not self._headings:
            empty = self._from(select(literal_column("*"))).where(false())
            self._headings = {heading.casefold(): heading for heading in self.link.columns(empty)}
        return self._headings


def _verbatim(sql: str) -> TextClause:
    return text(sql.replace(":", r"\:"))


def _plain(quality: object) -> str:
    """
    >>> _plain(192.0), _plain(" Good "), _plain(True)
    ('192', 'good', '1')
    """
    return str(+quality if isinstance(quality, bool) else quality).strip().casefold().removesuffix(".0")
