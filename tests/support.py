"""Times and small helpers that tests share."""

import json
import re
import signal
import subprocess
import sys
import time
from collections import defaultdict, namedtuple
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from itertools import groupby
from math import isnan
from pathlib import Path
from statistics import fmean
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table, select

from tuyere import durations
from tuyere.detection.model import open_monitor
from tuyere.durations import from_microseconds, step_end, to_microseconds
from tuyere.hearth.band import NO_TARGETS
from tuyere.messages.blocks import unstack
from tuyere.messages.recording import observations, to_message_batches
from tuyere.messages.results import Alarm, Caution, SensorNotice, Verdict, Verdicts
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.monitor.service import MonitorStep
from tuyere.plant.config import Plant
from tuyere.plant.formulas import FORMULAS
from tuyere.plant.states import State
from tuyere.simulation.instruments import COLUMNS
from tuyere.storage import furnaces
from tuyere.storage.history.verdict_blocks import read_verdicts
from tuyere.storage.models import promotion
from tuyere.storage.schema import results as result_tables
from tuyere.storage.schema.columns import metadata
from tuyere.storage.schema.results import forecasts
from tuyere.storage.spans import Span
from tuyere.streams.service import run_offline

ROOT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("tuyere")

SECOND = durations.SECOND
MINUTE = durations.MINUTE
HOUR = durations.HOUR
DAY = durations.DAY
START = datetime(2024, 3, 1, tzinfo=UTC)
HANG = START + 4 * HOUR
WATCHED_TAGS = ["blast_pressure", "blast_volume", "permeability", "pressure_drop", "top_co", "top_pressure"]


def rows_of(database, table):
    with database.connect() as connection:
        return [row._asdict() for row in connection.execute(select(table).order_by(*table.primary_key))]


def stored_verdicts(database, furnace=None):
    """The verdicts of one furnace or of all, each as a dict."""
    with database.connect() as connection:
        column = result_tables.verdict_blocks.c.furnace
        names = [furnace] if furnace else sorted(connection.scalars(select(column).distinct()))
        found = [verdict for name in names for verdict in read_verdicts(connection, name, Span(EARLIEST, LATEST))]
    return [{field.name: getattr(verdict, field.name) for field in fields(verdict)} for verdict in found]


def go_back_to(database, revision):
    """Replace a database's tables with the empty ones of an earlier revision."""
    with database.begin() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "tuyere.migrations:")
        command.upgrade(config, revision)


def rewind(database, revision):
    """Keep the tables, but have the migrations after a revision run again. They need the first table of verdicts."""
    with database.begin() as connection:
        texts = ["furnace", "model_id", "state", "`condition`", "top_variable", "bad_tags"]
        texts += ["contributions", "actual", "expected"]
        columns = ["time BIGINT, alarm BOOLEAN, statistic DOUBLE, `limit` DOUBLE, exceeded BOOLEAN"]
        columns += [f"{name} VARCHAR(200)" for name in texts]
        connection.exec_driver_sql(f"CREATE TABLE verdicts ({', '.join(columns)})")
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{revision}'")


def store_old_verdicts(database, verdicts):
    """Store verdicts as the revisions before blocks did, in as many columns as the table has."""
    with database.begin() as connection:
        table = Table("verdicts", MetaData(), autoload_with=connection)
        rows = [{column.name: getattr(verdict, column.name) for column in table.c} for verdict in verdicts]
        for row in rows:
            row |= {name: json.dumps(value) for name, value in row.items() if isinstance(value, dict | list)}
            row["time"] = to_microseconds(row["time"])
        connection.execute(table.insert(), rows)


# Derived tags that plants do not send themselves. They need no scale of their own.
ONLY_DERIVED = FORMULAS.keys() - set(COLUMNS)

Bucket = namedtuple("Bucket", "time mean low high readings")


def series_buckets(series, furnace, tag, start, end, step):
    """Sum up the raw readings of one tag, or with None of every tag, in steps counted from 1970."""
    found = {}
    for name, points in series.points(furnace, None if tag is None else [tag], start, end).items():
        steps = defaultdict(list)
        for microseconds, value in zip(points.times.tolist(), points.values.tolist(), strict=True):
            if not isnan(value):
                steps[step_end(from_microseconds(microseconds), step)].append(value)
        if steps:
            found[name] = [Bucket(at, fmean(own), min(own), max(own), len(own)) for at, own in steps.items()]
    return found


def register_furnace(database, furnace, *models):
    with database.begin() as connection:
        furnaces.register(connection, furnaces.FurnaceEntry(furnace, furnace, "UTC", furnaces.DataOrigin.PLANT))
        for model in models:
            promotion.install(connection, furnace, model, START)


def read_to_end(reader, positions=(), at_least=0):
    """Read a log from some positions to its end. Returns the entries and the new positions, each by partition."""
    found = defaultdict(list)
    positions = dict(positions)

    def read():
        batches = reader.read({number: positions.get(number, "") for number in reader.partitions or ()}, 0.1)
        for batch in batches:
            found[batch.partition] += batch.entries
            positions[batch.partition] = batch.position
        return batches and not any(batch.lag for batch in batches) and sum(map(len, found.values())) >= at_least

    eventually(read)
    return found, positions


def eventually(check, seconds=120):
    """Call `check` until its result is true, and return that. The limit only ends a test that would otherwise hang."""
    start = time.monotonic()
    while not (found := check()):
        waited = time.monotonic() - start
        assert waited < seconds, "it never happened"
        time.sleep(min(max(0.02, waited / 25), 0.5))  # frequent checks would slow down what is awaited
    return found


# By server, the headers with which `fetch` signs in.
CREDENTIALS = {}


def http_request(address, body=None, headers=None):
    """GET, or POST a body as JSON."""
    request = Request(
        address, body and json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
    )
    return build_opener(ProxyHandler({})).open(request, timeout=60)


def fetch(address):
    with http_request(address, headers=CREDENTIALS.get(address.partition("/api/")[0])) as response:
        content = response.read()
        return json.loads(content) if response.headers.get_content_type() == "application/json" else content.decode()


@contextmanager
def running_server(*arguments, command=COMMAND, cwd=None):
    """Start a serving command on a free port. Yields the process and the address it prints, and kills it after.

    `fetch` is signed in to it, by the link that it prints.
    """
    # A shell starts a background job with Ctrl+C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([command, *arguments, "--port", "0"], stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            [link] = re.findall(rf"{address}/#/sign-in\?link=(\S+)", process.stdout.readline())
            with http_request(f"{address}/api/v1/sign-in", {"link": link}) as response:
                CREDENTIALS[address] = {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}
            yield process, address
        finally:
            process.kill()


@dataclass
class MonitorResults:
    """The monitor's verdicts by time, and the last version of each alarm, notice and caution."""

    verdicts: pd.DataFrame
    alarms: list
    notices: list
    cautions: list

    @property
    def conditions(self):
        return [alarm.diagnosis.condition for alarm in self.alarms]

    def is_set_aside(self, tag):
        return self.verdicts.bad_tags.map(lambda tags: tag in tags)


def observed_rows(rows, plant, furnace):
    """Return a table as a producer sends it, with a message for each row."""
    return list(unstack(observations(rows, plant, furnace)))


def expand_verdicts(results):
    """Yield the results, with each step's verdict by itself."""
    for result in results:
        yield from result if isinstance(result, Verdicts) else [result]


def run_monitor(file, rows, plant=None, first=(), targets=NO_TARGETS):
    """Score a table with a model file. The messages in `first` are sent before it."""
    batches = [*([first] if first else []), *to_message_batches(rows, plant or Plant(), "a")]
    results = list(run_offline(MonitorStep({"a": open_monitor(file)}, targets=lambda _: targets), batches))
    verdicts = [
        [getattr(r, field.name) for field in fields(r)] for r in expand_verdicts(results) if isinstance(r, Verdict)
    ]
    return MonitorResults(
        pd.DataFrame(verdicts, columns=[field.name for field in fields(Verdict)]).set_index("time"),
        [alarm for _, alarm in sorted({r.raised_at: r for r in results if isinstance(r, Alarm)}.items())],
        list({(r.tag, r.raised_at): r for r in results if isinstance(r, SensorNotice)}.values()),
        list({r.raised_at: r for r in results if isinstance(r, Caution)}.values()),
    )


def batched(results):
    """The results, with single verdicts that follow each other joined into a batch, as the monitor gives them."""
    joined = []
    for key, group in groupby(results, lambda r: isinstance(r, Verdict) and (r.furnace, r.model_id)):
        alike = list(group)
        joined += [_as_columns(alike)] if key else alike
    return joined


def _as_columns(verdicts):
    tags = list(dict.fromkeys(tag for each in verdicts for tag in each.bad_tags))
    signals = list(dict.fromkeys(name for each in verdicts for name in (*each.contributions, *each.actual)))

    def column(name, dtype=object):
        return np.array([getattr(each, name) for each in verdicts], dtype)

    def table(name):
        return np.array([[getattr(each, name).get(signal) for signal in signals] for each in verdicts], float)

    return Verdicts(
        furnace=verdicts[0].furnace,
        model_id=verdicts[0].model_id,
        times=np.array([to_microseconds(each.time) for each in verdicts]),
        states=np.array([State(each.state) for each in verdicts], object),
        alarm=column("alarm", bool),
        statistic=column("statistic", float),
        limit=next((each.limit for each in verdicts if each.limit is not None), 1.0),
        conditions=column("condition"),
        top_variables=column("top_variable"),
        tags=tags,
        is_bad=np.array([[tag in each.bad_tags for tag in tags] for each in verdicts], bool),
        signals=signals,
        contributions=table("contributions"),
        actual=table("actual"),
        expected=table("expected"),
        caution=column("caution", bool),
        caution_level=column("caution_level", float),
        caution_causes=column("caution_cause"),
    )


def alter_tag(rows, tag, start, end, change):
    """A copy of a table with one tag's values altered over `(start, end]`."""
    rows = rows.copy()
    during = (rows.index > start) & (rows.index <= end) & rows[tag].notna()
    rows.loc[during, tag] = change(rows.loc[during, tag].to_numpy())
    return rows


def ramp(rows, start, length):
    """For each row of a table, a value that rises from 0 at `start` to 1 after `length`."""
    return ((rows.index - start) / length).to_numpy().clip(0, 1)


def assert_stored_as_printed(database, verdicts_csv, hours_csv):
    """A furnace's results in a database are, cell for cell, those that the two `score` commands wrote."""

    def as_printed(cell):
        if isinstance(cell, datetime):
            return cell.isoformat()
        if isinstance(cell, list):
            return ";".join(cell)
        if isinstance(cell, bool):
            return str(int(cell))
        return "" if cell is None else str(cell)

    hours = {hour["time"]: hour for hour in rows_of(database, result_tables.hours)}
    for hour in hours.values():
        hour |= {f"factor_{name}": points for name, points in hour["factors"].items()}
    for forecast in rows_of(database, forecasts):
        hour = hours[forecast["issued_at"]]
        prefix = "" if forecast["target"] == "index" else f"{forecast['target']}_"
        hour[f"{prefix}forecast"] = forecast["value"]
        hour[f"{prefix}forecast_low"] = forecast["low"]
        hour[f"{prefix}forecast_high"] = forecast["high"]
        hour[f"{prefix}trailing_mean"] = forecast["trailing_mean"]
        if not prefix:
            hour["chance_poor"] = forecast["chance_poor"]

    for name, rows in (verdicts_csv, stored_verdicts(database)), (hours_csv, hours.values()):
        printed = pd.read_csv(name, dtype=str, keep_default_na=False).drop(columns="oldest_min", errors="ignore")
        assert [[as_printed(row.get(column)) for column in printed] for row in rows] == printed.to_numpy().tolist()
