"""Two years of one furnace's history, made quickly. It is good for timing, and says nothing of accuracy.

A simulated week goes through the real services. Its rows are then copied into the past, where the raw readings count
as expired. Maintenance makes their verdict rollups and aggregates, as it does after an upgrade.
"""

import time
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import Connection, Engine, Table, delete, insert, literal, select, update

from tuyere.advice.fitting import fit_hearth
from tuyere.bootstrap.data_folder import Stores
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.durations import DAY, HOUR, MINUTE, SECOND, step_end, step_start
from tuyere.logbook.entries import Content, EntryKind
from tuyere.messages.recording import observations
from tuyere.messages.results import Alarm, Clue, Diagnosis
from tuyere.messages.schemas import Record, Topic, ticks
from tuyere.messages.sparse import rows_to_dicts
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import Condition
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.scoring.fitting import fit_status
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage import furnaces
from tuyere.storage.alarms.similar import MAX_SEARCHED
from tuyere.storage.database import upsert
from tuyere.storage.history import index_rollups
from tuyere.storage.models import promotion, registry
from tuyere.storage.results import store
from tuyere.storage.schema import history as history_tables
from tuyere.storage.schema.alarms import handling, journal
from tuyere.storage.schema.columns import Instant
from tuyere.storage.schema.furnaces import feeds
from tuyere.storage.schema.history import archive_hours, rollups, stale_hours, verdict_rollups
from tuyere.storage.schema.logbook import logbook_entries
from tuyere.storage.schema.results import (
    alarms,
    forecasts,
    hours,
    model_outputs,
    output_details,
    sensor_notices,
    verdict_blocks,
)
from tuyere.storage.spans import Span, microseconds

FURNACE = "bf1"
WEEK = 7 * DAY
COPIES = 105
STEP = 10 * SECOND
# This much of the recent past has a reading every second, and the rest one every step.
DENSE = 4 * HOUR
# These are not sent, so that their trends are derived.
UNSENT = ["gas_utilisation", "pressure_drop", "permeability", "top_temperature", "oxygen_enrichment"]
# One of readings, one with a trailing mean, one of analyses, and one of both.
CALCULATED = {
    "stove_loss": {"formula": "cold_blast_pressure - blast_pressure"},
    "mean_gas_utilisation": {"formula": "trailing_mean(gas_utilisation, '8h')"},
    "silicon_and_titanium": {"formula": "hot_metal_si + hot_metal_ti"},
    "silicon_for_coal": {"formula": "hot_metal_si / coal_injection"},
}
SPECIFICATION = {"hot_metal_si": (0.2, 0.7), "hot_metal_temperature": (1470, 1550)}

_RESULTS = [verdict_blocks, hours, forecasts, model_outputs, output_details, history_tables.records]
_ALARMS = [alarms, handling, sensor_notices]


def fill(stores: Stores) -> dict[str, float]:
    """Fill the stores, and return the seconds that each stage took."""
    now = step_start(datetime.now(UTC), STEP)
    week = Span(step_start(now, HOUR) - WEEK, step_start(now, HOUR))
    _install_models(stores.database, week.start)
    stages = {
        "The services score a week": lambda: _feed(stores, Span(week.start, now)),
        "Maintenance rolls that up": lambda: Pipeline(stores).run_maintenance(),
        "It is copied": lambda: _copy_week_into_past(stores.database, week),
        "The logbook is filled": lambda: fill_logbook(stores.database, week.start),
        "Maintenance rolls up the copies": lambda: Pipeline(stores).run_maintenance(),
    }
    seconds = {}
    for name, stage in stages.items():
        began = time.monotonic()
        stage()
        seconds[name] = time.monotonic() - began
    return seconds


def fill_logbook(database: Engine, until: datetime) -> None:
    """Two years of a plant that types every cast, a note each shift and a stoppage each week, beside an hourly log.

    The analyses' records are not passed on, because the copied weeks have their own.
    """
    entries = []
    lines = []
    for hours_back in range(1, 2 * 365 * 24):
        start = until - hours_back * HOUR
        lines.append(Record(type="log", furnace=FURNACE, time=start, id="hourly", text="Taphole 2 is closed"))
        contents = {
            2: Content(EntryKind.ANALYSIS, start, values={"hot_metal_si": 0.42, "hot_metal_s": 0.028}),
            8: Content(EntryKind.NOTE, start, text="The coke is wet, and tuyere 14 is dull. " * 3),
            168: Content(EntryKind.STOPPAGE, start, start + HOUR, text="Tuyere change"),
        }
        entries += [content for every_h, content in contents.items() if hours_back % every_h == 0]
    made = {"furnace": FURNACE, "version": 1, "entered_by": "operator", "entered_at": until, "by": "operator"}
    made |= {"at": until, "reason": "", "is_withdrawn": False, "is_latest": True}
    with database.begin() as connection:
        store(connection, lines)
        upsert(connection, logbook_entries, [made | vars(each) | {"id": str(n)} for n, each in enumerate(entries)])


def add_furnaces(database: Engine, count: int) -> None:
    """Add furnaces up to `count`. Each has the first one's models and last week, but only an hour of verdicts."""
    with database.begin() as connection:
        known = furnaces.registered(connection)
        last = furnaces.feed(connection, FURNACE).clock
        models = [registry.load(connection, one.id) for one in registry.active(connection, FURNACE).values()]
        for name in (f"bf{number + 1}" for number in range(len(known), count)):
            furnaces.register(connection, replace(known[FURNACE], id=name))
            for model in models:
                promotion.install(connection, name, model, last)
            upsert(connection, feeds, [{"furnace": name, "interval_s": 1}])
            for table in [*_RESULTS, *_ALARMS]:
                back = HOUR if table is verdict_blocks else WEEK
                _copy(connection, table, Span(last - back, last), 0, furnace=name)
        # No service runs, and a furnace that is stale would be cheaper to describe.
        connection.execute(update(feeds).values(last_reading_at=datetime.now(UTC) + 10 * MINUTE))


def add_wide_alarms(database: Engine, until: datetime) -> list[str]:
    """Add two furnaces with as many alarms as a search covers, each of 200 signals. Return the last alarms' paths.

    An alarm follows one of 20 patterns of eight leading signals, and has noise in all the others.
    """
    generator = np.random.default_rng(0)
    signals = [f"tuyere_{number}_water_temperature_rise" for number in range(200)]
    patterns = np.zeros((20, len(signals)))
    for pattern in patterns:
        pattern[generator.choice(40, 8, replace=False)] = generator.uniform(20, 100, 8)
    with database.begin() as connection:
        for furnace in "wide1", "wide2":
            furnaces.register(connection, furnaces.FurnaceEntry(furnace, furnace, "UTC", furnaces.DataOrigin.REPLAY))
            sizes = generator.choice(patterns, MAX_SEARCHED) * generator.uniform(0.5, 1.5, (MAX_SEARCHED, len(signals)))
            sizes += generator.exponential(2, sizes.shape)
            times = [until - back * HOUR for back in range(MAX_SEARCHED, 0, -1)]
            diagnosis = Diagnosis(Condition.CHANNELING, [Clue(signal, 2, 1, "K") for signal in signals[:4]])
            made = [
                Alarm(furnace, time, "simulated", 9, contributions, time + MINUTE, State.NORMAL, diagnosis)
                for time, contributions in zip(times, rows_to_dicts(signals, sizes.round(3)), strict=True)
            ]
            store(connection, made)
    return [f"/furnaces/{furnace}/alarms/{time.timestamp():.0f}" for time in times[-20:]]


def _install_models(database: Engine, until: datetime) -> None:
    simulator = Simulator(1)
    furnace = Furnace(**simulator.constants.model_dump())
    month = history(simulator, until - 30 * DAY, until, 20 * MINUTE)
    status = fit_status(month, Plant(), furnace)
    hearth = fit_hearth(month, Plant(), furnace)
    past = simulator.readings(until - 3 * DAY, until, STEP).drop(columns=UNSENT, errors="ignore")
    monitor = fit_monitor(past, Plant(), furnace, step=STEP, method=MonitorMethod.LINEAR)
    with database.begin() as connection:
        entry = furnaces.FurnaceEntry(FURNACE, FURNACE, "UTC", furnaces.DataOrigin.SIMULATED, CALCULATED)
        furnaces.register(connection, replace(entry, settings={"targets": {"specification": SPECIFICATION}}))
        for model in monitor.file, status.file, hearth.file:
            promotion.install(connection, FURNACE, model, until)


def _feed(stores: Stores, span: Span) -> None:
    kinds = [Condition.CHANNELING, Condition.SLIP, Condition.HANGING] * 13
    simulator = Simulator(1, [Episode(kind, span.start + 4 * n * HOUR) for n, kind in enumerate(kinds, 1)])
    pipeline = Pipeline(stores)
    clock = span.start
    while clock < span.end:
        is_dense = span.end - clock <= DENSE + HOUR
        # The last hour goes step by step, so that its verdicts are stored as a live furnace's are.
        length = STEP if clock >= step_start(span.end, HOUR) else HOUR
        end = clock + length if is_dense else min(clock + DAY, step_start(span.end, HOUR) - DENSE)
        rows = simulator.readings(clock, end, SECOND if is_dense else STEP).drop(columns=UNSENT, errors="ignore")
        records = simulator.records(FURNACE, clock, end)
        pipeline.feed([*records, *observations(rows, Plant(), FURNACE), *ticks(FURNACE, end)])
        clock = end


def _copy_week_into_past(database: Engine, week: Span) -> None:
    for weeks in range(COPIES, 0, -1):
        with database.begin() as connection:
            for table in [*_RESULTS, *_ALARMS, rollups]:
                _copy(connection, table, week, weeks)
            _copy(connection, archive_hours, week, weeks, written_at=None, expired=True)
    with database.begin() as connection:
        connection.execute(update(feeds).values(first_reading_at=week.start - COPIES * WEEK))
        connection.execute(update(handling).values(suppressed=False))
        own = handling.c.furnace, handling.c.raised_at, handling.c.condition, handling.c.raised_at.label("at")
        seen = select(*own, literal(AlarmEvent.ACKNOWLEDGED.value), literal(""), literal(True))
        connection.execute(
            insert(journal).from_select(
                ["furnace", "raised_at", "condition", "at", "happening", "text", "posted"], seen
            )
        )
        connection.execute(delete(verdict_rollups))
        first_day = step_start(week.start - COPIES * WEEK, DAY)
        index_rollups.roll_up(connection, [FURNACE], Span(first_day, step_end(week.end, DAY) + DAY))
        days = [step_end(week.end, DAY) - back * DAY for back in range(7 * (COPIES + 1) + 1)]
        marks = [
            {"furnace": FURNACE, "topic": t.value, "time": day, "written_at": week.start} for t in Topic for day in days
        ]
        upsert(connection, stale_hours, marks)


def _copy(connection: Connection, table: Table, span: Span, weeks_back: int, **changed: object) -> None:
    shift = weeks_back * WEEK // WEEK.resolution
    columns = {one.name: microseconds(one) - shift if isinstance(one.type, Instant) else one for one in table.c}
    columns |= {name: literal(value, table.c[name].type) for name, value in changed.items()}
    when = next(one for one in table.primary_key if isinstance(one.type, Instant))
    rows = select(*columns.values()).where(table.c.furnace == FURNACE, when > span.start, when <= span.end)
    connection.execute(insert(table).from_select(list(columns), rows))
