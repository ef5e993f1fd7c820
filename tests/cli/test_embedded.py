"""Replay and serve, as processes."""

import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from numpy.lib.recfunctions import drop_fields

from support import (
    COMMAND,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    START,
    alter_tag,
    assert_stored_as_printed,
    eventually,
    fetch,
    register_furnace,
    rows_of,
    running_server,
    stored_verdicts,
)
from tuyere.bootstrap.data_folder import open_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.messages.schemas import EARLIEST, LATEST, Readings
from tuyere.simulation import Simulator
from tuyere.simulation.history import history
from tuyere.storage import furnaces
from tuyere.storage.history.verdict_rollups import unpack_figures
from tuyere.storage.schema.consumers import checkpoints, losses, rejects
from tuyere.storage.schema.furnaces import feeds, seen_tags
from tuyere.storage.schema.history import aggregates, records, rollups, verdict_rollups
from tuyere.storage.schema.results import alarms, forecasts, hours, model_outputs, output_details, sensor_notices


def model_options(files, monitor):
    named = "--monitor-model", files / f"{monitor}.model", "--status-model", files / "status.model"
    return *named, "--model", files / "hearth.model"


def stored(folder, table):
    with open_folder(Path(folder)) as stores:
        return rows_of(stores.database, table)


def contents(folder):
    """Everything that a user could be shown."""
    tables = [
        alarms,
        sensor_notices,
        hours,
        forecasts,
        model_outputs,
        output_details,
        records,
        feeds,
        seen_tags,
        rollups,
        aggregates,
        rejects,
    ]
    with open_folder(Path(folder)) as stores, stores.database.connect() as connection:
        points = {
            (furnace, tag): (times.tobytes(), values.tobytes())
            for furnace in furnaces.registered(connection)
            for tag, (times, values) in stores.series.points(furnace, None, EARLIEST, LATEST).items()
        }
    assert points
    with open_folder(Path(folder)) as stores:
        verdicts = stored_verdicts(stores.database)
        summed = rows_of(stores.database, verdict_rollups)
    for rollup in summed:  # where a block ends depends on the batches
        rollup["figures"] = repr(drop_fields(unpack_figures([rollup["figures"]]), "peak_block").tolist())
    found = {table.name: stored(folder, table) for table in tables}
    return found | {"points": points, "verdicts": verdicts, "verdict_rollups": summed}


@pytest.mark.parametrize("monitor", ["adaptive", "gru"])
def test_replay_stores_exactly_what_score_prints(tuyere, files, monitor):
    tuyere("replay", files / "day.csv", *model_options(files, monitor))
    tuyere("monitor", "score", files / f"{monitor}.model", files / "day.csv", "--out", "verdicts.csv")
    tuyere("status", "score", files / "status.model", files / "day.csv", "--out", "hours.csv")

    with open_folder(Path("tuyere-data")) as stores:
        assert_stored_as_printed(stores.database, "verdicts.csv", "hours.csv")
    assert all({"off_blast", "stale"} < set(pd.read_csv(name).state) for name in ("verdicts.csv", "hours.csv"))


def test_a_replay_of_casts_alone_serves_the_hours_that_score_prints(tuyere, normal_month):
    normal_month[["hot_metal_temperature"]].dropna().to_csv("casts.csv")
    tuyere("hearth", "fit", "casts.csv", "--out", "hearth.model")
    tuyere("hearth", "score", "hearth.model", "casts.csv", "--out", "hours.csv")
    twice = tuyere("replay", "casts.csv", *["--model", "hearth.model"] * 2, succeed=False)
    assert "give one of each kind" in twice.err
    tuyere("replay", "casts.csv", "--model", "hearth.model")

    printed = pd.read_csv("hours.csv")
    with running_server("serve") as (_, address):
        furnace = fetch(f"{address}/api/v1/furnaces/bf1")
        assert fetch(f"{address}/api/v1/furnaces/bf1/hearth/hours")["hours"]
        served = fetch(f"{address}/api/v1/furnaces/bf1/hearth/hours?start=2024-01-01T00:00Z&end=2025-01-01T00:00Z")
    assert furnace["hearth"]["state"] == "stale"
    assert furnace["data"]["start"] == served["hours"][0]["time"]
    assert [hour["state"] for hour in served["hours"]] == printed.state.tolist()
    assert [hour["course"]["expected"][3] for hour in served["hours"] if hour["course"]] == [*printed.forecast.dropna()]


def test_replays_add_up_and_never_overwrite(tuyere, files, eventful_day):
    eventful_day[: START + 5 * HOUR].to_csv("early.csv")
    eventful_day[START + 5 * HOUR + SECOND :].to_csv("late.csv")
    tuyere("replay", files / "day.csv", *model_options(files, "pca"), "--data-dir", "whole")
    tuyere("replay", "early.csv", *model_options(files, "pca"))
    eventful_day[START + 5 * HOUR + SECOND :][["top_co"]].to_csv("lacking.csv")
    assert "model needs" in tuyere("replay", "lacking.csv", succeed=False).err
    assert "keeps UTC time" in tuyere("replay", "late.csv", "--time-zone", "Asia/Tokyo", succeed=False).err
    tuyere("replay", "late.csv")
    assert "replayed 0 rows" in tuyere("replay", "late.csv").err
    assert "already has furnace bf1 up to 2024-03-02 02:50:00" in tuyere("replay", "early.csv", succeed=False).err
    assert contents("tuyere-data") == contents("whole")


def test_only_a_replay_with_a_config_changes_a_furnaces_settings(tuyere):
    def load(command, hour, *options):
        Path("rows.csv").write_text(f"time,q1,q2\n2024-03-01 0{hour}:00,1,2\n2024-03-01 0{hour}:01,2,3\n")
        notes = tuyere(command, "rows.csv", "--data-dir", "data", *options).err
        with open_folder(Path("data")) as stores, stores.database.connect() as connection:
            entry = furnaces.find(connection, "bf1")
        return entry.shifts, list(entry.tags), [limit.tag for limit in entry.limits], "it now has" in notes

    Path("own.toml").write_text('shifts = ["08:00"]\ntags.q.formula = "q1 + q2"\nlimits.x = {tag = "q", above = 9}')
    Path("two.toml").write_text("[furnaces.bf1]\n[furnaces.bf2]")
    Path("limits.toml").write_text('limits.x = {tag = "top_co", above = 30}')
    own = "08:00", ["q"], ["q"], False
    assert load("replay", 1, "--config", "own.toml") == own
    assert load("replay", 2) == own
    assert load("backfill", 3) == own
    assert load("backfill", 4, "--config", "two.toml", "--furnace", "bf2") == own
    assert load("replay", 5, "--config", "limits.toml") == ("06:00 14:00 22:00", [], ["top_co"], True)


def test_a_replay_killed_again_and_again_loses_and_repeats_nothing(tuyere, files, eventful_day):
    past = history(Simulator(3), START - 4 * DAY, START, MINUTE)
    pd.concat([alter_tag(past, "top_co", START - DAY, START, lambda co: co * 0), eventful_day]).to_csv("long.csv")
    replay = ["replay", "long.csv", *model_options(files, "adaptive")]
    tuyere(*replay, "--data-dir", "undisturbed")

    def progress():
        try:
            with closing(sqlite3.connect("file:tuyere-data/tuyere.db?mode=ro", uri=True)) as database:
                return database.execute("SELECT total(position) FROM checkpoints").fetchone()[0]
        except sqlite3.OperationalError:
            return 0

    rng = random.Random(0)
    kills = 0
    while kills < 8:
        before = progress() if kills else None
        with subprocess.Popen([COMMAND, *replay]) as process:
            # The first kill comes while the folder is being set up, and the others just after some progress.
            eventually(
                lambda b=before: process.poll() is not None or (Path("tuyere-data").exists() and progress() != b)
            )
            time.sleep(rng.uniform(0, 0.05))
            process.kill()
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL
        kills += 1
    tuyere(*replay)
    assert kills >= 2
    assert len(stored("tuyere-data", output_details)) > 100
    assert contents("tuyere-data") == contents("undisturbed")


@pytest.mark.parametrize(("has_model", "expected"), [(False, []), (True, ["monitor"])])
def test_a_new_kind_has_lost_the_pruned_log_only_if_it_has_a_model(folder_stores, pca_file, has_model, expected):
    register_furnace(folder_stores.database, "bf1", *([pca_file] if has_model else []))
    Pipeline(folder_stores).feed([Readings(furnace="bf1", time=START, values={"top_co": 22})])
    with folder_stores.database.begin() as connection:
        connection.execute(checkpoints.delete().filter_by(consumer="monitor"))  # as if it had never run
    Pipeline(folder_stores).catch_up()
    assert [loss["consumer"] for loss in rows_of(folder_stores.database, losses)] == expected


def test_serve_rolls_up_the_verdicts_of_an_older_version(tuyere, files):
    tuyere("replay", files / "day.csv", *model_options(files, "pca"))
    with open_folder(Path("tuyere-data")) as stores:
        made = rows_of(stores.database, verdict_rollups)
        assert made
        with stores.database.begin() as connection:
            connection.execute(verdict_rollups.delete())
        with running_server("serve"):
            eventually(lambda: rows_of(stores.database, verdict_rollups) == made)


def test_serve_shows_a_replay_as_history_and_stops_on_ctrl_c(tuyere, files):
    tuyere("replay", files / "day.csv", *model_options(files, "pca"), "--furnace", "North")
    with running_server("serve") as (process, address):
        furnace = fetch(f"{address}/api/v1/furnaces/north")
        assert (furnace["source"], furnace["monitor"]["state"], furnace["status"]["state"]) == (
            "replay",
            "stale",
            "stale",
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
